"""What happens during a run, as events. The terminal and the page draw the same ones."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol


class Event(NamedTuple):
    """One step. `notice` must reach the user even with --json; `waiting` lasts till the next."""

    kind: str
    text: str
    details: Sequence[str]
    data: dict[str, Any]


Watcher = Callable[[Event], None]
_watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())
_stops: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("stops", default=())


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)


class Abandoned(BaseException):
    """Nobody is waiting for this work any more. Like Ctrl-C, it is not an error to handle."""


@contextmanager
def until(unwanted: Callable[[], bool]) -> Iterator[None]:
    """Stop the work in this block at its first event after it becomes `unwanted`."""
    token = _stops.set((*_stops.get(), unwanted))
    try:
        yield
    finally:
        _stops.reset(token)


@contextmanager
def only(*kinds: str) -> Iterator[None]:
    """Keep other events from those who are watching now. A batch job is too long to narrate."""
    outer = _watchers.get()

    def filtered(event: Event) -> None:
        for watcher in outer if event.kind in kinds else ():
            watcher(event._replace(data={"quiet": True, **event.data}))

    token = _watchers.set((filtered,))
    try:
        yield
    finally:
        _watchers.reset(token)


def emit(kind: str, text: str, details: Sequence[str] = (), **data: Any) -> None:
    if any(unwanted() for unwanted in _stops.get()):
        raise Abandoned
    for watcher in _watchers.get():
        watcher(Event(kind, text, details, data))


class Hit(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def score(self) -> float: ...


def found[AnyHit: Hit](query: str, passages: list[AnyHit], distances: bool = False) -> list[AnyHit]:
    """Show the result of a search, and hand it back."""
    lines = [_rated(passage, distances) for passage in passages]
    ids = [p.id for p in passages]
    whole = [{"source": p.source, "label": p.label, "text": p.text} for p in passages]
    emit("search", query, lines or ["nothing is relevant enough"], passages=ids, found=whole)
    return passages


def _rated[AnyHit: Hit](passage: AnyHit, as_a_distance: bool) -> str:
    if as_a_distance:
        return f"distance {1 - passage.score:.2f}  {passage.label}"
    # A passage that was fetched by its id has no score.
    return f"score {passage.score:.2f}  {passage.label}" if passage.score else passage.label


def progress(task: str, done: int, total: int, step: int = 1) -> None:
    """Report a long job. A log, unlike a terminal, gets a line only for each tenth of it."""
    quiet = done * 10 // total == (done - step) * 10 // total
    text = f"{task}: {done:,} of {total:,}"
    emit("waiting", text, quiet=quiet, progress=True, share=done / total)
