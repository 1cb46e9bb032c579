"""Two ways in which the small model misreads a message, which the message itself gives away."""

import re

from shared.base.words import longer_words
from shared.llm.embedded import tool_kinds, wish_examples
from shared.llm.embedded.wishes import NO_TOOL, QUESTION, REQUEST, Wish, their_own_words
from shared.llm.wire import Json

ASKS_THE_WAY = re.compile(r"(?i)(?:^|[.,!?\n]|\b(?:also|and)\b)\W*((?:how|where|which)[^.!?\n]*\?)")


def with_its_question(found: list[Wish], message: str, tools: list[Json]) -> list[Wish]:
    """The model takes "where do I change it?" for a request to change it, and so for a report."""
    asked = ASKS_THE_WAY.search(their_own_words(message))
    if not asked or any(wish.kind == QUESTION for wish in found):
        return found
    reports = {tool["name"]: tool for tool in tools if tool_kinds.for_the_gist(tool)}

    def is_misread(wish: Wish) -> bool:
        if wish.kind != REQUEST or wish.tool not in reports:
            return False
        return not longer_words(wish.text) & longer_words(tool_kinds.summary(reports[wish.tool]))

    return [Wish(f"{w.text} {asked[1]}", QUESTION) if is_misread(w) else w for w in found]


def with_the_tools_named(found: list[Wish], message: str, tools: list[Json]) -> list[Wish]:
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
