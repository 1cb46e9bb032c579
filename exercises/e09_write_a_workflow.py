"""Exercise 9: write a workflow.

In a workflow, your code chooses the steps. First ask the model to sort the message with SORT. For
"billing", call `get_invoice()`, and for "fault", call `open_ticket(message)`. Then ask the model
to write the reply with EXPLAIN, from the message and that result. For any other label, do nothing
more, and return HANDED_OVER.

    pytest exercises -k e09
"""

from collections.abc import Callable

from groq import Groq

from shared.llm import MODEL, system, user

SORT = "Sort the message. Reply with one word: billing, fault or other."
EXPLAIN = "Tell the customer what the desk did, in one sentence."
HANDED_OVER = "A person will take this over."


def ask(client: Groq, instructions: str, text: str) -> str:
    completion = client.chat.completions.create(
        model=MODEL, messages=[system(instructions), user(text)]
    )
    return completion.choices[0].message.content


def handle(
    client: Groq, message: str, get_invoice: Callable[[], str], open_ticket: Callable[[str], str]
) -> str:
    return ask(client, EXPLAIN, message)
