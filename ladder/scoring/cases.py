"""Files of cases and of categories."""

import ast
import difflib
import re
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from shared.base import settings, tables, trace
from shared.base.errors import LadderError
from shared.domain import Category
from shared.harness import catalogue
from shared.harness.runner import MAX_CHARACTERS
from shared.tools import TOOLS
from stages.s01_rules import CATEGORIES

BUNDLED_CASES = settings.DATA / "cases.csv"
ORDINARY_CUSTOMER = "customer"
STATUSES = ("done", "pending_approval", "refused", "failed")
REQUEST = ("request", "question")
# A help desk's export has these columns in place of a request.
SUBJECT, DESCRIPTION = ("subject", "summary"), ("description", "body", "message")
LABELS = ("category", "relevant", "actions", "arguments", "reply_contains", "reply_lacks")
OPTIONAL = (*LABELS, "user", "kind")
SEARCHES = ("search_articles", "read_article")  # These are scored by `relevant`.


class Argument(NamedTuple):
    tool: str
    name: str
    exact: bool  # Otherwise the value need only contain the text.
    text: str

    def __str__(self) -> str:
        return f"{self.tool}.{self.name}{'=' if self.exact else '~'}{self.text}"


class Case(NamedTuple):
    where: str
    turns: list[str]  # What the customer writes: one message, or those of a conversation.
    user: str
    kind: str
    category: str
    relevant: list[str]
    actions: dict[str, str] | None  # Each tool, and its status if that matters. None: not scored.
    arguments: list[Argument]
    reply_contains: list[str]
    reply_lacks: list[str]

    @property
    def request(self) -> str:
        return self.turns[0]

    @property
    def row(self) -> int:
        return int(self.where.rpartition(" ")[2])

    @property
    def labels(self) -> list[str]:
        """The checks that this case can be scored on."""
        given = {
            "category": self.category,
            "retrieval": self.relevant,
            "action": self.actions is not None or self.arguments,
            "answer": self.reply_contains or self.reply_lacks,
        }
        return [check for check, label in given.items() if label]

    @property
    def needs_action(self) -> bool:
        return bool(self.actions or self.arguments)


def read(path: Path, default_user: str = ORDINARY_CUSTOMER) -> list[Case]:
    rows = tables.read_rows(path, *REQUEST, *SUBJECT, *DESCRIPTION)
    _refuse_near_misses(path, rows)
    found = [_case(row, default_user) for row in rows]
    blank = [str(case.row) for case in found if not case.turns]
    if len(blank) == len(found):
        raise LadderError(f"{path}: no row has any text in 'request', 'subject' or 'description'.")
    if blank:
        rows_named = ", ".join(blank[:10]) + (f" and {len(blank) - 10} more" if blank[10:] else "")
        trace.emit("notice", f"{path}: a ticket with no text is left out (row {rows_named}).")
    return [case for case in found if case.turns]


def _refuse_near_misses(path: Path, rows: list[tables.Row]) -> None:
    """A misspelt column would be ignored like any other, and its cases would pass unchecked."""
    for column in {name for row in rows for name in row.cells} - set(OPTIONAL):
        singular = re.sub("^reply_(not|does_?n).*", "reply_lacks", re.sub("ies$", "y", column))
        for meant in difflib.get_close_matches(singular, OPTIONAL, n=1, cutoff=0.85):
            raise LadderError(
                f"{path}: the column '{column}' is nearly '{meant}'. Give it that name to score "
                "it, or a name less like it to leave it out."
            )


def _case(row: tables.Row, default_user: str) -> Case:
    turns = _turns(row)
    if any(len(turn) > MAX_CHARACTERS for turn in turns):
        raise row.error(f"a request may hold {MAX_CHARACTERS:,} characters. Shorten this one.")
    actions, arguments = _actions(row), _arguments(row)
    if unexpected := [a.tool for a in arguments if actions is not None and a.tool not in actions]:
        raise row.error(f"'arguments' expects {unexpected[0]}, so add that to 'actions'.")
    return Case(
        where=row.where,
        turns=turns,
        user=row.text("user").lower() or default_user,
        kind=row.text("kind").lower(),
        category=row.text("category"),
        relevant=row.items("relevant", ";|,"),
        actions=actions,
        arguments=arguments,
        reply_contains=row.items("reply_contains"),
        reply_lacks=row.items("reply_lacks"),
    )


def _turns(row: tables.Row) -> list[str]:
    if isinstance(row.cells.get("request"), list):
        return row.items("request")
    exported = dict.fromkeys(filter(None, [row.text(*SUBJECT), row.text(*DESCRIPTION)]))
    has_our_column = any(name in row.cells for name in REQUEST)
    first = row.text(*REQUEST) if has_our_column else "\n\n".join(exported)
    numbers = {
        name: found for name in row.cells if (found := re.fullmatch(r"request_?(\d\d?)", name))
    }
    later = sorted(numbers, key=lambda name: int(numbers[name][1]))
    return list(filter(None, [first, *map(row.text, later)]))


def _actions(row: tables.Row) -> dict[str, str] | None:
    items = [item.lower() for item in row.items("actions", ";|,")]
    if not items and row.cells.get("actions") not in ([], "[]"):
        return None
    actions = {}
    for item in items if items != ["none"] else []:
        tool, _, status = map(str.strip, item.partition(":"))
        if status not in ("", *STATUSES):
            raise row.error(f"'{status}' is not a status. Write {', '.join(STATUSES)}, or none.")
        actions[_tool(row, tool)] = status
    return actions


def _arguments(row: tables.Row) -> list[Argument]:
    found = []
    listed = (re.split(r",\s*(?=\w+\.\w+\s*[=~])", item) for item in row.items("arguments"))
    for item in chain.from_iterable(listed):
        parts = re.fullmatch(r"(\w+)\.(\w+)\s*([=~])\s*(.+)", item)
        if not parts:
            raise row.error(
                f"write '{item}' like get_invoice.username=sarah, or with ~ for a part."
            )
        found.append(Argument(_tool(row, parts[1]), parts[2].lower(), parts[3] == "=", parts[4]))
    return found


def _tool(row: tables.Row, name: str) -> str:
    tools = {tool.lower(): tool for tool in [*TOOLS, *_tools_in_the_stages()]}
    if name.lower() not in tools:
        raise row.error(f"'{name}' is not an action. Write none, or {', '.join(tools.values())}.")
    return tools[name.lower()]


@cache
def _tools_in_the_stages() -> list[str]:
    """Functions under `@agent.tool` or `@desk_tool`, found without loading any stage."""
    return [
        node.name
        for stage in catalogue.STAGES
        for node in ast.walk(ast.parse(stage.path.read_bytes()))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and any("tool" in ast.unparse(decorator) for decorator in node.decorator_list)
        and node.name not in SEARCHES
    ]


def labelled(cases: list[Case], categories: Sequence[Category]) -> list[Case]:
    """The cases with each label spelt as its category is. An unknown label is an error."""
    names = {_loose(category.name): category.name for category in categories or CATEGORIES}
    for case in cases:
        if case.category and _loose(case.category) not in names:
            raise LadderError(
                f"{case.where}: the category '{case.category}' is not one of "
                f"{', '.join(names.values())}. Correct it, or give your labels with --categories."
            )
    return [case._replace(category=names.get(_loose(case.category), "")) for case in cases]


def _loose(label: str) -> str:
    return re.sub(r"\s+", " ", label).casefold()


def read_categories(path: Path) -> list[Category]:
    """The engineer's labels. The stages take the last for whatever fits no other."""
    found: dict[str, Category] = {}
    for row in tables.read_rows(path, "category", "name", "label"):
        name = row.text("category", "name", "label")
        if not name or _loose(name) in found:
            raise row.error("each row needs a 'category' of its own.")
        examples = [" ".join(text.split()) for text in row.items("examples", ";|")]
        description = " ".join(row.text("description").split())
        found[_loose(name)] = Category(name, description, examples, row.items("keywords", ";|,"))
    if len(found) < 2:
        raise LadderError(f"{path} has only one category. Add the others.")
    return sorted(found.values(), key=lambda c: (c.name.lower() == "other", not c.keywords))
