"""Whether a text answers a question. Asked outright, the small model always says that it does.

It does better when it first quotes the text and says what the quote tells, after worked examples.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from shared.llm.embedded.prompts import Prompt, Text, Turn, worked
from shared.llm.embedded.quoting import likest, sentences_behind

TASK = (
    "Say what the question wants, copy the closest words of the text, and say what those words "
    "tell. It is answered only if they settle the very thing wanted. A no is an answer too."
)
# Each is a text, a question, what it wants, the closest words, and what they tell.
EXAMPLES = [
    (
        "Bicycles go in the yard. There is no charge for parking.",
        "Does it cost anything to leave my car?",
        "the cost of parking",
        "There is no charge for parking",
        "the cost of parking (answered)",
    ),
    (
        "You may borrow up to 6 books.",
        "What is the most pages that I can photocopy?",
        "the limit on photocopies",
        "borrow up to 6 books",
        "the limit on loans, not photocopies (missing)",
    ),
    (
        "We lend books and maps. We don't lend films.",
        "Can I borrow a DVD?",
        "whether films are lent",
        "We don't lend films",
        "that films are not lent (answered)",
    ),
    (
        "Place a hold from the Catalogue page.",
        "How do I cancel a hold?",
        "how to cancel a hold",
        "Place a hold from the Catalogue page",
        "how to place one, not cancel it (missing)",
    ),
    (
        "Mislaid cards are replaced at the desk.",
        "How do I get a new pass?",
        "how to get a new card",
        "replaced at the desk",
        "how to get a new card (answered)",
    ),
    (
        "Reading groups must have at least 4 people.",
        "How big may a reading group be?",
        "the largest group",
        "at least 4 people",
        "the smallest group, not the largest (missing)",
    ),
    (
        "Rooms are for members aged 16 or over.",
        "Could my son of 12 book one?",
        "the age for rooms",
        "aged 16 or over",
        "the age for rooms (answered)",
    ),
    (
        "The gate opens with your card. Keep the spare key safe.",
        "Can I open the gate with my fingerprint?",
        "whether fingerprints work",
        "The gate opens with your card",
        "that cards work, not fingerprints (missing)",
    ),
]
WANTS = r'root ::= [^(.\n]{3,70} ". Closest: " [^\n]{2,160} "\nTells: " [^(\n]{2,110} " ("'
TELLS = r'root ::= " " [^(\n]{2,110} " ("'
# The chances of "answered" from which it is worth showing, more likely than not, and sure.
POSSIBLE, LIKELY, SURE = 0.25, 0.5, 0.95
NO_RESULTS = re.compile(r"(?i)\W*+((nothing|no \w+)( \w+)? (found|matched))?\W*")

Ask = Callable[[Prompt, int], Text]


class Verdict(NamedTuple):
    chance: float = 0.0  # That the text answers the question.
    quote: str = ""  # The text's own sentences that do.


def judge(ask: Ask, text: str, question: str) -> Verdict:
    if NO_RESULTS.fullmatch(text):
        return Verdict()
    turns = [("user", f"Text: {text}\nQuestion: {question}")]
    begun = "Wants:" + ask(Prompt(turns, examples(), "Wants:", grammar=WANTS), 120).text
    wants, _, rest = begun.partition(" Closest: ")
    quote = sentences_behind(copied := rest.partition("\n")[0], text)
    first = _weighed(ask, turns, begun, quote) if quote else Verdict()
    # The model often copies a scrap, or the first sentence on the subject, and reads no further.
    judged = quote if 2 * len(copied) > len(quote) else ""
    if first.chance >= LIKELY or not (other := likest(f"{question} {wants}", text, but=judged)):
        return first
    begun = f"{wants} Closest: {other.rstrip('.')}\nTells:"
    begun += ask(Prompt(turns, examples(), begun, grammar=TELLS), 60).text
    second = _weighed(ask, turns, begun, other)
    return Verdict(LIKELY, other) if second.chance >= SURE else first


def _weighed(ask: Ask, turns: list[Turn], begun: str, quote: str) -> Verdict:
    return Verdict(float(ask(Prompt(turns, examples(), begun, weigh=["answered"]), 1).text), quote)


def examples() -> list[Turn]:
    asked = [
        (f"Text: {text}\nQuestion: {question}", f"Wants: {wants}. Closest: {quote}\nTells: {tells}")
        for text, question, wants, quote, tells in EXAMPLES
    ]
    return worked(TASK, asked)
