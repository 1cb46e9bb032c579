"""LangGraph's file of threads: keeping it small, listing and deleting. None needs the library."""

import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from shared.base import settings
from shared.base.database import Database
from shared.domain import User

# Each turn begins with an "input" checkpoint. One that outlives the others carries their count.
TURNS = """sum(coalesce(json_extract(CAST(metadata AS TEXT), '$.turns_so_far'),
                        json_extract(CAST(metadata AS TEXT), '$.source') = 'input'))"""


def thread_id(user: User, name: str) -> str:
    """The user is part of it, so that nobody can open another's thread."""
    return f"{user.username}/{name}".encode(errors="replace").decode()


class Checkpoints(Database):
    def __init__(self) -> None:
        """The format is LangGraph's, so the file is neither created nor numbered here."""
        super().__init__(self.file() if self.file().exists() else None, 0, lambda: None)
        self._in_use = bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = 'writes'"))

    @staticmethod
    def file() -> Path:
        return settings.home() / "langgraph.sqlite"

    def keep_latest(self, thread: str) -> None:
        """Every checkpoint holds all the messages so far, so the earlier ones only repeat it."""
        if not self._in_use:
            return
        with self.transaction():
            sql = f"SELECT max(checkpoint_id), {TURNS} FROM checkpoints WHERE thread_id = ?"
            [(latest, turns)] = self.rows(sql, thread)
            for table in ("checkpoints", "writes"):
                sql = f"DELETE FROM {table} WHERE thread_id = ? AND checkpoint_id < ?"
                self.rows(sql, thread, latest)
            counted = "CAST(json_set(CAST(metadata AS TEXT), '$.turns_so_far', ?) AS BLOB)"
            sql = f"UPDATE checkpoints SET metadata = {counted} WHERE thread_id = ?"
            self.rows(sql, turns, thread)

    def of(self, user: User) -> list[dict[str, Any]]:
        if not self._in_use:
            return []
        prefix = thread_id(user, "")
        sql = f"""SELECT substr(thread_id, length(?1) + 1), {TURNS}, max(checkpoint_id)
                  FROM checkpoints WHERE instr(thread_id, ?1) = 1 GROUP BY thread_id ORDER BY 3"""
        return [
            {"thread": name, "kind": "langgraph", "turns": turns, "last": _time_of(latest)}
            for name, turns, latest in self.rows(sql, prefix)
        ]

    def delete(self, name: str, user: User) -> bool:
        """Whether this user had such a thread."""
        if not self._in_use:
            return False
        thread = thread_id(user, name)
        with self.transaction():
            self.rows("DELETE FROM writes WHERE thread_id = ?", thread)
            deleted = self.rows("DELETE FROM checkpoints WHERE thread_id = ? RETURNING 1", thread)
        self.erase_what_was_deleted()
        return bool(deleted)


def _time_of(checkpoint_id: str) -> str:
    """The id is a version 6 UUID: it counts tenths of a microsecond since 15 October 1582."""
    number = uuid.UUID(checkpoint_id).int
    ticks = (number >> 80) << 12 | (number >> 64) & 0xFFF
    moment = datetime(1582, 10, 15, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
    return moment.isoformat(timespec="seconds")
