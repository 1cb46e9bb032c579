"""A rough measure of what a text is about."""

import re


def longer_words(text: str) -> set[str]:
    """Those of four letters or more, which leaves out most of the words that every text has."""
    return set(re.findall(r"\w{4,}", text.lower()))
