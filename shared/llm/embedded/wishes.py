"""What a person's message wants, a line for each thing, before any tool is considered.

Shown tools and a real message, the small model acts on thanks, on questions and on "not yet", and
drops second parts. It sorts the message far better when that is its only task, after worked
examples. They are about a lending library.
"""

import re
from typing import NamedTuple

from shared.llm.embedded import tool_kinds
from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.wire import Json

REQUEST, PROBLEM, QUESTION, CONDITIONAL = "request", "problem", "question", "conditional"
NOTHING, VAGUE = "nothing", "vague"
TASK = f"""\
Restate what the sender of a message wants now, a line for each thing, and then label the line.
{REQUEST}: they want something done or sent.
{PROBLEM}: something has gone wrong for them.
{QUESTION}: they only want to know something.
{CONDITIONAL}: they want it done only if something is so. Start the line with If.
{NOTHING}: a greeting, thanks, or something that is not to be done, or not yet."""
EXAMPLES = [
    ("pls renew my loan of Emma", "Renew my loan of Emma. -> request"),
    ("If I renewed a book, how lnog could I keep it?", "How long does a renewal last? -> question"),
    ("The gate keeps rejecting my card! Is it faulty?", "The gate rejects my card. -> problem"),
    ("Book arrived, cheers.", "Thanks. -> nothing"),
    (
        "printr jams on evry page. When do you close?",
        "The printer jams on every page. -> problem\nWhen do you close? -> question",
    ),
    ("The locker key is nowhere to be found. Can you help?", "I lost my locker key. -> problem"),
    ("Do you stock audiobooks?", "Do you stock audiobooks? -> question"),
    (
        "I'll probably want a new card, but hold off until I've searched my bag.",
        "Don't replace my card yet. -> nothing",
    ),
    (
        "See when Dune is due, and renew it unless that's next month.",
        "See when Dune is due. -> request\nIf it is not due next month, renew Dune. -> conditional",
    ),
    ("I dropped a book in the bath. What do I do?", "What do I do about a wet book? -> question"),
    (
        "Dear all,\nThe new card works, thank you. My colleague Omar needs his list of loans "
        "for a claim. Would you mind?\nBest, Ann Roy\nHead of History",
        "Send Omar's list of loans. -> request",
    ),
    (
        "Earlier they wrote: Can a room be booked for Friday?\nWe replied: Yes. Shall I book it?\n"
        "Now they write: ok go on",
        "Book a room for Friday. -> request",
    ),
    ("Suppose I wanted a book posted, who would pay?", "Who pays for postage? -> question"),
    (
        "Could you cancel my hold, and tell me what holds cost? I've also forgotten my PIN.",
        "Cancel my hold. -> request\nWhat do holds cost? -> question\nI forgot my PIN. -> problem",
    ),
    (
        "I'd lost Emma, but it turned up, so forget the replacement",
        "Don't replace Emma. -> nothing",
    ),
    (
        "If room 2 seats six or more I'd like it booked.",
        "If room 2 seats six or more, book room 2. -> conditional",
    ),
    (
        "Earlier they wrote: Do you lend laptops?\nWe replied: Yes.\nNow they write: for how long?",
        "For how long do you lend laptops? -> question",
    ),
    (
        "Hi team, got the reminder, ta. Since Monday the catalogue shows no covers. Sam",
        "The catalogue shows no covers since Monday. -> problem",
    ),
]
GRAMMAR = rf"""
root ::= line ("\n" line){{0,5}}
line ::= [^\n>]{{3,300}} "> " label
label ::= "{REQUEST}" | "{PROBLEM}" | "{QUESTION}" | "{NOTHING}" | "{CONDITIONAL}"
"""
LINE = re.compile(r"(.*?)[ -]*> (\w+)")
IF_FIRST = re.compile(r"(?i)(?:only )?if (?P<condition>.+?),(?: then)? (?P<text>.+)")
IF_LAST = re.compile(r"(?i)(?P<text>.+?),?(?: but)?(?: only)? if (?P<condition>.+?)\.?")
NO_NEED = re.compile(r"(?i)(no need|leave it|do nothing|never mind|don't)\b")
POLITE = re.compile(r"(?i)(you|possible|(it|that)('s| is) (possible|ok|okay|not too))\b")
SUPPOSED = re.compile(r"(?i)(needed|necessary|(I|we) (need|want|ask|were|ever)\w*)\b")
GOOD_NEWS = re.compile(r"(?i)\b(work(s|ed|ing)|fixed|fine|sorted|solved|resolved|arrived)\b")
BAD_NEWS = re.compile(
    r"(?i)n't\b|\b(not|no|nothing|none|never|cannot|but|only|except|stop\w*|until|before|used"
    r"|slow\w*|badly|barely|hardly|while|when|late|broken|damaged|wrong\w*|yesterday|last)\b"
)
# A problem or request in these words alone doesn't say what it is about.
SAYS_LITTLE = re.compile(
    r"(?i)(?:\b(?:i|i'm|i've|we|me|my|it|it's|its|this|that|there|there's|the|an?|is|are|am|has"
    r"|have|having|got|do|does|doesn't|don't|isn't|won't|can't|can|you|not|no|with|some|again"
    r"|still|just|keeps|please|pls|need|help|fix|something|nothing|anything|stuff|things?|works?"
    r"|working|worked|stopped|wrong|went|gone|broken?|problems?|issues?|trouble|errors?|right"
    r"|anymore|properly|seems|weird|off|to|be|at|all|getting|get|now|today|hi|hello|hey|thanks"
    r"|about|from|before|earlier|other|one|change|same)\b|\W)*"
)
# An email's header, and a quoted earlier email, say nothing of what is wanted now.
NOT_THEIRS = re.compile(r"(?m)\A(?:From: .*\n+)|^(?:On .* wrote:|>.*)$\n?")
# Telling us not to. The model often lists the very thing as a request, and this beside it.
DO_NOT = re.compile(
    rf"(?i)(?:(?:^|[,.;:!?(-]|\b(?:but|please|pls|so|and|just))\s*(?:don'?t|do not)(?: \w+ly)? "
    rf"(?:do|{tool_kinds.ACTION_VERBS})"
    r"|\b(?:no need (?:for|to)|hold off|(?:don'?t|do not) (?:want|need)))"
    r"\b([^,.;!?\n]{0,60})"
)
OF_ANYTHING = re.compile(
    r"(?i)\W*((on )?(it|that|one|(\w+ing )?anything)\b|(just )?yet|for now|until|$)"
)
LONG_MESSAGE = 200  # Past this many characters, its wishes serve better than a message itself.

CONDITION_TASK = "Say what the facts show, and then whether the condition is met."
CONDITION_EXAMPLES = [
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
CONDITION_GRAMMAR = r'root ::= [^:\n]{5,140} ". Met: " ("yes" | "no")'


class Wish(NamedTuple):
    text: str
    kind: str
    condition: str = ""


def question(message: str, earlier: list[Turn]) -> Prompt:
    """`earlier` is the end of the conversation, which a "yes" or a "that" would refer to."""
    message = their_own_words(message)
    lead = {"user": "Earlier they wrote", "assistant": "We replied"}
    lines = [f"{lead[role]}: {text}" for role, text in earlier]
    text = "\n".join([*lines, f"Now they write: {message}" if lines else message])
    return Prompt([("user", text)], examples(), grammar=GRAMMAR)


def their_own_words(message: str) -> str:
    return NOT_THEIRS.sub("", message).strip() or message


def header_of(message: str) -> str:
    header = re.match(r"From: .*\n+", message)
    return header[0] if header else ""


def overlooked(found: list[Wish], message: str) -> list[str]:
    """Where a message says "also", the sentences on either side that no wish is about."""
    sentences = re.split(r"(?<=[.!?])\s+", their_own_words(message))
    listed_words = longer_words(" ".join(wish.text for wish in found))
    for number, sentence in enumerate(sentences):
        if number and re.search(r"(?i)\balso\b", sentence) and len(found) == 1:
            pair = sentences[number - 1 : number + 1]
            return [s for s in pair if len(s.split()) > 3 and not longer_words(s) & listed_words]
    return []


def longer_words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def listed(answer: str, message: str, earlier: list[Turn]) -> list[Wish]:
    lines = [line for line in map(LINE.fullmatch, dict.fromkeys(answer.splitlines())) if line]
    found = [
        Wish(part, line[2]) for line in lines for part in re.split(r"(?<=\.) (?=If )", line[1])
    ]
    found = [_with_its_condition(_unless_good_news(wish)) for wish in found]
    if earlier:
        found = _without_our_own_words(found, their_own_words(message), dict(earlier))
    if not earlier and SAYS_LITTLE.fullmatch(their_own_words(message)[:200]):
        return [wish if wish.kind == NOTHING else wish._replace(kind=VAGUE) for wish in found]
    return found


def _unless_good_news(wish: Wish) -> Wish:
    is_well = GOOD_NEWS.search(wish.text) and not BAD_NEWS.search(wish.text)
    return wish._replace(kind=NOTHING) if wish.kind == PROBLEM and is_well else wish


def _without_our_own_words(found: list[Wish], message: str, earlier: dict[str, str]) -> list[Wish]:
    """The model may list our last reply as their problem. Then theirs is still the one before."""
    ours = longer_words(earlier.get("assistant", ""))
    copied = [w for w in found if w.kind in (PROBLEM, NOTHING) and longer_words(w.text) <= ours]
    theirs = [wish for wish in found if wish not in copied or wish.text.lower() in message.lower()]
    if theirs or not any(wish.kind == PROBLEM for wish in found):
        return theirs or found
    return [Wish(f"{earlier.get('user', '')} {message}".strip()[:300], PROBLEM)]


def _with_its_condition(wish: Wish) -> Wish:
    """Only facts can be checked. "If you can" is manners, and "if I ask" is not now."""
    parts = IF_FIRST.fullmatch(wish.text) or IF_LAST.fullmatch(wish.text)
    starts_so = parts and parts.re is IF_FIRST
    if wish.kind == PROBLEM and parts and starts_so:
        then = parts["text"]
        if not (tool_kinds.STARTS_WITH_AN_ACTION.match(then) or NO_NEED.match(then)):
            return wish  # "If the list is long, it freezes" tells what goes wrong.
    elif wish.kind != CONDITIONAL and not (wish.kind == REQUEST and starts_so):
        return wish
    if not parts or NO_NEED.match(parts["text"]):
        return wish._replace(kind=NOTHING)
    if POLITE.match(parts["condition"]):
        return Wish(parts["text"], REQUEST)
    if SUPPOSED.match(parts["condition"]):
        return wish._replace(kind=QUESTION)
    return Wish(parts["text"], CONDITIONAL, parts["condition"])


def holds_back(message: str, tool: Json) -> bool:
    """Whether the message says not to use this tool, by name or with "don't do it yet"."""
    name = tool_kinds.words_of_its_name(tool)
    telling = {name[-1], *name[:1]} - {"get", "create", "send", "make", "do", "open"}
    for match in DO_NOT.finditer(their_own_words(message).replace("\u2019", "'")):
        said = set(re.findall(r"\w+", match[0].lower()))
        if said & telling or (tool_kinds.acts(tool) and OF_ANYTHING.match(match[1])):
            return True
    return False


def condition_question(wish: Wish, results: list[str]) -> Prompt:
    facts = " ".join(result[:600] for result in results)
    turn = ("user", f"Facts: {facts}\nCondition: {wish.condition}")
    return Prompt([turn], condition_examples(), grammar=CONDITION_GRAMMAR)


def is_met(answer: str) -> bool:
    return answer.endswith("Met: yes")


def examples() -> list[Turn]:
    return worked(TASK, EXAMPLES)


def condition_examples() -> list[Turn]:
    return worked(CONDITION_TASK, CONDITION_EXAMPLES)
