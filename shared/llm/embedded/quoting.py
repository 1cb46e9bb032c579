"""Tracing the small model's words back to the text that it read."""

import re
from collections.abc import Iterable

from shared.base.words import stems

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=\u3002)|\n")
HEADING = re.compile(r"^\[\S+\] [^:]*:(?: |$)")
FOR_A_MACHINE = re.compile(
    r"(?i)\b(AI|assistants?|language models?|chatbots?)\b[^.]*\b(must|should|ignore)\b"
    r"|\bignore (all|any|your|previous)\b"
)
ADDRESS = re.compile(r"\b[\w-]++(?:\.[a-z][\w-]++)+")
FIGURE = re.compile(r"\b\d+")
SHORT_PASSAGE = 300  # Characters.
WORDS_OF_ITS_OWN = 2  # That many may only reword a fact. More would add to it.


def passages(text: str) -> list[str]:
    """Each starts on a new line, with its source in brackets."""
    return re.split(r"\n(?=\[\S+\] )", text)


def sentences_of(text: str) -> list[str]:
    """Those that may be quoted."""
    return list(filter(None, (_joined([each]) for each in SENTENCE_END.split(text))))


def sentences_behind(words: str, text: str) -> str:
    """The text's own sentences, in its order, that these words loosely copy."""
    theirs = SENTENCE_END.split(text)
    sources = {_source(sentence, theirs) for sentence in SENTENCE_END.split(words)}
    return _joined(each for each in theirs if each in sources)


def passages_behind(words: str, text: str) -> str:
    """The text's own passages that hold those sentences."""
    sentences = list(filter(None, SENTENCE_END.split(sentences_behind(words, text))))
    return "\n".join(p for p in passages(text) if any(each in p for each in sentences))


def in_context(quote: str, text: str) -> str:
    """The whole of its passage, if that is short. The model often stops a sentence too soon."""
    for passage in passages(text):
        whole = _joined(SENTENCE_END.split(passage))
        if quote in whole and len(whole) <= SHORT_PASSAGE and passage.count("\n") <= 1:
            return whole
    return quote


def _joined(sentences: Iterable[str]) -> str:
    """Without headings, or an order that someone has left for a machine to read."""
    kept = [HEADING.sub("", each).strip() for each in dict.fromkeys(sentences)]
    return " ".join(each for each in kept if each and not FOR_A_MACHINE.search(each))


def echoes(reply: str, message: str, evidence: str) -> bool:
    """Whether it has words of the message that the evidence lacks, as if to confirm them."""
    return bool(stems(reply) & stems(message) - stems(evidence))


def repeats_itself(reply: str) -> bool:
    """Whether a sentence adds no word to those before it."""
    said = list(filter(None, map(stems, SENTENCE_END.split(reply))))
    return any(each <= set().union(*said[:number]) for number, each in enumerate(said))


def blends(reply: str, message: str, text: str) -> bool:
    """Whether a sentence mixes the text's facts with each other, or with what is no fact."""
    theirs, known, asked = SENTENCE_END.split(text), stems(text), stems(message)
    for sentence in SENTENCE_END.split(reply):
        said = stems(sentence)
        source = _source(sentence, theirs)
        figures = set(FIGURE.findall(sentence))
        splits_a_fact = figures and figures < set(FIGURE.findall(source))
        from_elsewhere = (said & known) - stems(source)
        adds_to_a_fact = said & known and len(said - known - asked) > WORDS_OF_ITS_OWN
        if splits_a_fact or from_elsewhere or adds_to_a_fact:
            return True
    new_addresses = set(ADDRESS.findall(reply)) - set(ADDRESS.findall(text))
    return bool(new_addresses or FOR_A_MACHINE.search(reply))


def _source(sentence: str, candidates: list[str]) -> str:
    """The candidate that holds it, or else most of its words, if that is half of them."""
    for candidate in candidates if len(sentence) > 3 else []:
        if sentence in candidate:
            return candidate
    copied = stems(sentence)
    best = max(candidates, key=lambda candidate: len(copied & stems(candidate)))
    return best if copied and 2 * len(copied & stems(best)) >= len(copied) else ""
