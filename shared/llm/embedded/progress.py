"""How far a conversation has come. The adapter keeps no state, so the messages must say."""

import re
from typing import NamedTuple

from shared.llm.embedded.prompts import Turn
from shared.llm.wire import Json, parse, text_of

NO_NEWS = re.compile(r"(?is)\W*+(done|ok|success|null|none|queued\b.*)?\W*")
# Pydantic AI turns a reply down in the user's role, and that is no new request.
FEEDBACK = re.compile("Validation feedback:|Your previous response failed the application's")
FAILED = re.compile(
    r"(?i)\[\]$|\W*(\w*error|unknown|invalid)\b(?!\W+(null|none|false|0)\b|\W: ?\W\W[,}])"
    r"|[\w ]{0,40}\bnot found|no [\w ]{0,40}\b(such|found|match\w*|with th\w+)\b"
)
EARLIER_CHARACTERS = 300


class Done(NamedTuple):
    name: str
    values: Json
    result: str
    round: int  # Calls that were made together share it.

    @property
    def failed(self) -> bool:
        return bool(FAILED.match(self.result))


def is_a_refusal(result: str) -> bool:
    return result.startswith("Refused")


class Progress(NamedTuple):
    """The user's latest message, and the calls that have been made for it."""

    request: str
    start: int  # Its place among the messages.
    calls: list[Done]
    earlier: list[Turn]  # The exchange before it, which a "yes" would refer to.
    rejected: bool  # Whether the caller has turned down a reply to it.
    about_them: list[str]  # Later system messages, which hold such things as the user's record.

    @property
    def used(self) -> set[str]:
        return {done.name for done in self.calls}

    @property
    def last_round(self) -> list[Done]:
        return [done for done in self.calls if done.round == self.calls[-1].round]

    @property
    def news(self) -> list[str]:
        """The results that tell something."""
        return [done.result for done in self.calls if not NO_NEWS.fullmatch(done.result)]


def progress_in(messages: list[Json]) -> Progress:
    theirs = [n for n, message in enumerate(messages) if message["role"] == "user"]
    asked = max((n for n in theirs if not FEEDBACK.match(text_of(messages[n]))), default=0)
    results = {m.get("tool_call_id"): text_of(m) for m in messages[asked:] if m["role"] == "tool"}
    calls = [
        Done(
            call["function"]["name"],
            parse(call["function"]["arguments"]),
            results.get(call["id"], ""),
            number,
        )
        for number, message in enumerate(messages[asked:])
        for call in message.get("tool_calls") or []
    ]
    latest = {m["role"]: text_of(m)[-EARLIER_CHARACTERS:] for m in messages[:asked] if text_of(m)}
    earlier = [(role, latest[role]) for role in ("user", "assistant") if role in latest]
    rejected = max(theirs, default=0) > asked
    about_them = [text_of(message) for message in messages[1:] if message["role"] == "system"]
    return Progress(text_of(messages[asked]), asked, calls, earlier, rejected, about_them)
