"""Exercise 0: make a call.

Send the model two messages: INSTRUCTIONS as the system message, and then the question as the
user's. Return the text of its reply, and how many tokens the call used in all.

The check gives you the real Groq client, with a scripted model behind it. Once it passes,
`python exercises/e00_make_a_call.py` asks a live model.

    pytest exercises -k e00
"""

from groq import Groq

from shared.llm import MODEL

INSTRUCTIONS = "You are a patient teacher. Answer in one sentence."


def ask(client: Groq, question: str) -> tuple[str, int]:
    completion = client.chat.completions.create(model=MODEL, messages=[])
    return str(completion), 0


if __name__ == "__main__":
    from shared.llm import client

    print(ask(client, "What is a token?"))
