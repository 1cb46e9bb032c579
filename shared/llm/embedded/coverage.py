"""Whether a text answers a question. Asked outright, the small model always says that it does.

It tells the difference when it first names the topic, after worked examples.
"""

import re
from collections.abc import Callable

from shared.llm.embedded.prompts import Prompt, Text, Turn, worked
from shared.llm.wire import Json

TASK = "Name the topic of the question, and say whether the text covers it."
EXAMPLES = [
    (
        "Parking is free for two hours.",
        "Must I pay to leave my car?",
        "the cost of parking (covered)",
    ),
    ("Parking is free for two hours.", "Can I charge an electric car?", "car charging (missing)"),
    (
        "Lockers take a $1 coin, and are emptied each night.",
        "Do the lockers have a USB socket?",
        "USB sockets (missing)",
    ),
    (
        "We lend books and maps. We don't lend films.",
        "Can I borrow a DVD?",
        "lending films (covered)",
    ),
    (
        "Pupils and over-65s join for half price.",
        "Is there a family rate?",
        "a family rate (missing)",
    ),
    (
        "Mislaid cards are replaced at the desk.",
        "How do I get a new pass?",
        "replacing a card (covered)",
    ),
    (
        "Rooms are for members aged 16 or over.",
        "Could my son of 12 book one?",
        "the age for rooms (covered)",
    ),
    (
        "We open at 9. Gold members may stay late.",
        "How many guests can Gold members bring?",
        "guests (missing)",
    ),
]
# It leans towards "missing" when the question is in other words than the text.
POSSIBLY, SURELY = 0.15, 0.6
LABEL = re.compile(r"\n\n(?:Question|Query|Message): ")
# A reply's first field, when it says whether the given text holds the answer.
SUCH_A_FIELD = re.compile(
    r"(?i)(?!.*(?:no[nt]?_|un|cannot|missing))(?:\w*(?:answer|cover)\w*|(?:found_)?in_[a-z]+)"
)


def chance(ask: Callable[[Prompt, int], Text], text: str, question: str) -> float:
    turns = [("user", f"Text: {text}\nQuestion: {question}")]
    naming = Prompt(turns, examples(), "Topic:", grammar=r'root ::= [^(\n]{3,60} " ("')
    begun = "Topic:" + ask(naming, 40).text
    weighing = Prompt(turns, examples(), begun, weigh=["covered", "missing"])
    covered, missing = map(float, ask(weighing, 1).text.split())
    return covered / (covered + missing or 1)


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
