"""Exercise 2: write a prompt.

Have the model rate a message's urgency as "high", "normal" or "low". Write INSTRUCTIONS, with a
line for each label that says when it applies. Then hold the reply to `Rating` with structured
output, as stage 2 does, and return the label.

A scripted model can't tell good wording from bad. Once the check passes, try yours on a live one
with `python exercises/e02_write_a_prompt.py`.

    pytest exercises -k e02
"""

from groq import Groq
from pydantic import BaseModel

from shared.llm import MODEL, system, user

INSTRUCTIONS = "Rate this."


class Rating(BaseModel, extra="forbid"):
    urgency: str


def rate(client: Groq, message: str) -> str:
    completion = client.chat.completions.create(
        model=MODEL, messages=[system(INSTRUCTIONS), user(message)]
    )
    return completion.choices[0].message.content


if __name__ == "__main__":
    from shared.llm import client

    for text in ["Nobody here can sign in.", "One icon is blurry.", "URGENT!!! Any dark mode?"]:
        print(rate(client, text), text)
