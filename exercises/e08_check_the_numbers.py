"""Exercise 8: check the numbers.

A real citation can sit beside an invented figure. Return the reply if every number in it is also
in the passages. Otherwise return "I don't know." instead.

    pytest exercises -k e08
"""


def grounded(reply: str, passages: list[str]) -> str:
    return reply
