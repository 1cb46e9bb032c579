"""One answer to exercise 2."""

from typing import Literal

from groq import Groq
from pydantic import BaseModel

from shared.llm import MODEL, system, user
from stages.s02_llm_classify import json_schema

INSTRUCTIONS = """\
Rate how urgent a message to our support desk is. Judge the problem, and not the tone.
- high: the customer can't work at all, or is losing data or money
- normal: something is wrong, but they can work round it
- low: a question, an idea or thanks"""


class Rating(BaseModel, extra="forbid"):
    urgency: Literal["high", "normal", "low"]


def rate(client: Groq, message: str) -> str:
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[system(INSTRUCTIONS), user(message)],
        response_format=json_schema(Rating),
        temperature=0,
    )
    return Rating.model_validate_json(completion.choices[0].message.content).urgency


if __name__ == "__main__":
    from shared.llm import client

    for text in ["Nobody here can sign in.", "One icon is blurry.", "URGENT!!! Any dark mode?"]:
        print(rate(client, text), text)
