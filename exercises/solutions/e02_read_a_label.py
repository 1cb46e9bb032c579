"""One answer to exercise 2."""

import re


def label_in(answer: str, labels: list[str]) -> str:
    named = [label for label in labels if re.search(rf"\b{re.escape(label)}\b", answer, re.I)]
    return named[0] if len(named) == 1 else "Other"
