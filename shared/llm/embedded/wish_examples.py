"""Worked examples of sorting a message into wishes: the adapter's own, or the course's."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache

from shared.base.settings import DATA
from shared.llm.embedded.tool_kinds import names
from shared.llm.wire import Json

Examples = Sequence[Sequence[str]]

FILE = DATA / "examples.toml"
LIBRARY_TOOLS = """\
Tools:
renew: Renew a loan.
loans_of: List a member's loans, and when each is due.
new_card: Post a new card. Use it when a card is lost or won't work.
book_room: Book a study room.
tell_staff: Tell the staff. Use it for damage, a complaint, or when they ask for a person."""
LIBRARY = [
    (f"{LIBRARY_TOOLS}\n\npls renew my loan of Emma", "orders: Renew my loan of Emma. -> renew"),
    (
        "If I renewed a book, how lnog could I keep it?",
        "asks: How long does a renewal last? -> none",
    ),
    (
        "The gate keeps rejecting my card! Is it faulty?",
        "reports: The gate rejects my card. -> new_card",
    ),
    ("Book arrived, cheers.", "thanks: All is well now."),
    ("When must I bring back Dune?", "asks: When is my loan of Dune due? -> loans_of"),
    (
        "printr jams on evry page. When do you close?",
        "reports: The printer jams. -> tell_staff\nasks: When do you close? -> none",
    ),
    (
        "I'll probably want a new card, but hold off until I've searched my bag.",
        "wait: Don't replace my card yet.",
    ),
    (
        "See when Dune is due, and renew it unless that's next month.",
        "orders: See when Dune is due. -> loans_of\n"
        "conditional: If it is not due next month, renew Dune. -> renew",
    ),
    ("Could you sort that one out for me", "unclear: Sort that one out."),
    (
        "Dear all,\nThe new card works, thank you. My colleague Omar needs his list of loans "
        "for a claim. Would you mind?\nBest, Ann Roy\nHead of History",
        "orders: Send Omar's list of loans. -> loans_of",
    ),
    (
        "Earlier they wrote: Can a room be booked for Friday?\nWe replied: Yes. Shall I book it?\n"
        "Now they write: ok go on",
        "orders: Book a room for Friday. -> book_room",
    ),
    ("Is the librarian about? I'd like a word.", "orders: I want a person. -> tell_staff"),
    (
        "Could you renew Emma, and tell me what holds cost? I've also mislaid my card.",
        "orders: Renew Emma. -> renew\nasks: What do holds cost? -> none\n"
        "reports: I lost my card. -> new_card",
    ),
    (
        "Earlier they wrote: Do you lend laptops?\nWe replied: Yes.\nNow they write: for how long?",
        "asks: For how long do you lend laptops? -> none",
    ),
    ("How many books has kim got out?", "asks: How many loans has kim? -> loans_of"),
]


def for_tools(tools: list[Json]) -> Examples:
    """The course's examples suit only a request that offers every tool that they name."""
    named = tools_in(of_the_course())
    return of_the_course() if named and named <= names(tools) else LIBRARY


def reminders(tools: list[Json]) -> Examples:
    """They follow the caller's instructions, after which the model would answer an email."""
    return [] if for_tools(tools) is LIBRARY else _in_the_file()["reminders"]


def tools_in(examples: Examples) -> set[str]:
    return {name for _, lines in examples for name in re.findall(r"-> (\S+)", lines)} - {"none"}


def of_the_course() -> Examples:
    return _in_the_file()["examples"]


@cache
def _in_the_file() -> dict[str, Examples]:
    found = tomllib.loads(FILE.read_text("utf-8")) if FILE.exists() else {}
    return {"examples": [], "reminders": []} | found
