"""One answer to exercise 9."""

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
    label = ask(client, SORT, message).strip(" .\n").lower()
    if label == "billing":
        result = get_invoice()
    elif label == "fault":
        result = open_ticket(message)
    else:
        return HANDED_OVER
    return ask(client, EXPLAIN, f"Message: {message}\nThe desk: {result}")
