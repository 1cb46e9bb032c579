"""Whether a tool is for a request. Offered only one, the model calls it for anything near."""

import re

from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.embedded.tool_kinds import summary
from shared.llm.wire import Json

TASK = (
    "Say what the request wants, and what the function gives. It fits only if those are the very "
    "same thing. It may be called several times."
)
EXAMPLES = [
    (
        "Function: longest_book(shelf): Find the longest book on a shelf.\n"
        "Request: Which is the oldest book on shelf 4?",
        "Wants: the oldest book. Gives: the longest book. Fits: no",
    ),
    (
        "Function: late_fine(days, rate): Work out the fine for a late loan.\n"
        "Request: Ann is 3 days late and Omar 10, at $2 a day. Can you tell me what each owes?",
        "Wants: two late fines. Gives: a late fine. Fits: yes",
    ),
    (
        "Function: page_count(title): Get a book's number of pages.\nRequest: Who wrote Emma?",
        "Wants: a book's author. Gives: a book's length. Fits: no",
    ),
    (
        "Function: search_catalogue(subject, year): Search the catalogue.\n"
        "Request: I'm studying volcanoes, and need books from 1990 and also from 2020.",
        "Wants: books on a subject. Gives: books on a subject. Fits: yes",
    ),
    (
        "Function: van_travel_time(start, end): How long the library van takes between stops.\n"
        "Request: How much fuel does the van use from Ely to York?",
        "Wants: an amount of fuel. Gives: a travel time. Fits: no",
    ),
    (
        "Function: book_room(day): Book the study room.\nRequest: We'll need the room on Friday.",
        "Wants: a room booked. Gives: a room booked. Fits: yes",
    ),
    (
        "Function: shelf_load(books, weight): Calculate the load on a shelf.\n"
        "Request: Why do wooden shelves sag over time?",
        "Wants: an explanation. Gives: a load. Fits: no",
    ),
]
GRAMMAR = r'root ::= "Wants: " [^.\n]{3,90} ". Gives: " [^.\n]{3,90} ". Fits: " ("yes" | "no")'
COUNTING = re.compile(r"\b(?:an?|the|one|two|three|four|five)\b|s\b(?!:)")
REQUEST_CHARACTERS = 1000


def question(tool: Json, request: str) -> Prompt:
    arguments = ", ".join((tool.get("parameters") or {}).get("properties", {}))
    function = f"{tool['name']}({arguments}): {summary(tool)}"
    turn = ("user", f"Function: {function}\nRequest: {request[:REQUEST_CHARACTERS]}")
    return Prompt([turn], examples(), grammar=GRAMMAR)


def fits(answer: str) -> bool:
    """The model may say no when the two differ only in how many there are."""
    wants, _, gives = COUNTING.sub("", answer.partition(". Fits: ")[0]).partition(". Gives: ")
    return answer.endswith("Fits: yes") or wants.split()[1:] == gives.split()


def examples() -> list[Turn]:
    return worked(TASK, EXAMPLES)
