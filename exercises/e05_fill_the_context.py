"""Exercise 5: fill the context.

The model knows only what is in its prompt. `orders` are (owner, text) pairs, oldest first. Put
this user's orders into the prompt with their question, and nobody else's. A context window has a
limit, so send only their newest MAX_ORDERS.

    pytest exercises -k e05
"""

from groq import Groq

from shared.llm import MODEL, system, user

INSTRUCTIONS = "Answer from the customer's orders. If they don't say, reply: I don't know."
MAX_ORDERS = 3


def answer(client: Groq, question: str, username: str, orders: list[tuple[str, str]]) -> str:
    completion = client.chat.completions.create(
        model=MODEL, messages=[system(INSTRUCTIONS), user(question)]
    )
    return completion.choices[0].message.content
