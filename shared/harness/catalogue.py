"""The stages by name, without importing any of them."""

import argparse
import shlex
from pathlib import Path
from typing import NamedTuple

from shared.base.errors import LadderError
from shared.base.settings import ROOT

JOHN = "I can't sign in to my account. My username is john."


class Script(NamedTuple):
    """What one user writes, in one request or in the turns of a thread."""

    user: str
    turns: list[str]
    thread: str = ""
    approvals: tuple[int, ...] = ()  # After so many turns, an administrator approves what waits.


class Stage(NamedTuple):
    id: int | str
    module: str
    title: str
    decider: str
    gives: str  # What `ladder eval` can score.

    @property
    def path(self) -> Path:
        return ROOT / "stages" / f"{self.module.replace('.', '/')}.py"

    @property
    def heading(self) -> str:
        return f"Stage {self.id}: {self.title}" if self in LADDER else f"Side trip: {self.title}"

    def examples(self) -> list[tuple[str, str]]:
        """The docstring's requests that stand alone, each with its user."""
        return [(script.turns[0], script.user) for script in self.scripts() if not script.thread]

    def scripts(self) -> list[Script]:
        """Every example in the file's docstring, conversations too. They all have recordings."""
        return scripts_in(self.path.read_text(encoding="utf-8").split('"""')[1])


def scripts_in(docstring: str) -> list[Script]:
    """Read the `uv run` lines. Those in a row with the same user and --thread are one script.

    The turns of a `ladder chat` follow it, each as `john> Hello`. A `ladder approve` comes after
    the turn above it.
    """
    scripts: list[Script] = []
    for line in docstring.replace("\\\n", " ").splitlines():
        command = line.partition("uv run ")[2]
        if command.startswith("ladder approve"):
            last = scripts.pop()
            scripts.append(last._replace(approvals=(*last.approvals, len(last.turns))))
        elif command.startswith("ladder chat"):
            options = _options(command.removeprefix("ladder chat"))
            _go_on(scripts, Script(options.user, [], options.thread or "chat"))
        elif ".py" in command:
            options = _options(command.partition(".py")[2])
            _go_on(scripts, Script(options.user, [options.request], options.thread))
        elif scripts and line.strip().startswith(f"{scripts[-1].user}> "):
            scripts[-1].turns.append(line.partition("> ")[2])
    return scripts


def _options(text: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("request", nargs="?", default=JOHN)
    parser.add_argument("--as", dest="user", default="john")
    parser.add_argument("--thread", default="")
    return parser.parse_known_args(shlex.split(text))[0]


def _go_on(scripts: list[Script], new: Script) -> None:
    last = scripts[-1] if scripts else None
    if last and new.thread and (last.user, last.thread) == (new.user, new.thread):
        last.turns.extend(new.turns)
    else:
        scripts.append(new)


AGENT = "retrieval action answer"
LADDER = [
    Stage(1, "s01_rules", "Rules", "keywords", "category"),
    Stage(2, "s02_llm_classify", "A model classifies", "model", "category"),
    Stage(3, "s03_tool_schemas", "Tool schemas", "model", ""),
    Stage(4, "s04_tool_execution", "Tool execution", "model, then rules", "action answer"),
    Stage(5, "s05_static_context", "Static context", "model", "answer"),
    Stage(6, "s06_vector_db", "A vector database", "distance", "retrieval"),
    Stage(7, "s07_semantic_retrieval", "Retrieval", "ranking", "retrieval"),
    Stage(8, "s08_rag", "RAG", "model", "retrieval answer"),
    Stage(9, "s09_rag_tools", "A workflow", "our sequence", f"category {AGENT}"),
    Stage(10, "s10_agent", "An agent", "agent, then rules", AGENT),
]
SIDE_TRIPS = [
    Stage("first", "extras.first_call", "A first call", "model", ""),
    Stage("loop", "extras.loop_by_hand", "The loop by hand", "agent, then rules", AGENT),
    Stage("evidence", "extras.evidence_controller", "The evidence controller", "code", AGENT),
    Stage("langgraph", "extras.langgraph_agent", "LangGraph", "agent, then rules", AGENT),
]
STAGES = LADDER + SIDE_TRIPS


def find(name: int | str) -> Stage:
    wanted = str(name).strip().lower()
    for stage in STAGES:
        if wanted in (str(stage.id), f"{stage.id:0>2}", stage.path.stem):
            return stage
    trips = ", ".join(str(stage.id) for stage in SIDE_TRIPS)
    raise LadderError(f"There is no stage '{name}'. Choose 1 to {len(LADDER)}, {trips}.")
