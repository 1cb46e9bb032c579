"""Whether a text answers a question. Asked outright, the small model always says that it does.

It tells the difference when it first names the topic and quotes the text, after worked examples.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from shared.base.words import longer_words
from shared.llm.embedded.prompts import Prompt, Text, Turn, worked
from shared.llm.wire import Json

TASK = (
    "Name the topic of the question, copy what the text says about it, and say whether that "
    "answers it. A no is an answer too."
)
# Each is a text, a question and what the model should make of them.
EXAMPLES = [
    (
        "Parking is free. Bicycles go in the yard.",
        "Is there a charge for leaving my car?",
        "a parking charge. Says: Parking is free (answered)",
    ),
    (
        "Parking is free for two hours.",
        "Can I charge an electric car?",
        "car charging. Says: nothing (missing)",
    ),
    (
        "We lend books and maps. We don't lend films.",
        "Can I borrow a DVD?",
        "lending films. Says: We don't lend films (answered)",
    ),
    (
        "Fines are paid at the desk, in cash or by card.",
        "Can I pay a fine in instalments?",
        "instalments. Says: nothing (missing)",
    ),
    (
        "Mislaid cards are replaced at the desk.",
        "How do I get a new pass?",
        "a new card. Says: replaced at the desk (answered)",
    ),
    (
        "We open at 9. Gold members may stay late.",
        "How many guests can Gold members bring?",
        "guests. Says: nothing (missing)",
    ),
    (
        "Rooms are for members aged 16 or over.",
        "Could my son of 12 book one?",
        "the age for rooms. Says: aged 16 or over (answered)",
    ),
    (
        "The gate opens with your card. Keep the spare key safe.",
        "Can I open the gate with my fingerprint?",
        "fingerprints. Says: nothing (missing)",
    ),
    (
        "The van calls from May to July. Cards never run out.",
        "Does the van come in winter?",
        "when the van comes. Says: from May to July (answered)",
    ),
]
ODDS = 10  # It leans to "answered", so that must be this many times as likely as "missing".
SURE = 0.8  # Or this likely, if the text has no word of the topic.
NO_RESULTS = re.compile(r"(?i)\W*((nothing|no \w+)( \w+)? (found|matched))?\W*")
LABEL = re.compile(r"\n\n(?:Question|Query|Message): ")
# A reply's first field, when it says whether the given text holds the answer.
SUCH_A_FIELD = re.compile(
    r"(?i)(?!.*(?:no[nt]?_|un|cannot|missing))(?:\w*(?:answer|cover)\w*|(?:found_)?in_[a-z]+)"
)


class Verdict(NamedTuple):
    answered: bool
    quote: str


def judge(ask: Callable[[Prompt, int], Text], text: str, question: str) -> Verdict:
    if NO_RESULTS.fullmatch(text):
        return Verdict(False, "")
    turns = [("user", f"Text: {text}\nQuestion: {question}")]
    grammar = r'root ::= [^(.\n]{3,60} ". Says: " [^(\n]{2,120} " ("'
    begun = "Topic:" + ask(Prompt(turns, examples(), "Topic:", grammar=grammar), 70).text
    topic, _, quote = begun.removesuffix(" (").partition("Says: ")
    telling = longer_words(quote) | set(re.findall(r"\d+|[A-Z]{2,}", quote))
    if quote.startswith("nothing") or not any(word.lower() in text.lower() for word in telling):
        return Verdict(False, "")
    weighing = Prompt(turns, examples(), begun, weigh=["answered", "missing"])
    answered, missing = map(float, ask(weighing, 1).text.split())
    names_the_topic = longer_words(topic) & longer_words(text)
    return Verdict(answered > (ODDS * missing if names_the_topic else SURE), quote)


def field_in(shape: Json | None) -> str:
    """The field, if any, in which a reply of this shape begins by saying whether it can answer."""
    for name, field in list((shape or {}).get("properties", {}).items())[:1]:
        if field.get("type") == "boolean" and SUCH_A_FIELD.fullmatch(name):
            return str(name)
    return ""


def text_and_question(message: str) -> tuple[str, str]:
    """The question has a label, or else it is the last paragraph."""
    if len(parts := LABEL.split(message, maxsplit=1)) == 2:
        return re.sub(r"\A\w+:\n", "", parts[0].strip()), parts[1]  # Less its heading.
    text, _, question = message.rpartition("\n\n")
    return text, question


def examples() -> list[Turn]:
    asked = [(f"Text: {text}\nQuestion: {q}", f"Topic: {topic}") for text, q, topic in EXAMPLES]
    return worked(TASK, asked)
