"""Exercise 5: fit a budget.

`records` are (owner, text) pairs, oldest first. Return the texts of this user's newest records,
in any order: as many as fit in `budget` characters, each whole, and nobody else's.

    pytest exercises -k e05
"""


def context(records: list[tuple[str, str]], username: str, budget: int) -> list[str]:
    return [text for _, text in records]
