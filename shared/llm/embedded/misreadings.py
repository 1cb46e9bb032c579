"""Some ways in which the small model misreads a message, which the message itself gives away."""

import re

from shared.base.words import asked_about, longer_words, stems
from shared.llm.embedded import tool_kinds, wish_examples
from shared.llm.embedded.accounts import THEIR_STANDING
from shared.llm.embedded.emails import their_own_words
from shared.llm.embedded.quoting import SENTENCE_END
from shared.llm.embedded.wishes import (
    CONDITIONAL,
    LINE,
    NO_TOOL,
    PROBLEM,
    QUESTION,
    REQUEST,
    UNCLEAR,
    Wish,
)
from shared.llm.wire import Json

POINTS_ELSEWHERE = re.compile(r"(?i)\b(it|that|this|these|those|they|them|one|what|wrong)\b")
IF_THEN = re.compile(r"(?i)\bif (?P<condition>[^,.!?]+?)(?:,(?: then)?| then) (?P<text>[^.!?]+)")
OTHERWISE = re.compile(rf"(?i)\botherwise,?(?: please)? (({tool_kinds.ACTION_VERBS})\b[^.!?]*)")
ASKS_THE_WAY = re.compile(
    r"(?i)(?:^|[.,!?\n]|\b(?:also|and)\b)\W*"
    r"((?:how|where|which|(?:can|could) we|when (?:will|do|does))\b[^.!?\n]*\?)"
)
WANTS_TO_KNOW = re.compile(r"(?i)^(tell me|explain|how|what|when|where|which)\b")
ASKS_TO_BE_TOLD = re.compile(
    r"(?i)(tell me (how|what|where|which|who)|remind me (how|where|which|who))\b"
)
TELL_ME = re.compile(r"(?i)(tell (me|us)|let (me|us) know)( so)?\W*")
WOULD_BE = re.compile(r"(?i)\b(would|adding|an (extra|additional)|one more)\b")
ENQUIRES = re.compile(r"(?i)\?|\b(why|how|what|wonder\w*|curious|explain|reason)\b")
SUPPOSES = re.compile(r"(?i)[^.!?]*\bif (I|we)\b[^.!?]*, (how|what|where|when|who)\b[^.!?]*\?\W*")


def put_right(found: list[Wish], message: str, tools: list[Json]) -> list[Wish]:
    own_words = their_own_words(message)
    if SUPPOSES.fullmatch(own_words) and len(found) == 1:
        # A record can't say what would happen, and an article may.
        tool = NO_TOOL if any(map(tool_kinds.searches, tools)) else found[0].tool
        is_asked = found[0].kind == QUESTION
        return [found[0]._replace(tool=tool) if is_asked else Wish(own_words, QUESTION)]
    if len(found) == 1:
        told = _as_told(found[0], own_words, tools)
        found = [_with_the_condition_it_dropped(told, own_words, tools)]
    found = [wish for wish in found if not _is_an_idle_branch(wish, found, tools)] or found
    found = [_the_right_way_round(_as_asked(wish), message) for wish in found]
    found = [_with_no_stray_tool(_with_the_tool_it_spells(wish, tools), tools) for wish in found]
    if any(wish.kind == CONDITIONAL for wish in found):  # An article must not decide an action.
        found = [wish._replace(tool=wish.doubted or wish.tool, doubted="") for wish in found]
    found = _with_its_question(_with_no_how_to_as_an_order(found, own_words), message, tools)
    return _with_the_tools_named(found, message, tools)


def _is_an_idle_branch(wish: Wish, found: list[Wish], tools: list[Json]) -> bool:
    """After a look-up, "if it is late, tell me" calls for nothing. Nor does "else all is well"."""
    acting = {tool["name"] for tool in tools if tool_kinds.acts(tool)}
    looks_up = any(w.kind in (QUESTION, REQUEST) and w.tool not in acting for w in found)
    has_a_busy_one = any(w.kind == CONDITIONAL and w.tool != NO_TOOL for w in found)
    is_told_anyway = looks_up and bool(TELL_ME.fullmatch(wish.text))
    is_the_other_branch = has_a_busy_one and wish.tool == NO_TOOL
    return wish.kind == CONDITIONAL and (is_told_anyway or is_the_other_branch)


def _with_no_stray_tool(wish: Wish, tools: list[Json]) -> Wish:
    """No record says what something would cost, and no action tells anybody anything."""
    is_supposed = WOULD_BE.search(wish.text) and any(map(tool_kinds.searches, tools))
    is_shown = wish.tool in wish_examples.tools_in(wish_examples.for_tools(tools))
    acts = any(tool["name"] == wish.tool and tool_kinds.acts(tool) for tool in tools)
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
    is_a_report = any(tool["name"] == wish.tool for tool in filter(tool_kinds.reports, tools))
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
    reports = list(filter(tool_kinds.reports, tools))
    asks_why = wish.kind == QUESTION and wish.tool == NO_TOOL and wish.text.startswith("Why")
    if asks_why and reports and not ENQUIRES.search(message):
        return Wish(message, PROBLEM, reports[0]["name"])
    return wish


def _with_the_condition_it_dropped(wish: Wish, message: str, tools: list[Json]) -> Wish:
    """It takes "if I am locked out, reset it" for a plain order, or for news."""
    stated = IF_THEN.search(message)
    if wish.kind == CONDITIONAL or not (stated and THEIR_STANDING.match(stated["condition"])):
        return wish
    if wish.kind == REQUEST:
        return wish._replace(kind=CONDITIONAL, condition=stated["condition"])
    said = re.findall(r"\w+", stated["text"].lower())
    acting = filter(tool_kinds.acts, tools)
    meant = [tool for tool in acting if tool_kinds.words_of_its_name(tool)[0] in said]
    if len(meant) != 1 or "?" in message:
        return wish
    return Wish(stated["text"], CONDITIONAL, meant[0]["name"], stated["condition"])


def _the_right_way_round(wish: Wish, message: str) -> Wish:
    """Given "if so, fine, and otherwise act", it puts the action with the first half."""
    otherwise = OTHERWISE.search(message)
    if wish.kind != CONDITIONAL or not otherwise or otherwise[2].lower() in wish.text.lower():
        return wish
    if re.search(r"not\b|n't|\bun", wish.condition):
        return wish  # It has turned the condition round itself.
    return wish._replace(text=otherwise[1], condition=f"it is false that {wish.condition}")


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


def _with_no_how_to_as_an_order(found: list[Wish], message: str) -> list[Wish]:
    """It takes "do this, and tell me how to do that" for two orders, and gives both one tool."""
    asked = ASKS_TO_BE_TOLD.search(message)
    if not (asked and found) or [(w.kind, w.tool) for w in found] != [(REQUEST, found[0].tool)] * 2:
        return found
    question = SENTENCE_END.split(message[asked.start() :])[0]
    first, second = (len(stems(wish.text) & stems(question)) for wish in found)
    if first == second:
        return found  # Neither is that question, so both are real orders.
    return [found[0] if first < second else found[1], Wish(question, QUESTION)]


def _with_its_question(found: list[Wish], message: str, tools: list[Json]) -> list[Wish]:
    """The model takes "where do I change it?" for a request to change it, and so for a report."""
    asked = ASKS_THE_WAY.search(their_own_words(message))
    if not asked or any(wish.kind == QUESTION for wish in found):
        return found
    reports = {tool["name"]: tool for tool in tools if tool_kinds.for_the_gist(tool)}

    def is_misread(wish: Wish) -> bool:
        if wish.kind != REQUEST or wish.tool not in reports:
            return wish.kind == REQUEST and wish.tool == NO_TOOL
        return not longer_words(wish.text) & longer_words(tool_kinds.summary(reports[wish.tool]))

    return [Wish(f"{w.text} {asked[1]}", QUESTION) if is_misread(w) else w for w in found]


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
