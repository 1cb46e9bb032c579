"""Conversations on disk, a whole turn at a time. Business records live in the desk, not here."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from shared.base import settings
from shared.base.database import Database
from shared.base.errors import LadderError
from shared.domain import User

FORMAT = 1
SCHEMA = """
CREATE TABLE threads (name TEXT PRIMARY KEY, id TEXT, username TEXT);
CREATE TABLE turns (id INTEGER PRIMARY KEY, thread TEXT, at TEXT, request TEXT, reply TEXT,
                    messages TEXT);
CREATE INDEX turns_by_thread ON turns (thread)
"""


class Threads(Database):
    def __init__(self, path: Path | None) -> None:
        """With no path, the threads last as long as this object."""
        super().__init__(path, FORMAT, lambda: self.script(SCHEMA))

    @classmethod
    def on_disk(cls) -> Threads:
        return cls(settings.home() / "chats.sqlite")

    def open(self, name: str, user: User) -> str:
        """The thread's id. A new name starts a thread, which then belongs to this user."""
        new = name, os.urandom(8).hex(), user.username
        self.rows("INSERT OR IGNORE INTO threads VALUES (?, ?, ?)", *new)
        [(thread, owner)] = self.rows("SELECT id, username FROM threads WHERE name = ?", name)
        if owner != user.username:
            raise LadderError(f"The thread '{name}' is another user's. Choose another name.")
        return str(thread)

    def add(self, thread: str, request: str, reply: str, messages: str) -> None:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        self.insert("turns", thread=thread, at=at, request=request, reply=reply, messages=messages)

    def latest(self, thread: str, limit: int) -> list[dict[str, Any]]:
        """The last turns, newest first."""
        sql = "SELECT * FROM turns WHERE thread = ? ORDER BY id DESC LIMIT ?"
        return [dict(row) for row in self.rows(sql, thread, limit)]

    def said(self, thread: str) -> list[tuple[str, str]]:
        """Every request and its reply, oldest first."""
        sql = "SELECT request, reply FROM turns WHERE thread = ? ORDER BY id"
        return [(request, reply) for request, reply in self.rows(sql, thread)]

    def of(self, user: User) -> list[dict[str, Any]]:
        sql = """SELECT name AS thread, 'chat' AS kind, count() AS turns, max(at) AS last
                 FROM threads JOIN turns ON turns.thread = threads.id
                 WHERE username = ? GROUP BY name ORDER BY last"""
        return [dict(row) for row in self.rows(sql, user.username)]

    def delete(self, name: str, user: User) -> bool:
        """Whether this user had such a thread."""
        with self.transaction():
            sql = "DELETE FROM threads WHERE name = ? AND username = ? RETURNING id"
            deleted = self.rows(sql, name, user.username)
            for (thread,) in deleted:
                self.rows("DELETE FROM turns WHERE thread = ?", thread)
        self.erase_what_was_deleted()
        return bool(deleted)
