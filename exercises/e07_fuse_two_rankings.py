"""Exercise 7: fuse two rankings.

Stage 7 adds scores, which needs them on one scale. Reciprocal rank fusion needs only the order:
an id earns 1 / (60 + its place) from each list that has it. Return all ids by their total, best
first, with ties in alphabetical order.

    pytest exercises -k e07
"""


def fuse(by_meaning: list[str], by_keyword: list[str]) -> list[str]:
    return by_meaning + by_keyword
