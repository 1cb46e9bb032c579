"""Some ways in which the small model misreads a message, which the message itself gives away."""

import re

from shared.base.words import asked_about, longer_words, stems
from shared.llm.embedded import misread_conditions, tool_kinds, wish_examples
from shared.llm.embedded.accounts import THEIR_STANDING
from shared.llm.embedded.emails import their_own_words
from shared.llm.embedded.quoting import SENTENCE_END
from shared.llm.embedded.wishes import (
    A_HUMAN,
    CONDITIONAL,
    LINE,
    NO_TOOL,
    PROBLEM,
    QUESTION,
    REPORTING,
    REQUEST,
    UNCLEAR,
    WAIT,
    Wish,
)
from shared.llm.wire import Json

POINTS_ELSEWHERE = re.compile(r"(?i)\b(it|that|this|these|those|they|them|one|what|wrong)\b")
ASKS_THE_WAY = re.compile(
    r"(?i)(?:^|[.,!?\n]|\b(?:also|and)\b)\W*"
    r"(?P<asked>(?:how|where|which|(?:can|could) we|when (?:will|do|does))\b[^.!?\n]*\?)"
)
WANTS_TO_KNOW = re.compile(r"(?i)^(tell me|explain|how|what|when|where|which)\b")
ASKS_TO_BE_TOLD = re.compile(
    r"(?i)(?P<asked>(tell me what|(tell|remind) me (how|where|which|who))\b[^.!?\n]*)"
)
WANTS_A_PERSON = re.compile(
    r"(?i)(can|could) (I (speak|talk) (to|with) )?"
    rf"(an? (real |live )?{A_HUMAN.pattern}|some(one|body))"
    r"( (contact|call|ring|phone|e-?mail|write to|get back to) me)?\?"
)
PASS_IT_ON = re.compile(
    r"(?i)\b(please|pls|kindly|(can|could|would) you) "
    r"((report|escalate) (it|this|that|to)|(ask|get) your (team|staff|engineers) to)\b"
)
WITH_A_PROVISO = re.compile(r"(?i)\b(if|unless|otherwise|only|in case)\b")
WOULD_BE = re.compile(r"(?i)\b(would|adding|an (extra|additional)|one more)\b")
ENQUIRES = re.compile(r"(?i)\?|\b(why|how|what|wonder\w*|curious|explain|reason)\b")
PLAINLY_ASKS = re.compile(r"(?i)(how|where|when|what|which|who)\b(?! about).*\?")
LOCKED = re.compile(r"(?<!not )\bb?locked\b")
CANT_SIGN_IN = re.compile(r"(?i)\b(can't|cannot) (sign|log) ?in\b")
SUPPOSES = re.compile(r"(?i)[^.!?]*\bif (I|we)\b[^.!?]*, (how|what|where|when|who)\b[^.!?]*\?\W*")


def put_right(found: list[Wish], message: str, tools: list[Json]) -> list[Wish]:
    own_words = their_own_words(message)
    if SUPPOSES.fullmatch(own_words) and len(found) == 1:
        # A record can't say what would happen, and an article may.
        tool = NO_TOOL if any(map(tool_kinds.searches, tools)) else found[0].tool
        is_asked = found[0].kind == QUESTION
        return [found[0]._replace(tool=tool) if is_asked else Wish(own_words, QUESTION)]
    if len(found) == 1:
        found = [_as_a_lock_out(_as_told(found[0], own_words, tools), own_words, tools)]
    found = _with_the_question_it_dropped(found, own_words)
    found = list(map(_as_asked, misread_conditions.put_right(found, own_words, tools)))
    found = [_with_no_stray_tool(_with_the_tool_it_spells(wish, tools), tools) for wish in found]
    if any(wish.kind == CONDITIONAL for wish in found):  # An article must not decide an action.
        found = [wish._replace(tool=wish.doubted or wish.tool, doubted="") for wish in found]
    found = _with_its_hand_over(_with_its_question(found, own_words, tools), own_words, tools)
    return _with_the_tools_named(found, message, tools)


def _with_no_stray_tool(wish: Wish, tools: list[Json]) -> Wish:
    """No record says what something would cost, and no action tells anybody anything."""
    is_supposed = WOULD_BE.search(wish.text) and any(map(tool_kinds.searches, tools))
    is_shown = wish.tool in wish_examples.tools_in(wish_examples.for_tools(tools))
    acts = wish.tool in tool_kinds.those_that(tool_kinds.acts, tools)
    is_a_question = wish.kind == QUESTION and wish.tool != NO_TOOL
    if (is_a_question and is_supposed and is_shown) or (acts and ASKS_TO_BE_TOLD.match(wish.text)):
        return Wish(wish.text, QUESTION)
    if is_a_question and is_unlike_its_examples(wish.text, wish.tool, tools):
        return Wish(wish.text, QUESTION, doubted=wish.tool)
    if acts and wish.kind == REQUEST and _is_for_something_else(wish, tools):
        return Wish(f"How do I {wish.text[0].lower()}{wish.text[1:].rstrip('.')}?", QUESTION)
    return wish


def _is_for_something_else(wish: Wish, tools: list[Json]) -> bool:
    """Asked to change what no tool changes, the model takes the nearest. A report fits anything."""
    is_a_report = wish.tool in tool_kinds.those_that(tool_kinds.reports, tools)
    if is_a_report or not tool_kinds.STARTS_WITH_AN_ACTION.match(wish.text):
        return False
    wanted = re.sub(r"\buser\w*", "", wish.text)  # Any tool's examples may mention a user.
    has_its_word = stems(wanted) & stems(wish.tool)
    return not has_its_word and is_unlike_its_examples(wanted, wish.tool, tools)


def is_unlike_its_examples(text: str, tool: str, tools: list[Json]) -> bool:
    """Whether some examples show this tool, and the text has none of their words."""
    lines = [line for _, each in wish_examples.for_tools(tools) for line in LINE.finditer(each)]
    shown = stems(" ".join(line["text"] for line in lines if line["tool"] == tool))
    return bool(shown) and not shown & asked_about(text)


def _as_asked(wish: Wish) -> Wish:
    """A question on a subject that the model doesn't know is not unclear, nor a request."""
    is_clear = wish.text.endswith("?") and not POINTS_ELSEWHERE.search(wish.text)
    if wish.kind == UNCLEAR and is_clear:
        return Wish(wish.text, QUESTION)
    if wish.kind == REQUEST and wish.tool == NO_TOOL and WANTS_TO_KNOW.search(wish.text):
        return Wish(wish.text, QUESTION)
    return wish


def _as_told(wish: Wish, message: str, tools: list[Json]) -> Wish:
    """Told that something doesn't work, the model asks why, though the sender asked nothing."""
    reports = tool_kinds.those_that(tool_kinds.reports, tools)
    asks_why = wish.kind == QUESTION and wish.tool == NO_TOOL and wish.text.startswith("Why")
    if asks_why and reports and not ENQUIRES.search(message):
        return Wish(message, PROBLEM, reports[0])
    return wish


def _as_a_lock_out(wish: Wish, message: str, tools: list[Json]) -> Wish:
    """The model doesn't see that someone whose account is locked can't sign in, and reports it."""
    is_locked_out = THEIR_STANDING.match(wish.text) and LOCKED.search(wish.text)
    wants_staff = A_HUMAN.search(message) or longer_words(message) & REPORTING
    meant = [tool["name"] for tool in tools if CANT_SIGN_IN.search(tool_kinds.summary(tool))]
    if wish.kind == PROBLEM and is_locked_out and meant and not wants_staff:
        return wish._replace(tool=meant[0])
    return wish


def _with_the_tool_it_spells(wish: Wish, tools: list[Json]) -> Wish:
    """The model writes "Renew her loan", and may then choose another tool than renew_loan."""
    words = re.findall(r"\w+", wish.text.lower())
    names = {t["name"]: tool_kinds.words_of_its_name(t) for t in tools if tool_kinds.acts(t)}
    spelt = [
        tool
        for tool, (verb, *rest) in names.items()
        if rest and words[:1] == [verb] and rest[-1] in words
    ]
    has_that_verb = names.get(wish.tool, [])[:1] == words[:1]
    if wish.kind in (REQUEST, CONDITIONAL) and len(spelt) == 1 and not has_that_verb:
        return wish._replace(tool=spelt[0])
    return wish


def _with_its_question(found: list[Wish], message: str, tools: list[Json]) -> list[Wish]:
    """The model takes "how do I change it?" for an order, with a report or its last tool for it."""
    way = ASKS_THE_WAY.search(message) or ASKS_TO_BE_TOLD.search(message)
    if not way or any(wish.kind == QUESTION for wish in found):
        return found
    asked, orders = way["asked"], [wish for wish in found if wish.kind == REQUEST]
    reports = {tool["name"]: tool for tool in tools if tool_kinds.for_the_gist(tool)}

    def as_meant(wish: Wish) -> Wish:
        if wish.tool in reports:
            purpose = tool_kinds.summary(reports[wish.tool])
            is_about_it = POINTS_ELSEWHERE.search(asked) or _likeness(wish, asked)
            if not is_about_it or longer_words(wish.text) & longer_words(purpose):
                return wish
        elif wish.tool != NO_TOOL:
            twins = [_likeness(w, asked) for w in orders if w.tool == wish.tool and w != wish]
            return Wish(asked, QUESTION) if twins and _likeness(wish, asked) > max(twins) else wish
        return Wish(f"{wish.text} {asked}", QUESTION)

    return [as_meant(wish) if wish in orders else wish for wish in found]


def _with_the_question_it_dropped(found: list[Wish], message: str) -> list[Wish]:
    """Told not to act, the model overlooks what else was asked."""
    asked = [each for each in SENTENCE_END.split(message) if PLAINLY_ASKS.fullmatch(each)]
    if [wish.kind for wish in found] != [WAIT] or not asked or len(asked_about(asked[0])) < 2:
        return found
    return [Wish(asked[0], QUESTION)]


def _with_its_hand_over(found: list[Wish], message: str, tools: list[Json]) -> list[Wish]:
    """It gives no tool to "can a human ring me?", and may overlook "please report it"."""
    reports = tool_kinds.those_that(tool_kinds.reports, tools)
    idle = [wish for wish in found if wish.tool == NO_TOOL and wish.kind in (QUESTION, REQUEST)]
    if not (reports and idle) or any(wish.tool in reports for wish in found):
        return found
    if meant := next((wish for wish in idle if WANTS_A_PERSON.fullmatch(wish.text)), None):
        return [Wish(w.text, REQUEST, reports[0]) if w == meant else w for w in found]
    issue = next(filter(PASS_IT_ON.search, SENTENCE_END.split(message)), "")
    if not issue or WITH_A_PROVISO.search(message):
        return found
    # The sender's own sentence replaces the model's line on it, but never a question of theirs.
    asks_too = "?" in message.replace(issue, "")
    missed = [w for w in idle if _likeness(w, issue) and not (asks_too and w.kind == QUESTION)]
    return [*(w for w in found if w not in missed), Wish(issue, REQUEST, reports[0])]


def _likeness(wish: Wish, text: str) -> int:
    return len(stems(wish.text) & stems(text))


def _with_the_tools_named(found: list[Wish], message: str, tools: list[Json]) -> list[Wish]:
    """It overlooks a tool that no example shows, even if a sentence spells out that tool's name."""
    shown = wish_examples.tools_in(wish_examples.for_tools(tools))
    sentences = re.split(r"(?<=[.!?])\s+", their_own_words(message))
    for tool in filter(tool_kinds.only_reads, tools):
        name = set(tool_kinds.words_of_its_name(tool)) - {"get"}
        naming = [each for each in sentences if name <= set(re.findall(r"\w+", each.lower()))]
        is_seen = tool["name"] in shown | {wish.tool for wish in found}
        if naming and not is_seen and not tool_kinds.searches(tool):
            about = longer_words(naming[0]) - {"what"}
            others = [w for w in found if w.tool != NO_TOOL or not about & longer_words(w.text)]
            found = [*others, Wish(naming[0], QUESTION, tool["name"])]
    return found
