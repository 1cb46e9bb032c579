"""What a person's message wants, a line for each thing, and the tool that is meant for it.

In its own tool format, the small model acts on thanks, on questions and on "not yet", and drops
second parts. It sorts a message far better when that is its only task, after worked examples.
"""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from shared.base.words import stems
from shared.llm.embedded import tool_kinds, wish_examples
from shared.llm.embedded.emails import offer_agreed_to, their_own_words, without_signature
from shared.llm.embedded.prompts import Turn, worked
from shared.llm.wire import Json

# The model goes by a label's everyday sense, in which a question too is a "request".
REQUEST, PROBLEM, QUESTION, CONDITIONAL = "orders", "reports", "asks", "conditional"
WAIT, THANKS, UNCLEAR = "wait", "thanks", "unclear"
AUTOMATIC = "automatic"  # The model's own word for an out-of-office reply. It counts as thanks.
NO_TOOL = "none"
TASK = f"""\
List what the sender of a message wants now, a line for each thing, with the tool for it or none.
{REQUEST}: they want something done or sent.
{PROBLEM}: something is broken, slow or wrong for them.
{QUESTION}: they only want to know something.
{CONDITIONAL}: they want it done only if something is so.
{WAIT}: they say not to do something, or not yet.
{THANKS}: a greeting, thanks or an automatic reply, with nothing left to do.
{UNCLEAR}: the message doesn't say what it is about."""
LINE = re.compile(r"(?m)^(?P<kind>\w+): (?P<text>.+?)(?: ?-> (?P<tool>\S+))?$")
IF_FIRST = re.compile(r"(?i)(?:only )?if (?P<condition>.+?),(?: then)? (?P<text>.+)")
IF_LAST = re.compile(r"(?i)(?P<text>.+?),?(?: but)?(?: only)? if (?P<condition>.+?)\.?")
HINTS_AT_A_CONDITION = re.compile(
    r"(?i)\b(if|unless|otherwise|when|case|else|should|provided|assuming|long as|over|under)\b"
)
ONLY_ASKS = re.compile(r"(?i)(check|see|find out|know|tell me|confirm|verify|ask)$")
ONLY_REFERS = re.compile(
    r"(?i)so|yes|not|(I|it|they) (am|is|are|was|were|has|have|did|does)( not|n't)?"
)
ONLY_A_QUESTION = re.compile(r"(?i)(how|where|when|what|which|who)\b(?! about)[^.,?!]*\W*")
WONDERS = re.compile(r"(?i)(would|will|does|do|is|are) (it|that|there|I|we)\b(?!.* possible).*\?")
ASKS_HOW_IT_STANDS = re.compile(r"(?i)((is|are|was|has|have) (my|our)|am I)\b[^.,?!]*\?")
NO_NEED = re.compile(
    r"(?i)(no need|leave it|do nothing|never mind|don't)\b|.* (myself|ourselves)\W*$"
)
POLITE = re.compile(r"(?i)(you|possible|(it|that)('s| is) (possible|ok|okay|not too))\b")
SUPPOSED = re.compile(r"(?i)(needed|necessary|(I|we) (need|want|ask|were|ever)\w*)\b")
# Telling us not to. The model often lists the very thing as a request, and this beside it.
DO_NOT = re.compile(
    rf"(?i)(?:(?:^|[,.;:!?(-]|\b(?:but|please|pls|so|and|just))\s*(?:don'?t|do not)(?: \w+ly)? "
    rf"(?:do|act on|start|report|{tool_kinds.ACTION_VERBS})"
    r"|\b(?:no need (?:for|to)|hold off|(?:don'?t|do not) (?:want|need)))"
    r"\b([^,.;!?\n]{0,60})"
)
OF_ANYTHING = re.compile(
    r"(?i)\W*((on )?(it|that|one|(\w+ing )?anything)\b|(just )?yet|for now|until|$)"
)
A_HUMAN = re.compile(r"\b(?i:human|person)\b")
REPORTING = {"log", "raise", "report", "escalate", "case", "ticket", "duplicate"}
LONG_MESSAGE = 200  # Past this many characters, its wishes serve better than a message itself.


class Wish(NamedTuple):
    text: str
    kind: str
    tool: str = NO_TOOL
    condition: str = ""
    doubted: str = ""  # A tool that the model chose, to be tried only if a search finds no answer.


def examples(tools: list[Json]) -> list[Turn]:
    return worked(TASK, wish_examples.for_tools(tools))


def briefing(instructions: list[Turn], tools: list[Json]) -> list[Turn]:
    """It comes after the examples, so that the caller has the last word."""
    lines = [text for _, text in instructions]
    lines += [f"{tool['name']}: {tool_kinds.summary(tool)}" for tool in tool_kinds.doers(tools)]
    lead = "Go on in the same way, for an assistant with these instructions and tools."
    turns = [("user", "\n".join([lead, *lines])), ("assistant", "Ready.")]
    return turns + worked(TASK, wish_examples.reminders(tools))[1:]


def leanings(message: str) -> tuple[tuple[str, float], ...]:
    """Torn, the model asks too much, joins two wishes with "and", and makes up a condition."""
    unlikely = () if HINTS_AT_A_CONDITION.search(message) else ((CONDITIONAL, 0.1),)
    return ((QUESTION, 0.56), (" and", 0.3), *unlikely)


def to_sort(message: str, earlier: list[Turn]) -> Turn:
    """`earlier` is the end of the conversation, which a "yes" or a "that" would refer to."""
    if not earlier and (offer := offer_agreed_to(message)):
        earlier = [("assistant", offer)]
    message = their_own_words(message)
    lead = {"user": "Earlier they wrote", "assistant": "We replied"}
    lines = [f"{lead[role]}: {text}" for role, text in earlier]
    return "user", "\n".join([*lines, f"Now they write: {message}" if lines else message])


def grammar(tools: list[Json]) -> str:
    """A line is one sentence, so two wishes can't share it. A question gets no tool that acts."""
    tools = tool_kinds.doers(tools)
    harmless = [tool for tool in tools if not tool_kinds.acts(tool)]
    return rf"""
root ::= line ("\n" line){{0,4}}
line ::= doing | asking | idle
doing ::= ("{REQUEST}:" | "{PROBLEM}:" | "{CONDITIONAL}: If") sentence " -> " ({_one_of(tools)})
asking ::= "{QUESTION}:" sentence " -> " ({_one_of(harmless)})
idle ::= ("{WAIT}:" | "{THANKS}:" | "{AUTOMATIC}:" | "{UNCLEAR}:") sentence
sentence ::= " " ([^\n>.?!] | "." [^ \n>]){{2,200}} [.?!]
"""


def _one_of(tools: Iterable[Json]) -> str:
    return " | ".join(map(json.dumps, [*(tool["name"] for tool in tools), NO_TOOL]))


def listed(answer: str, message: str) -> list[Wish]:
    lines = [Wish(**line.groupdict(NO_TOOL)) for line in LINE.finditer(answer)]
    lines = [line._replace(kind=THANKS) if line.kind == AUTOMATIC else line for line in lines]
    found = list(dict.fromkeys(map(_with_its_condition, lines)))
    found[1:] = map(_spelt_out, found[1:], found, strict=False)
    unsigned = without_signature(message)
    if len(found) == 1 and _is_only_asked(wish := found[0], unsigned):
        return [Wish(wish.text if wish.text.endswith("?") else unsigned, QUESTION, wish.tool)]
    if len(found) > 1:
        found = [wish for wish in found if not _is_invented(wish, their_own_words(message))]
    return found


def _is_only_asked(wish: Wish, message: str) -> bool:
    """A message that is one plain question orders nothing, whatever the model made of it."""
    if ASKS_HOW_IT_STANDS.fullmatch(message):
        return wish.kind in (REQUEST, PROBLEM)
    return wish.kind == REQUEST and bool(ONLY_A_QUESTION.fullmatch(message))


def _is_invented(wish: Wish, message: str) -> bool:
    """The model adds a condition of its own, or a rule that the last reply only explained."""
    if wish.kind != CONDITIONAL or HINTS_AT_A_CONDITION.search(message):
        return False
    telling = wish.text.split()[:1]  # Its verb.
    if not message.endswith("?"):  # A question alone would also have the condition's last word.
        telling += wish.condition.split()[-1:]
    return wish.tool == NO_TOOL or not stems(" ".join(telling)) & stems(message)


def _with_its_condition(wish: Wish) -> Wish:
    """Only facts can be checked. "If you can" is manners, and "if I ask" is not now."""
    parts = IF_FIRST.fullmatch(wish.text) or IF_LAST.fullmatch(wish.text)
    is_conditional = wish.kind == REQUEST and parts and not ONLY_ASKS.search(parts["text"])
    if wish.kind != CONDITIONAL and not is_conditional:
        return wish
    if not parts or NO_NEED.match(parts["text"]):
        return Wish(wish.text, WAIT)
    if POLITE.match(parts["condition"]):
        return Wish(parts["text"], REQUEST, wish.tool)
    only_wonders = ONLY_A_QUESTION.fullmatch(parts["text"]) or WONDERS.fullmatch(parts["text"])
    if SUPPOSED.match(parts["condition"]) or only_wonders:
        return Wish(wish.text, QUESTION)
    return Wish(parts["text"], CONDITIONAL, wish.tool, parts["condition"])


def _spelt_out(wish: Wish, before: Wish) -> Wish:
    """A bare "if it is" or "if not" means whatever the line before it checks."""
    checked = re.search(r"\b(?:if|whether) (.+?)\W*$", before.text)
    return wish._replace(condition=meaning_of(wish.condition, checked[1])) if checked else wish


def meaning_of(condition: str, checked: str) -> str:
    """The condition in full, if it only refers to what was just checked."""
    if condition == re.sub(r".*? is\b", "it is", checked, count=1):
        return checked
    if not ONLY_REFERS.fullmatch(condition):
        return condition
    return f"it is false that {checked}" if re.search("not|n't", condition) else checked


def holds_back(message: str, tool: Json) -> bool:
    """Whether the message says not to use this tool, by name or with "don't do it yet"."""
    name = tool_kinds.words_of_its_name(tool)
    telling = {name[-1], *name[:1]} - {"get", "create", "send", "make", "do", "open"}
    telling |= REPORTING if tool_kinds.reports(tool) else set()
    for match in DO_NOT.finditer(their_own_words(message).replace("\u2019", "'")):
        said = set(re.findall(r"\w+", match[0].lower()))
        if said & telling or (tool_kinds.acts(tool) and OF_ANYTHING.match(match[1])):
            return True
    return False
