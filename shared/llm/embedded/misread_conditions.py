"""How the small model garbles "if this, do that", and what the sender's own words put right."""

import re

from shared.base.words import stems
from shared.llm.embedded import tool_kinds
from shared.llm.embedded.accounts import THEIR_STANDING
from shared.llm.embedded.quoting import SENTENCE_END
from shared.llm.embedded.wishes import (
    CONDITIONAL,
    NO_TOOL,
    QUESTION,
    REQUEST,
    WAIT,
    Wish,
    holds_back,
    meaning_of,
)
from shared.llm.wire import Json

IF_THEN = re.compile(r"(?i)\bif (?P<condition>[^,.!?]+?)(?:,(?: then)?| then) (?P<text>[^.!?]+)")
OTHERWISE = re.compile(rf"(?i)\botherwise,?(?: please)? (({tool_kinds.ACTION_VERBS})\b[^.!?]*)")
AT_A_LIMIT = re.compile(r"(?P<limit>\S*\d) or (?P<side>more|less)\b")
PAST_A_LIMIT = {
    "more": "over|above|(more|higher|greater|larger|bigger) than",
    "less": "under|below|(less|lower|fewer|smaller) than",
}
TELL_ME = re.compile(
    r"(?i)(tell (me|us)|let (me|us) know|confirm|send( me| us)? a( \S+)? confirmation)( so| it)?\W*"
)
DENIED = re.compile(r"(?i)\b(not|cannot|no|never|un\w+|\w+n't|(is|has|did|does)nt)\b")


def put_right(found: list[Wish], message: str, tools: list[Json]) -> list[Wish]:
    if len(busy := [wish for wish in found if wish.kind != WAIT] or found) == 1:
        meant = _with_the_condition_it_dropped(busy[0], message, tools)
        found = found if meant == busy[0] else [meant]
    found = [wish for wish in found if not _is_an_idle_branch(wish, found, tools)] or found
    return [_with_their_limit(_the_right_way_round(wish, message), message) for wish in found]


def _with_the_condition_it_dropped(wish: Wish, message: str, tools: list[Json]) -> Wish:
    """It takes "if I am locked out, reset it" for a plain order, or for news."""
    stated = IF_THEN.search(message)
    if wish.kind == CONDITIONAL or not stated:
        return wish
    before = SENTENCE_END.split(message[: stated.start()].strip())[-1]
    checked = wish.text if wish.kind == QUESTION else before
    condition = meaning_of(stated["condition"], checked.rstrip("?"))
    if not THEIR_STANDING.match(condition):
        return wish
    if wish.kind == REQUEST:
        return wish._replace(kind=CONDITIONAL, condition=condition)
    said = re.findall(r"\w+", stated["text"].lower())
    acting = filter(tool_kinds.acts, tools)
    meant = [tool for tool in acting if tool_kinds.words_of_its_name(tool)[0] in said]
    if len(meant) != 1 or "?" in message[stated.start() :] or holds_back(stated["text"], meant[0]):
        return wish
    return Wish(stated["text"], CONDITIONAL, meant[0]["name"], condition)


def _is_an_idle_branch(wish: Wish, found: list[Wish], tools: list[Json]) -> bool:
    """After a look-up, "if it is late, tell me" calls for nothing. Nor does "else all is well"."""
    acting = tool_kinds.those_that(tool_kinds.acts, tools)
    looks_up = any(w.kind in (QUESTION, REQUEST) and w.tool not in acting for w in found)
    has_a_busy_one = any(w.kind == CONDITIONAL and w.tool != NO_TOOL for w in found)
    is_told_anyway = looks_up and bool(TELL_ME.fullmatch(wish.text))
    is_the_other_branch = has_a_busy_one and wish.tool == NO_TOOL
    return wish.kind == CONDITIONAL and (is_told_anyway or is_the_other_branch)


def _with_their_limit(wish: Wish, message: str) -> Wish:
    """Restated, "over $40" may become "$40 or more"."""
    restated = AT_A_LIMIT.search(wish.condition)
    if not restated or restated[0] in message:
        return wish
    limit = rf"(?i)\b({PAST_A_LIMIT[restated['side']]}) {re.escape(restated['limit'])}(?![.,]?\d)"
    theirs = re.search(limit, message)
    if not theirs:
        return wish
    return wish._replace(condition=wish.condition.replace(restated[0], theirs[0]))


def _the_right_way_round(wish: Wish, message: str) -> Wish:
    """Of a message with two branches, it may put the action with the wrong one."""
    halves, otherwise = list(IF_THEN.finditer(message)), OTHERWISE.search(message)
    if halves and DENIED.search(wish.condition):  # "If so, act, and if not, don't."
        own = max(halves, key=lambda half: len(stems(half["text"]) & stems(wish.text)))
        has_the_action = len(stems(own["text"]) & stems(wish.text)) > 1
        says_the_same = stems(DENIED.sub("", wish.condition)) <= stems(own["condition"])
        if has_the_action and says_the_same and not DENIED.search(own[0]):
            return wish._replace(condition=own["condition"])
    if wish.kind != CONDITIONAL or DENIED.search(wish.condition):
        return wish
    if otherwise and otherwise[2].lower() not in wish.text.lower():  # "If so, fine. Otherwise act."
        return wish._replace(text=otherwise[1], condition=f"it is false that {wish.condition}")
    return wish
