"""What the page knows before anything has run. The server sends it, and an export saves it."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pygments.lexers import get_lexer_by_name
from pygments.token import STANDARD_TYPES

from ladder.present import lines
from ladder.present.jobs import Json
from shared.base import settings
from shared.harness import catalogue
from shared.harness.catalogue import JOHN, Stage
from shared.helpdesk.records import Desk
from shared.llm import models

FILES = {path.name: path for path in (Path(__file__).parent / "site").iterdir()}


def course(live: bool) -> Json:
    """The stages and their source, the users, and the choices of who answers."""
    who = models.current() if live else models.Answerer(None)
    stages = catalogue.STAGES if live else catalogue.LADDER
    return {
        "live": live,
        "request": JOHN,
        "users": Desk().usernames(),
        "modes": _modes() if live else {"recorded": "Recorded"},
        "askable": _askable() if live else [],
        "mode": "recorded" if who.live is None else "auto" if who.replay else who.live,
        "sources": {lines.file_of(stage): _highlighted(stage) for stage in stages},
        "stages": [
            {
                "id": str(stage.id),
                "title": stage.title,
                "file": lines.file_of(stage),
                "examples": stage.examples(),
            }
            for stage in stages
        ],
    }


def _askable() -> list[str]:
    """The live models that the settings are enough for."""
    needs = {"groq": "GROQ_API_KEY", "server": "LADDER_SERVER_URL"}
    return [mode for mode, setting in needs.items() if settings.get(setting)] + ["embedded"]


def _modes() -> dict[str, str]:
    askable = _askable()
    modes = {"auto": "Recorded, else live"} if askable == ["embedded"] else {}
    modes |= {"recorded": "Recorded", "embedded": "Embedded"}
    modes["groq"] = "Groq" if "groq" in askable else "Groq (needs a key)"
    return modes | ({"server": "Your server"} if "server" in askable else {})


@cache
def _highlighted(stage: Stage) -> list[list[tuple[str, str]]]:
    """Each line as (style, text) pairs, so that the page never has to parse markup."""
    found: list[list[tuple[str, str]]] = [[]]
    for kind, text in get_lexer_by_name("python", stripnl=False).get_tokens(lines.source_of(stage)):
        for number, part in enumerate(text.split("\n")):
            if number:
                found.append([])
            if part:
                found[-1].append((STANDARD_TYPES.get(kind, ""), part))
    return found[:-1]


def encoded(value: Any) -> str:
    """All that reaches the page comes through here, so that no key does."""
    return settings.redact(json.dumps(value, default=str))


def script(content: Json) -> str:
    """The content as a script, because a page opened from disk may not fetch."""
    return f"const COURSE = {encoded(content)};\n"
