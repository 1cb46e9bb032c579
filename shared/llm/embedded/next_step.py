"""A second opinion on which tool comes next, for when one call depends on another.

Left alone, the small model jumps to the last step of a task, or stops after the first. It does far
better when it is asked only this, after worked examples. They are about a lending library.
"""

import json
import re

from shared.llm.embedded.progress import Progress
from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.embedded.tool_kinds import needs, only_reads, summary, takes_prose
from shared.llm.wire import Json

NONE = "none"
EARLIER = "this had to come first. Next: "  # For a step whose reason is no longer known.
TASK = (
    "Choose the one function to call next. Ids are never guessed: they come from the request or "
    "from a result. Choose none when the request is finished, or when no function can go on."
)
LOANS = """\
renew(loan_id): Renew a loan.
loans_of(member_id): A member's loans.
find_member(name): Find a member."""
ROOMS = """\
book_room(day): Book the study room.
opening_hours(branch): When a branch is open.
home_branch(): The user's branch."""
SHELVES = """\
find_book(title): Find a book.
shelf_of(book_id): Where a book stands.
pay_fine(fine_id): Pay a fine."""
# Each is some functions and a request, and then each answer with what was said back.
EXAMPLES = [
    [
        f"{LOANS}\nRequest: I'm Kim Lee. Please renew my book.\nrenew can't run without loan_id.",
        "loans_of gives loan_id but needs member_id, so the member comes first. Next: find_member",
        'find_member gave: {"member_id": 71}\nloans_of can run now.',
        "they want it renewed, and that is not done yet. Next: loans_of",
        'loans_of gave: [{"loan_id": "L-9"}]\nrenew can run now.',
        "they want it renewed, and that is not done yet. Next: renew",
        "renew gave: Renewed.",
        "they want it renewed, and that is done. Next: none",
    ],
    [
        f"{SHELVES}\nRequest: Where is Moby-Dick?",
        f"{EARLIER}find_book",
        'find_book gave: {"book_id": "B-12", "pages": 635}\nshelf_of can run now.',
        "they want the place, and no result says it yet. Next: shelf_of",
    ],
    [
        f"{SHELVES}\nRequest: Pay my fine.\npay_fine can't run without fine_id.",
        "no function gives fine_id, so the user must. Next: none",
    ],
    [
        f"{ROOMS}\nRequest: When does my branch close?",
        "opening_hours needs the branch, which is not known yet. Next: home_branch",
    ],
    [
        f"{SHELVES}\nRequest: How many pages has Emma?",
        f"{EARLIER}find_book",
        'find_book gave: {"book_id": "B-40", "pages": 474}\nshelf_of can run now.',
        "they want the pages, and the result says 474. Next: none",
    ],
]


def may_go_on(tools: list[Json], progress: Progress) -> bool:
    """Whether the last result could hold what a tool that is still unused needs."""
    if not progress.news:
        return False
    used, result = {done.name for done in progress.calls}, progress.news[-1][:5000].lower()
    had = {name for done in progress.calls for name in done.values}
    wanted = {name for tool in tools if tool["name"] not in used for name in needs(tool)} - had
    things = {_thing(name) for name in wanted if not takes_prose([name])}
    is_data = result.lstrip().startswith(("{", "[{", '["', "['")) or not re.search(r"\w\.$", result)
    return bool(things) and (is_data or any(re.search(rf"\b{t}\b", result) for t in things))


def question(tools: list[Json], progress: Progress, blocked: dict[str, list[str]]) -> Prompt:
    """`blocked` holds each tool that was tried too early, with the arguments that it lacked."""
    earlier = [f"Earlier: {text}" for _, text in progress.earlier]
    said = [[*map(_signature, tools), *earlier, f"Request: {progress.request}"]]
    said += [[f"{done.name} gave: {done.result[:600]}"] for done in progress.calls]
    said[-1] += [f"{name} can run now." for name in _ready(tools, progress) if name not in blocked]
    for name, lacks in blocked.items():
        said[-1].append(f"{name} can't run without {' or '.join(lacks)}.")
        likely = [other for other in _named_for(lacks, tools, progress) if other not in blocked]
        said[-1] += [f"{other} may give it." for other in likely]
    if progress.calls:
        said[-1].append(f"The request again: {progress.request[:300]}")
    turns: list[Turn] = [("user", "\n".join(said[0]))]
    for done, lines in zip(progress.calls, said[1:], strict=True):
        turns += [("assistant", EARLIER + done.name), ("user", "\n".join(lines))]
    choices = " | ".join(map(json.dumps, options(tools, progress, blocked)))
    return Prompt(turns, examples(), grammar=f'root ::= [^.:\\n]{{5,160}} ". Next: " ({choices})')


def options(tools: list[Json], progress: Progress, blocked: dict[str, list[str]]) -> list[str]:
    """The model gives up too soon, so it may not while a look-up could still help.

    A look-up changes nothing, so a needless one costs only time. An action is never forced.
    """
    used = {done.name for done in progress.calls} | blocked.keys()
    look_ups = [tool["name"] for tool in tools if tool["name"] not in used and only_reads(tool)]
    fed = [name for name in _ready(tools, progress) if name not in blocked]
    if blocked and look_ups:
        return [name for name in look_ups if name in fed] or look_ups
    if set(fed) & set(look_ups):
        return fed
    return [*(tool["name"] for tool in tools if tool["name"] not in blocked), NONE]


def _ready(tools: list[Json], progress: Progress) -> list[str]:
    """The tools that the last result feeds: it has a field for one of their arguments."""
    if not progress.calls:
        return []
    fields = set(re.findall(r"\w+(?=['\"]?\s*[:=])", progress.calls[-1].result[:5000]))
    used = {done.name for done in progress.calls}
    return [t["name"] for t in tools if t["name"] not in used and fields.intersection(needs(t))]


def _named_for(arguments: list[str], tools: list[Json], progress: Progress) -> list[str]:
    """The unused tools that are about the same thing, as find_loan is for loan_id."""
    things = set(map(_thing, arguments)) - {"", "id"}
    used = {done.name for done in progress.calls}
    free = [
        t["name"] for t in tools if t["name"] not in used and not set(arguments) & set(needs(t))
    ]
    return [name for name in free if any(thing in name.lower() for thing in things)]


def _thing(argument: str) -> str:
    return re.escape(re.split("_|(?=[A-Z])", argument)[0].lower())


def chosen(answer: str) -> str:
    return answer.rpartition("Next: ")[2]


def _signature(tool: Json) -> str:
    return f"{tool['name']}({', '.join(needs(tool))}): {summary(tool)}"


def examples() -> list[Turn]:
    return worked(TASK, EXAMPLES)
