"""A rough measure of what a text is about."""

import re

COMMON = {"your", "that", "this", "with", "from", "have", "will", "been", "they", "what", "please"}
ASKING = "which when where does long many much"


def longer_words(text: str) -> set[str]:
    """Those of four letters or more, which leaves out most of the words that every text has."""
    return set(re.findall(r"\w{4,}", text.lower()))


def stems(text: str) -> set[str]:
    """The first letters of its longer words, and its figures and short names, such as 15 or PDF."""
    words = re.findall(r"\d+|\b[A-Z]{2,3}\b|[^\W\d_]{4,}", text)
    return shortened(words, 4)


def asked_about(question: str) -> set[str]:
    """Its stems, less those that only make it a question."""
    return stems(question) - stems(ASKING)


def without_name(name: str, question: str) -> str:
    """The name stays in an address, and in a question that is about nothing else.

    Letter case counts, since a company may be called Close or Square.
    """
    rest = re.sub(rf"(?<![\w.@]){re.escape(name)}(?:['\u2019]s)?(?![.@]?\w) ?", "", question)
    return rest if asked_about(rest) else question


def shortened(words: list[str], letters: int) -> set[str]:
    """The first letters of each, less those of the words that every text has."""
    return {word[:letters].lower() for word in words} - {word[:letters] for word in COMMON}
