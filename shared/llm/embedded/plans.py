"""The order of the calls, when one needs what another gives.

In its own tool format, the small model jumps to the last step of a task, or stops after the first.
It does far better when it first writes the whole task as a few lines of Python, after worked
examples. The lines are never run: they only say which tool follows which.
"""

import json
import re
from typing import NamedTuple

from shared.base.words import stems
from shared.llm.embedded.emails import their_own_words
from shared.llm.embedded.progress import Progress
from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.embedded.tool_format import inert
from shared.llm.embedded.tool_kinds import LOOKS_UP, needs, summary, words_in
from shared.llm.wire import Json

TASK = (
    "Write the calls that carry out the request, one on each line. Never guess a code, an id or a "
    "figure. If the request doesn't give it, get it from an earlier call."
)
EXAMPLES = [
    (
        "renew(loan_id): Renew a loan.\nloans_of(member_id): A member's loans.\n"
        "find_member(name): Find a member.\nRequest: I'm Kim Lee. Please renew my copy of Dune.",
        'a = find_member(name="Kim Lee")\nb = loans_of(member_id=a)\n'
        "c = renew(loan_id=b)\nreturn c",
    ),
    (
        "late_fine(days): Work out a fine.\npage_count(title): A book's length.\n"
        "book_room(day): Book the study room.\n"
        "Request: What is the fine for 3 days? Then tell me how long Emma is.",
        'a = late_fine(days=3)\nb = page_count(title="Emma")\nreturn a, b',
    ),
    (
        "shelf_map(shelfmark): Where a shelfmark is in the building.\n"
        "get_hold(number): The details of a hold.\nopening_hours(): When we are open.\n"
        "Request: My hold is H-77. Which floor is the book on?",
        'a = get_hold(number="H-77")\nb = shelf_map(shelfmark=a)\nreturn b',
    ),
    (
        "search_books(query): Search the catalogue.\nreserve(isbn, branch): Reserve a book.\n"
        "home_branch(): The user's branch.\nRequest: Reserve Moby-Dick at my branch.",
        'a = search_books(query="Moby-Dick")\nb = home_branch()\n'
        "c = reserve(isbn=a, branch=b)\nreturn c",
    ),
    (
        "find_member(name): Find a member.\npay_fine(fine_id): Pay a fine.\n"
        "Request: Pay fine F-12, please.",
        'a = pay_fine(fine_id="F-12")\nreturn a',
    ),
    (
        "get_author(book): Who wrote a book.\nget_biography(person): A person's life.\n"
        "find_book(title): Find a book's record.\nRequest: When did the author of Emma die?",
        'a = find_book(title="Emma")\nb = get_author(book=a)\n'
        "c = get_biography(person=b)\nreturn c",
    ),
]
LETTERS = "abcde"  # One for each line's result.
LINE = re.compile(r"(?m)^\w = (.+?)\((.*)\)$")
ARGUMENT = re.compile(r'([^\s=]+)=("[^"]*"|[^,]*)')


class Link(NamedTuple):
    tool: str
    values: dict[str, str]  # The arguments that are written out.
    fed: dict[str, int]  # Those that come from a result, each with the number of its link.


def question(
    tools: list[Json], progress: Progress, starting_with: list[Json] | None = None
) -> Prompt:
    lines = [f"{tool['name']}({', '.join(needs(tool))}): {summary(tool)}" for tool in tools]
    lines += [f"Earlier: {text}" for _, text in progress.earlier]
    lines += [f"Request: {their_own_words(progress.request)}"]
    grammar = _grammar(starting_with or tools, tools)
    return Prompt([("user", inert("\n".join(lines)))], examples(), grammar=grammar)


def _grammar(first: list[Json], later: list[Json]) -> str:
    """A line may use only the results above it."""
    rules = ["root ::= line-a", r'value ::= "\"" [^"\n]{1,80} "\"" | [-0-9[{TF] [^\n()=]{0,60}']
    for number, letter in enumerate(LETTERS):
        values = " | ".join(["value", *(f'"{earlier}"' for earlier in LETTERS[:number])])
        calls = " | ".join(_call(tool, f"({values})") for tool in (later if number else first))
        then = " | ".join(['"return"', *(f"line-{each}" for each in LETTERS[number + 1 :][:1])])
        rules.append(f'line-{letter} ::= "{letter} = " ({calls}) "\\n" ({then})')
    return "\n".join(rules)


def _call(tool: Json, value: str) -> str:
    arguments = ' ", " '.join(f"{json.dumps(f'{name}=')} {value}" for name in needs(tool))
    return f'{json.dumps(tool["name"] + "(")} {arguments} ")"'


def read(answer: str, request: str) -> list[Link]:
    """Its lines, up to where the model begins to go round again, or to wander."""
    links: list[Link] = []
    for tool, written in LINE.findall(answer):
        arguments = dict(ARGUMENT.findall(written))
        fed = {name: LETTERS.index(v) for name, v in arguments.items() if v in set(LETTERS)}
        link = Link(tool, {n: v.strip('"') for n, v in arguments.items() if n not in fed}, fed)
        if any(_only_repeats(link, other, links, request) for other in links):
            break
        if _wanders(" ".join(link.values.values()), link, links, request):
            break
        links.append(link)
    # A look-up with no arguments may be for a later line to use, but not if it comes last.
    while links and _is_an_afterthought(links[-1], links, request):
        links.pop()
    return links


def _wanders(about: str, link: Link, links: list[Link], request: str) -> bool:
    """The chain is complete, and this is about something that nobody mentioned."""
    is_complete = any(other.fed for other in links) and not link.fed
    return is_complete and bool(stems(about)) and not stems(about) & stems(request)


def _is_an_afterthought(link: Link, links: list[Link], request: str) -> bool:
    name = " ".join(words_in(link.tool))
    return not link.values and bool(LOOKS_UP.match(name)) and _wanders(name, link, links, request)


def _only_repeats(link: Link, other: Link, links: list[Link], request: str) -> bool:
    """A tool is used again only for another thing that the request names, or for its result."""
    if link.tool != other.tool:
        return False
    named = set(link.values.values()) - set(other.values.values())
    results = set(link.fed.values()) - set(other.fed.values())
    return not any(value.lower() in request.lower() for value in named) and not any(
        links[number].tool != link.tool and links[number].values for number in results
    )


def examples() -> list[Turn]:
    return worked(TASK, EXAMPLES)
