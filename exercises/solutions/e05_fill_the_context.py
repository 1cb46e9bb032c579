"""One answer to exercise 5."""

from groq import Groq

from shared.llm import MODEL, system, user

INSTRUCTIONS = "Answer from the customer's orders. If they don't say, reply: I don't know."
MAX_ORDERS = 3


def answer(client: Groq, question: str, username: str, orders: list[tuple[str, str]]) -> str:
    theirs = [text for owner, text in orders if owner == username]
    prompt = "\n".join(["Orders:", *theirs[-MAX_ORDERS:], "", f"Question: {question}"])
    completion = client.chat.completions.create(
        model=MODEL, messages=[system(INSTRUCTIONS), user(prompt)]
    )
    return completion.choices[0].message.content
