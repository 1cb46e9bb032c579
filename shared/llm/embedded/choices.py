"""A second look at the passage that the small model chose from several.

Given several, it is sure of an answer if any comes near, and leans to the one that it read last.
Its doubt about one passage alone says more. That takes seconds, so only a suspect choice gets it.
"""

from shared.base.words import asked_about, stems
from shared.llm.embedded import coverage, quoting, reasoning
from shared.llm.embedded.reasoning import Ask

FEW_WORDS = 0.25  # A passage with no more than this share of the question's words is suspect.
DOUBTFUL = 0.1  # Past this chance of "unknown" on the passage alone, it is no answer.


def checked(ask: Ask, quote: str, text: str, wordings: list[str]) -> str:
    """The quote, a better one, or nothing.

    The `text` has its passages best first, and the first of the `wordings` is the sender's.
    """
    passages = quoting.passages(text)
    best, chosen = passages[0], next((each for each in passages if quote in each), "")
    if len(passages) == 1 or not chosen or (chosen == best and _has_its_words(best, wordings)):
        return quote
    if chosen != best:  # It must choose the same again, with the search's best read last.
        quote = coverage.answer_in(ask, f"{chosen}\n{best}", wordings)
        chosen = chosen if quote in chosen else best
    if not quote or (doubt := coverage.doubt_about(ask, chosen, wordings[0])) > DOUBTFUL:
        return ""
    if chosen != best and doubt > coverage.SURE:
        return quote if reasoning.words_that_answer(ask, chosen, wordings[0]) else ""
    return quote


def _has_its_words(passage: str, wordings: list[str]) -> bool:
    asked = map(asked_about, wordings)
    return any(len(words & stems(passage)) > FEW_WORDS * len(words) for words in asked)
