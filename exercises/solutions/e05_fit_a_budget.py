"""One answer to exercise 5."""


def context(records: list[tuple[str, str]], username: str, budget: int) -> list[str]:
    kept = []
    for owner, text in reversed(records):
        if owner == username:
            budget -= len(text)
            if budget < 0:
                break
            kept.append(text)
    return kept
