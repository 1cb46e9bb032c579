"""A knowledge base: a store, the keyword index derived from it, and the lock that guards both."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from shared.base import settings, trace
from shared.base.errors import LadderError
from shared.base.files import holding
from shared.domain import Passage
from shared.kb import chunks, sections, vector_files
from shared.kb.keywords import Keywords

BATCH = 960
STORE_NAMES = ("chroma", "pinecone")


class Store(Protocol):
    """Where passages and their vectors live. Scores are cosine similarities."""

    floor: float  # The similarity under which its embedding model's matches are noise.

    @property
    def address(self) -> str:
        """Empty when the store is on this disk, and so ours alone."""

    def add(self, passages: Sequence[Passage]) -> None: ...
    def delete(self, ids: Sequence[str]) -> None: ...
    def nearest(self, query: str, access: list[str], limit: int) -> list[Passage]: ...
    def everything(self) -> Iterable[Passage]: ...
    def is_empty(self) -> bool: ...
    def version(self) -> str: ...
    def set_version(self, version: str) -> None: ...
    def close(self) -> None: ...


def folder_of(kb: str) -> Path:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9_-]{0,58}[a-z0-9])?", kb):
        raise LadderError(f"'{kb}' can't name a knowledge base. Use letters, digits, - and _.")
    return settings.home() / "indexes" / kb


class Index:
    def __init__(self, kb: str, connect: Callable[[str], Store]) -> None:
        self.kb, self._connect = kb, connect
        self._lock = FileLock(folder_of(kb) / "lock")
        with self._locked():
            self.store = connect(kb)
            if not self.store.address:
                vector_files.check(folder_of(kb) / "chroma")
            self._version = self.store.version()
            self.keywords = Keywords(folder_of(kb), self.store.address)

    @contextmanager
    def current(self) -> Iterator[None]:
        """Hold the lock, having caught up with whatever other processes wrote."""
        outermost = not self._lock.is_locked
        with self._locked():
            if outermost:
                version = self.store.version()
                if version != self._version and not self.store.address:
                    self.store.close()  # Embedded Chroma's vectors are read once, on opening.
                    self.store = self._connect(self.kb)
                self._version = version
                if version != self.keywords.version():
                    self._copy()
            yield

    def _copy(self) -> None:
        trace.emit("waiting", "building the keyword index", quiet=True)
        with self.keywords.transaction():
            self.keywords.refill(self.store.everything())
            if self.outdated:
                from shared.kb import upgrade  # It loads the readers.

                upgrade.vet(self.keywords)
            self.keywords.set_version(self._version)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with holding(self._lock, f"using '{self.kb}'"):
                yield
        except LadderError, BrokenPipeError:
            raise
        except BaseException as error:
            # Chroma's errors have no common base class, and a panic in it is not an Exception.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            cause = settings.redact(" ".join(str(error).split()))[:200]
            raise LadderError(f"The store failed ({cause}). {self._remedy(error)}") from error

    def _remedy(self, error: BaseException) -> str:
        folder, said = folder_of(self.kb), str(error).lower()
        if settings.get("CHROMA_URL") and not getattr(error, "filename", None):
            return "Check CHROMA_URL, and that `chroma run` is running there."
        if re.search("is full|no space|quota|too large|disk i/o", said):
            return f"Free some space on the disk that holds {folder}, and run it again."
        if re.search("read-?only|permission|not permitted|unable to open", said):
            return f"Make {folder} writable, or set LADDER_HOME to a copy that is."
        damaged = folder / "chroma"
        return f"If the disk has space, {damaged} is damaged. Move it away, and ingest again."

    @property
    def outdated(self) -> bool:
        """Whether an earlier version of this program stored any of it."""
        return self.keywords.has_other_than(chunks.CURRENT)

    @property
    def unfinished(self) -> bool:
        """Whether an ingest was stopped, or is running on another machine."""
        return self._version.startswith("writing")

    def nearest(self, query: str, access: list[str], limit: int) -> list[Passage]:
        """The store ranks, and our copy says what may be shown: whole versions, and no drafts."""
        with self.current():
            for wanted in (limit, 10 * limit, 100 * limit):
                scores = {p.id: p.score for p in self.store.nearest(query, access, wanted)}
                if self.unfinished and not self.keywords.holds(list(scores)):
                    self._copy()  # Another machine's ingest has got further since we looked.
                shown = self.keywords.named(access, list(scores))
                if len(shown) >= limit or len(scores) < wanted:
                    break
            return best_first(p._replace(score=scores[p.id]) for p in shown)[:limit]

    def matching(self, query: str, access: list[str], limit: int) -> list[Passage]:
        with self.current():
            return self.keywords.search(query, access, limit)

    def passages(self, access: list[str], source: str | None = None) -> list[Passage]:
        """Every passage that may be read, or one article's, in order."""
        with self.current():
            return self.keywords.passages(access, source)

    def sections(self, hits: Sequence[Passage], budget: int) -> list[Passage]:
        """Each hit with the text round it, in about `budget` characters in all."""
        with self._locked():  # The search has only just caught up.
            return sections.widen(hits, self.keywords.around, budget)

    def products(self) -> list[str]:
        with self.current():
            return self.keywords.products()

    @contextmanager
    def writing(self, label: str, withdraw: Sequence[str]) -> Iterator[None]:
        """Delete `withdraw` at once, and allow `replace`. The version says if that finished."""
        with self.current():
            mark = os.urandom(8).hex()
            self.store.set_version(f"writing {label} {mark}")
            if withdraw:
                self.replace([], withdraw)
                # The new version makes other machines copy the store again.
                self.store.set_version(f"writing {label} {mark} withdrawn")
            yield
            alone = mark in self.store.version()  # Another machine may have written meanwhile.
            self.store.set_version(f"done {label} {mark}")
            self._version = self.store.version()
            if alone and mark in self._version:
                self.keywords.set_version(self._version)
            else:
                self._copy()

    def replace(self, add: Sequence[Passage], delete: Sequence[str]) -> None:
        """In that order, so that a document is never missing."""
        if add:
            self.store.add(add)
        for start in range(0, len(delete), BATCH):
            self.store.delete(delete[start : start + BATCH])
        self.keywords.update(add, delete)


def best_first(passages: Iterable[Passage]) -> list[Passage]:
    """Near ties go by id, so that every machine builds the same prompt."""
    return sorted(passages, key=lambda p: (-round(p.score, 4), p.source, p.id))


def connect_to(*stores: Callable[[str], Store]) -> Callable[[str], Store]:
    """Whichever of stage 6's stores LADDER_STORE names."""
    chosen = STORE_NAMES.index(settings.choice("LADDER_STORE", STORE_NAMES))
    if chosen >= len(stores):
        raise LadderError("Your copy of stage 6 has no PineconeStore. Copy stage 6 again.")
    return stores[chosen]
