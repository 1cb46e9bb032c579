"""A second look at the passage that the small model chose from several.

Given several, it is sure of an answer if any comes near, and may then copy from the wrong one. Its
doubt about one passage alone says more. That costs seconds, so only a suspect choice is checked.
"""

from typing import NamedTuple

from shared.base.words import asked_about, stems
from shared.llm.embedded import coverage, quoting
from shared.llm.embedded.reasoning import Ask

FEW_WORDS = 0.25  # A passage with no more than this share of the question's words is suspect.
DOUBTFUL = 0.1  # Past this chance of "unknown" on the passage alone, it is no answer.


class Choice(NamedTuple):
    quote: str  # It is empty if the choice did not hold.
    rival: str = (
        ""  # The search's best passage, when it looks just as good. It is more often right.
    )


def checked(ask: Ask, quote: str, text: str, wordings: list[str]) -> Choice:
    """The `text` has its passages best first, and the first of the `wordings` is the sender's."""
    passages = quoting.passages(text)
    best, chosen = passages[0], next((each for each in passages if quote in each), "")
    if len(passages) == 1 or not chosen or (chosen == best and _has_its_words(best, wordings)):
        return Choice(quote)
    doubt = coverage.doubt_about(ask, chosen, wordings[0])
    if chosen != best:
        doubt_of_best = coverage.doubt_about(ask, best, wordings[0])
        if doubt_of_best <= doubt <= DOUBTFUL:
            # Two parts of one article read well together. Of two articles, one would mislead.
            is_one_article = best.split()[0] == chosen.split()[0]
            return Choice(quote, quoting.whole_if_short(best)) if is_one_article else Choice("")
        is_better = doubt_of_best < min(doubt, DOUBTFUL)
        if is_better and (other := coverage.answer_in(ask, best, wordings)):
            return Choice(other)
    return Choice(quote if doubt <= DOUBTFUL else "")


def _has_its_words(passage: str, wordings: list[str]) -> bool:
    asked = map(asked_about, wordings)
    return any(len(words & stems(passage)) > FEW_WORDS * len(words) for words in asked)
