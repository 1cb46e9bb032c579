"""Which lines of the stage files caused a step. It is read from the running code."""

import ast
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

from shared.base import settings, trace
from shared.domain import Outcome
from shared.harness import catalogue
from shared.harness.catalogue import Stage

STAGE_AT = {str(stage.path): stage for stage in catalogue.STAGES}


class Place(NamedTuple):
    file: str
    first: int
    last: int


def file_of(stage: Stage) -> str:
    return stage.path.relative_to(settings.ROOT).as_posix()


@cache
def source_of(stage: Stage) -> str:
    """Read once, like the module, so that an edit can't put the page out of step with the code."""
    return stage.path.read_text(encoding="utf-8")


class Follower:
    """Follows one run of a stage, from the thread that runs it.

    A step's first place is the statement that caused it. The others are this stage's calls that
    led there, the definitions that the statement uses, and what this stage's functions have
    returned since the step before.
    """

    def __init__(self, stage: Stage, handle: Callable[..., Any]) -> None:
        self._stage, self._handle = stage, inspect.unwrap(handle)
        self._thread = threading.get_ident()
        self._returns: list[tuple[Any, list[Place]]] = []
        self._last_tool: list[Place] = []
        self._lately: list[Place] = []

    @contextmanager
    def following(self) -> Iterator[None]:
        """Note what each stage function returns. A run's last steps come after it has ended."""

        def on_call(frame: FrameType, event: str, value: Any) -> Any:
            code = frame.f_code  # A comprehension has a frame too, with a name like <genexpr>.
            return on_event if code.co_filename in STAGE_AT and code.co_name[0] != "<" else None

        def on_event(frame: FrameType, event: str, value: Any) -> Any:
            if event == "return" and value is not None:
                places = self._explain(_stage_frames(frame))
                self._returns.append((value, places))
                if STAGE_AT[frame.f_code.co_filename] == self._stage:
                    self._lately.append(places[0])
            return on_event

        earlier = sys.gettrace()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def places(self, event: trace.Event) -> list[Place]:
        return list(dict.fromkeys(self._causes(event)))

    def _causes(self, event: trace.Event) -> list[Place]:
        # An agent calls the model from another thread, while ours waits in the stage's code.
        ours = sys._current_frames().get(self._thread)
        if frames := _stage_frames(inspect.currentframe()) or _stage_frames(ours):
            places, self._lately = self._explain(frames) + self._lately, []
            if event.kind == "tool":
                self._last_tool = places
            return places
        if event.kind == "request":
            return self._entrance()
        if event.kind == "audit":
            return self._last_tool
        if event.kind == "category":
            return next((places for value, places in self._returns if value is event.text), [])
        return next((places for value, places in self._returns if isinstance(value, Outcome)), [])

    def _entrance(self) -> list[Place]:
        code = self._handle.__code__
        if not (stage := STAGE_AT.get(code.co_filename)):
            return []
        function = next(n for n in _tree(stage).body if _last_line(n) >= code.co_firstlineno)
        return [_place(stage, function), *_definitions(function, self._handle.__globals__)]

    def _explain(self, frames: list[FrameType]) -> list[Place]:
        (stage, cause), *callers = (_statement(f.f_code.co_filename, f.f_lineno) for f in frames)
        ours = [node for at, node in reversed(callers) if at == self._stage != stage]
        return [
            _place(stage, cause),
            *(_place(self._stage, node) for node in ours),
            *_definitions(cause, frames[0].f_globals | dict(frames[0].f_locals)),
        ]


def _stage_frames(frame: FrameType | None) -> list[FrameType]:
    """The part of a stack that is in the stage files, innermost first."""
    frames = []
    while frame:
        if frame.f_code.co_filename in STAGE_AT:
            frames.append(frame)
        frame = frame.f_back
    return frames


@cache
def _tree(stage: Stage) -> ast.Module:
    return ast.parse(source_of(stage))


def _last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def _place(stage: Stage, node: ast.stmt) -> Place:
    return Place(file_of(stage), node.lineno, _last_line(node))


@cache
def _statement(file: str, line: int) -> tuple[Stage, ast.stmt]:
    """The whole statement that a line is in. One that an `if` guards alone comes with it."""
    stage = STAGE_AT[file]
    statements = [node for node in ast.walk(_tree(stage)) if isinstance(node, ast.stmt)]
    around = [node for node in statements if node.lineno <= line <= _last_line(node)]
    *outer, innermost = around or statements[:1]
    if outer and isinstance(outer[-1], ast.If) and outer[-1].body == [innermost]:
        return stage, outer[-1]
    return stage, innermost


def _definitions(node: ast.stmt, scope: Mapping[str, Any], deeper: bool = True) -> list[Place]:
    """Where the stage files define the objects that a statement names, the latest stage first.

    They are matched by identity, so a parameter called `schemas` leads to SCHEMAS. Going
    `deeper` adds what those definitions name in turn, such as an agent's instructions.
    """
    named = [scope.get(name.id) for name in ast.walk(node) if isinstance(name, ast.Name)]
    # Python shares small numbers and None, so their identity says nothing.
    used = [value for value in named if not isinstance(value, int | float | None)]
    places, behind = [], []
    for stage in reversed(catalogue.STAGES):
        if module := sys.modules.get(f"stages.{stage.module}"):
            for name, definition in _assignments(stage):
                if any(vars(module).get(name) is value for value in used):
                    places.append(_place(stage, definition))
                    behind += _definitions(definition, vars(module), False) if deeper else []
    return places + behind


def _assignments(stage: Stage) -> Iterator[tuple[str, ast.stmt]]:
    for node in _tree(stage).body:
        match node:
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                yield name, node
