"""A local copy of a store's passages, which knows the version of each document to show.

An ingest adds a document's new passages before it deletes the old ones, and may be stopped at any
point. So a store can hold two versions, or part of one. Readers get one whole version, or none.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from shared.base.database import Database
from shared.domain import Passage

FORMAT = 3  # It is derived, so a new format is a new file name and needs no migration.
FIELDS = [name for name in Passage._fields if name != "score"]
SCHEMA = f"""
CREATE TABLE state (version TEXT, passages INTEGER);
INSERT INTO state VALUES ('', 0);
CREATE TABLE passages (number INTEGER PRIMARY KEY, edition TEXT, {", ".join(FIELDS)}, UNIQUE (id));
CREATE INDEX by_source ON passages (source, id);
CREATE INDEX by_product ON passages (product);
CREATE TABLE editions (source PRIMARY KEY, edition TEXT) WITHOUT ROWID;
CREATE VIEW shown AS SELECT * FROM passages CROSS JOIN editions USING (source, edition);
CREATE VIRTUAL TABLE words USING fts5(label, text, tokenize = 'porter unicode61')
"""
COLUMNS = ", ".join(FIELDS)
AMONG = "IN (SELECT value FROM json_each(?))"


class Stored(NamedTuple):
    """One version of a document."""

    source: str
    origin: str
    ids: list[str]
    access: str  # This is the most open access that any of its passages has.
    whole: bool


class Mirror(Database):
    def __init__(self, folder: Path, address: str) -> None:
        store = hashlib.sha256(address.encode()).hexdigest()[:8]
        path = folder / f"keywords-{FORMAT}-{store}.sqlite"
        super().__init__(path, FORMAT, lambda: self.script(SCHEMA))

    def version(self) -> str:
        """The version of the store that this is a copy of."""
        return str(self.rows("SELECT version FROM state")[0][0])

    def set_version(self, version: str) -> None:
        self.rows(
            "UPDATE state SET version = ?, passages = (SELECT count() FROM passages)", version
        )

    def count(self) -> int:
        return int(self.rows("SELECT passages FROM state")[0][0])

    def refill(self, passages: Iterable[Passage]) -> None:
        self.script("DELETE FROM passages; DELETE FROM words; DELETE FROM editions")
        rest = iter(passages)
        while some := list(islice(rest, 2000)):
            self.update(some, [])

    def has_other_than(self, prefix: str) -> bool:
        sql = "SELECT 1 FROM passages WHERE id < ? OR id > ? LIMIT 1"
        return bool(self.rows(sql, prefix, f"{prefix}~"))

    def update(self, add: Sequence[Passage], delete: Sequence[str]) -> None:
        with self.transaction():
            sql = f"DELETE FROM passages WHERE id {AMONG} RETURNING number, source"
            gone = self.rows(sql, json.dumps([*delete, *(passage.id for passage in add)]))
            for number, _ in gone:
                self.rows("DELETE FROM words WHERE rowid = ?", number)
            for p in add:
                edition = p.id.rpartition("#")[0]
                row = self.insert("passages", id=p.id, edition=edition, text=p.text, **p.metadata)
                label, _, text = p.content.partition("\n")
                self.rows(
                    "INSERT INTO words (rowid, label, text) VALUES (?, ?, ?)", row, label, text
                )
            self._choose_editions({row["source"] for row in gone} | {p.source for p in add})

    def _choose_editions(self, sources: set[str]) -> None:
        """Of two whole versions, the more restricted. Any machine makes the same choice."""
        names = json.dumps(list(sources))
        self.rows(f"DELETE FROM editions WHERE source {AMONG}", names)
        self.rows(
            f"""INSERT OR IGNORE INTO editions SELECT source, edition FROM passages
                WHERE source {AMONG} GROUP BY source, edition HAVING count() = parts
                ORDER BY access = 'public', edition DESC""",
            names,
        )

    def documents(self) -> Iterator[Stored]:
        sql = """SELECT source, origin, group_concat(id, ' '), min(access), count() = parts
                 FROM passages GROUP BY edition"""
        for source, origin, ids, access, whole in self.rows(sql):
            yield Stored(source, origin, ids.split(), access, whole)

    def holds(self, ids: Sequence[str]) -> bool:
        return len(self.rows(f"SELECT 1 FROM passages WHERE id {AMONG}", json.dumps(ids))) == len(
            ids
        )

    def passages(self, access: list[str], source: str | None) -> list[Passage]:
        return self._select(access, "? IS NULL" if source is None else "source = ?", source)

    def named(self, access: list[str], ids: Sequence[str]) -> list[Passage]:
        return self._select(access, f"id {AMONG}", json.dumps(ids))

    def around(self, passage: Passage, reach: int) -> list[Passage]:
        """A passage, with those before and after it in its document."""
        edition, _, number = passage.id.rpartition("#")
        ends = (f"{edition}#{max(0, int(number) + step):06}" for step in (-reach, reach))
        return self._select([passage.access], "id BETWEEN ? AND ?", *ends)

    def products(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT DISTINCT product FROM passages") if name]

    def _select(self, access: list[str], which: str, *values: object) -> list[Passage]:
        sql = f"SELECT {COLUMNS} FROM shown WHERE {which} AND access {AMONG} ORDER BY source, id"
        return [Passage(**row) for row in self.rows(sql, *values, json.dumps(access))]
