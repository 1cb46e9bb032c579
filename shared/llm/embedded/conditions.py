"""Whether the results so far meet a condition, such as "if it is overdue"."""

import re

from shared.base.words import stems
from shared.llm.embedded.accounts import THEIR_STANDING
from shared.llm.embedded.progress import Progress
from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.embedded.quoting import SENTENCE_END

TASK = "Say what the facts show, and then whether the condition is met."
EXAMPLES = [
    (
        "Facts: Emma has 474 pages.\nCondition: it is over 2000 pages",
        "It has 474, which is less than 2000. Met: no",
    ),
    (
        'Facts: {"room": 4, "bookings": []}\nCondition: nobody has the room',
        "It has no bookings, so nobody has it. Met: yes",
    ),
    (
        "Facts: Loan L-9 for kim: Dune, returned.\nCondition: it hasn't come back",
        "It is returned, so it has come back. Met: no",
    ),
    (
        "Facts: Shelf 3 holds 1,450 books.\nCondition: it holds more than 900",
        "It holds 1,450, which is more than 900. Met: yes",
    ),
    (
        "Facts: Loan L-4 for omar: Emma, late.\nCondition: it isn't back yet",
        "It is late, so it is not back yet. Met: yes",
    ),
]
GRAMMAR = r'root ::= [^:\n]{5,140} ". Met: " ("yes" | "no")'


def is_in_their_record(condition: str, progress: Progress) -> bool:
    """Then it needs no look-up, and the model would choose one on some other subject."""
    return bool(progress.about_them and THEIR_STANDING.match(condition))


def facts(condition: str, progress: Progress) -> list[str]:
    """The results, and the user's record or their own figure if the condition turns on that."""
    if is_in_their_record(condition, progress):
        return progress.about_them
    records = [text for text in progress.about_them if stems(text) & stems(condition)]
    theirs = [each for each in SENTENCE_END.split(progress.request) if re.search(r"\d", each)]
    if theirs and not re.search(r"\d", condition):
        return [*records, *progress.news, f"They wrote: {theirs[0]}"]
    return [*records, *progress.news]


def question(condition: str, results: list[str]) -> Prompt:
    facts = " ".join(result[:600] for result in results)
    turn = ("user", f"Facts: {facts}\nCondition: {condition}")
    return Prompt([turn], examples(), grammar=GRAMMAR)


def is_met(answer: str) -> bool:
    return answer.endswith("Met: yes")


def examples() -> list[Turn]:
    return worked(TASK, EXAMPLES)
