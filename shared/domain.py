"""What goes into a stage, and what comes out."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from shared.desk import Desk

BUNDLED = "fernway"  # The knowledge base that is made from data/articles.


class User(NamedTuple):
    username: str
    staff: bool = False

    @property
    def access(self) -> list[str]:
        """What this user may read. It is an allow-list, so an unknown label shows to nobody."""
        return ["public", "staff"] if self.staff else ["public"]


class Category(NamedTuple):
    name: str
    description: str = ""
    examples: Sequence[str] = ()
    keywords: Sequence[str] = ()


@dataclass
class Ticket:
    """One request. Who is asking comes from the channel, never from the text or the model."""

    text: str
    user: User
    desk: Desk
    kb: str = BUNDLED
    categories: Sequence[Category] = ()  # The engineer's own, in place of the stages'.
    thread: str = ""
    history: list[Any] = field(default_factory=list)  # Earlier turns, in a conversation.
    passages: list[Passage] = field(default_factory=list)  # What an agent has looked up so far.
    run: str = field(default_factory=lambda: os.urandom(8).hex())  # Groups the audit log.


class Passage(NamedTuple):
    """A piece of an article, small enough to embed whole."""

    id: str
    source: str  # The article's id.
    title: str
    text: str
    heading: str = ""
    page: int = 0
    access: str = "public"
    status: str = "approved"
    product: str = ""
    generic_title: bool = False  # Many documents share the title, so it says nothing of this one.
    origin: str = ""  # The file that it came from.
    parts: int = 1  # How many passages the article has.
    score: float = 0.0  # Higher is closer.

    @property
    def label(self) -> str:
        page = f"page {self.page}" if self.page else ""
        return " > ".join(filter(None, [self.title, self.heading, page]))

    @property
    def content(self) -> str:
        """What gets embedded: a paragraph means more under its title and heading."""
        return f"{self.heading if self.generic_title else self.label}\n{self.text}"

    @property
    def metadata(self) -> dict[str, Any]:
        return {k: v for k, v in self._asdict().items() if k not in ("id", "text", "score")}


class Call(NamedTuple):
    """A tool call as the model wrote it. `arguments` is text, which may or may not be JSON."""

    name: str
    arguments: str


class Action(NamedTuple):
    """A line of the audit log."""

    tool: str
    arguments: dict[str, Any]
    status: str  # proposed, done, refused or pending_approval
    result: str


class Outcome(NamedTuple):
    reply: str = ""
    category: str | None = None
    sources: Sequence[Passage] = ()
    proposals: Sequence[Call] = ()
    messages: Sequence[Any] = ()  # What this turn adds to a conversation.
