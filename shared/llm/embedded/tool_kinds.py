"""What a tool's name and description suggest that it does. These are guesses, for English."""

import re
from collections.abc import Callable

from shared.llm.wire import Json

LOOKS_UP = re.compile(
    r"(?i)\s*((find|look|lookup|search|get|list|fetch|retrieve|read|show)(e?s)?|returns|the|an?"
    r"|how|what|when|where|whether|which|who)\b"
)
VERBS = (
    "add|buy|cancel|change|charge|close|create|delete|make|pay|place|refund|remove|reset|restart"
    "|run|send|set|transfer|update|write"
)
COULD_MEAN_AN_ACTION = re.compile(rf"(?i)\b(tool|function|books|{VERBS})(e?s)?\b")
ACTION_VERBS = (
    f"{VERBS}|book|reserve|open|raise|log|file|issue|e-?mail|hand|escalate|submit|reschedule"
)
STARTS_WITH_AN_ACTION = re.compile(rf"(?i)\s*({ACTION_VERBS})(e?s)?\b")
# The second group counts only before an object. In "order status", that word is not a verb.
ACTS_ON_SOMETHING = re.compile(
    r"(?i)\s*((accept|apply|approve|assign|disable|enable|enroll?|extend|invite|join|notify|publish"
    r"|register|reject|rename|renew|request(?! status)|sell|subscribe|unlock|upload)s?"
    r"|(archive|complete|end|lock|mark|move|order|play|post|save|schedule|share|sign|start|stop"
    r"|switch|turn)s? (an?|the|this|one|someone|up|on|off|for|to))\b"
)
PROSE = "(?i)query|question|issue|reason|summary|description|message|subject|title|text|body|note"


def only_reads(tool: Json) -> bool:
    """It is named or described as a look-up, with no word that could mean an action."""
    texts = _texts(tool)
    return any(map(LOOKS_UP.match, texts)) and not any(map(COULD_MEAN_AN_ACTION.search, texts))


def acts(tool: Json) -> bool:
    texts = _texts(tool)
    verbs = any(STARTS_WITH_AN_ACTION.match(t) or ACTS_ON_SOMETHING.match(t) for t in texts)
    return verbs and not any(map(LOOKS_UP.match, texts))


def searches(tool: Json) -> bool:
    """It takes nothing but a query, so it can be tried on any question."""
    return needs(tool) in (["query"], ["question"], ["q"]) and "search" in str(_texts(tool)).lower()


def reads_on(tool: Json) -> bool:
    """It gives the whole of a text that a search gives a part of."""
    return bool(re.fullmatch("read (article|document|page)", " ".join(words_of_its_name(tool))))


def doers(tools: list[Json]) -> list[Json]:
    """Those that do or fetch something, as against searching or reading about it."""
    return [tool for tool in tools if not (searches(tool) or reads_on(tool))]


def for_the_gist(tool: Json) -> str:
    """Its argument, if any, that only says what the user wants, in no particular form."""
    names = needs(tool) if searches(tool) else ["issue", "problem"]
    properties = (tool.get("parameters") or {}).get("properties", {})
    plain = [n for n in needs(tool) if properties.get(n, {}).keys() <= {"type", "title"}]
    return next(
        (n for n in plain if n in names and properties.get(n, {}).get("type") == "string"), ""
    )


def reports(tool: Json) -> bool:
    """It passes a problem to the staff, in the sender's name."""
    return bool(for_the_gist(tool)) and acts(tool)


def needs_only_a_user(tool: Json) -> bool:
    return set(needs(tool)) - {for_the_gist(tool)} == {"username"}


def names(tools: list[Json]) -> set[str]:
    return {tool["name"] for tool in tools}


def those_that(kind: Callable[[Json], object], tools: list[Json]) -> list[str]:
    """The names of the tools of one kind, such as those that act."""
    return [tool["name"] for tool in tools if kind(tool)]


def needs(tool: Json) -> list[str]:
    return list((tool.get("parameters") or {}).get("required") or [])


def summary(tool: Json) -> str:
    return " ".join((tool.get("description") or "").split())[:200]


def takes_prose(arguments: list[str]) -> bool:
    """Whether these arguments are for the model's own words, which nobody need have said."""
    return all(re.search(PROSE, name) for name in arguments)


def words_of_its_name(tool: Json) -> list[str]:
    return words_in(tool["name"])


def words_in(name: str) -> list[str]:
    return re.sub("[_.-]|(?<=[a-z])(?=[A-Z])", " ", name).lower().split() or [""]


def _texts(tool: Json) -> list[str]:
    return [" ".join(words_of_its_name(tool)), tool.get("description") or ""]
