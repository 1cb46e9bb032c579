"""One answer to exercise 7."""

from collections import defaultdict


def fuse(by_meaning: list[str], by_keyword: list[str]) -> list[str]:
    earned: dict[str, float] = defaultdict(float)
    for ranking in (by_meaning, by_keyword):
        for place, name in enumerate(ranking, 1):
            earned[name] += 1 / (60 + place)
    return sorted(earned, key=lambda name: (-earned[name], name))
