"""One answer to exercise 8."""

import re


def numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:[.,:]\d+)*", text))


def grounded(reply: str, passages: list[str]) -> str:
    return reply if numbers(reply) <= numbers(" ".join(passages)) else "I don't know."
