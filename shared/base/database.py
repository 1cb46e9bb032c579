"""SQLite files that several processes share, each with a format version."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from shared.base.errors import LadderError

DAMAGED = "It is damaged. Restore it from a backup, or move it away to start afresh."
REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some disk space, and try again.",
    sqlite3.SQLITE_IOERR: "Check the disk and its free space, and try again.",
    sqlite3.SQLITE_READONLY: "Check that it is still there, and that you may write to its folder.",
    sqlite3.SQLITE_CANTOPEN: "Check that you may write to its folder, or set LADDER_HOME.",
    sqlite3.SQLITE_PERM: "Check that you may write to its folder, or set LADDER_HOME.",
    sqlite3.SQLITE_BUSY: "Another program holds it. Close that one, and try again.",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
}
# The databases whose transaction this code runs inside, even if it has moved to another thread.
_inside: ContextVar[tuple[Database, ...]] = ContextVar("inside", default=())


class StorageError(LadderError):
    """The disk or the file is at fault, and not the SQL."""


@contextmanager
def explaining(path: Path | None) -> Iterator[None]:
    """Give a fault of the file its remedy. A mistake in the SQL keeps its traceback."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        remedy = REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        if remedy is None:
            raise
        raise StorageError(f"Can't use {path or 'the database'}: {error}. {remedy}") from error


class Database:
    def __init__(
        self,
        path: Path | None,
        version: int,
        create: Callable[[], None],
        upgrades: Sequence[str] = (),
    ) -> None:
        """Open `path` (None is memory). The first of `upgrades` takes format 1 to 2, and so on."""
        self.path, self._lock = path, threading.RLock()
        with explaining(path):
            self.db = sqlite3.connect(
                path or ":memory:", timeout=60, isolation_level=None, check_same_thread=False
            )
        self.db.row_factory = sqlite3.Row
        if self._format() > version:
            raise LadderError(f"{path} was written by a newer agent-ladder. Upgrade to open it.")
        if self._format() < version:
            with self.transaction():
                found = self._format()  # Another process may have got there first.
                if found == 0:
                    create()
                else:
                    self.script(";".join(upgrades[found - 1 :]))
                self.rows(f"PRAGMA user_version = {version}")

    def __del__(self) -> None:
        if hasattr(self, "db"):
            self.db.close()

    def _format(self) -> int:
        return int(self.rows("PRAGMA user_version")[0][0])

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with nullcontext() if self in _inside.get() else self._lock:
            try:
                return self.db.execute(sql, values).fetchall()
            except UnicodeEncodeError:  # Half of a character pair, which UTF-8 can't hold.
                return self.rows(sql.encode(errors="replace").decode(), *map(_storable, values))
            except sqlite3.DatabaseError as error:
                with explaining(self.path):
                    if "no such table" in str(error) and self.path and self._format() == 0:
                        raise StorageError(f"{self.path} has been emptied. {DAMAGED}") from error
                    raise

    def script(self, sql: str) -> None:
        """Like `executescript`, which would end the transaction."""
        for statement in sql.split(";"):
            self.rows(statement)

    def erase_what_was_deleted(self) -> None:
        """Old copies of a row stay in the file's free space until the file is written anew."""
        self.rows("VACUUM")

    def insert(self, table: str, **values: Any) -> int:
        marks = ", ".join("?" * len(values))
        with nullcontext() if self in _inside.get() else self._lock:
            self.rows(
                f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", *values.values()
            )
            return int(self.rows("SELECT last_insert_rowid()")[0][0])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, one writer at a time across threads and processes. It may be nested."""
        nested = self in _inside.get()
        with nullcontext() if nested else self._lock:
            self.rows("SAVEPOINT inner" if nested else "BEGIN IMMEDIATE")
            token = _inside.set((*_inside.get(), self))
            try:
                yield
                self.rows("RELEASE inner" if nested else "COMMIT")
            except BaseException:
                if self.db.in_transaction:  # On a full disk, SQLite has already rolled it back.
                    self.script("ROLLBACK TO inner; RELEASE inner" if nested else "ROLLBACK")
                raise
            finally:
                _inside.reset(token)


def _storable(value: Any) -> Any:
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
