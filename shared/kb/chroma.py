"""What stage 6's store needs but doesn't teach: a safe import, a server, and housekeeping."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial, partialmethod
from types import SimpleNamespace
from typing import Any, cast

import httpx
from pydantic_settings import BaseSettings

from shared.base import addresses, settings
from shared.domain import Passage
from shared.kb.chunks import PREFIX
from shared.kb.index import folder_of

TIMEOUT_SECONDS = 30
PAGE = 2000


@contextmanager
def _swapped(owner: object, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


# Chroma takes settings from the environment and from ./.env, starting as it is imported. It fails
# on a file that is not UTF-8, and obeys one that was written for another program.
_UNREAD = partialmethod(BaseSettings.__init__, _env_file=None, _env_prefix="ladder_unused_")
with _swapped(BaseSettings, "__init__", _UNREAD):
    import chromadb as chromadb
cast(Any, chromadb.config.Settings.model_config).update(env_file=None, env_prefix="ladder_unused_")


def server_url() -> str:
    """CHROMA_URL in full, or nothing. A bare host has Chroma's usual port."""
    written = settings.get("CHROMA_URL")
    if not written:
        return ""
    url = addresses.parse("CHROMA_URL", written, "http://localhost:8000")
    bare = "://" not in written and ":" not in written.rpartition("]")[2]
    return str(url.copy_with(port=8000) if bare else url).rstrip("/")


def server(options: chromadb.config.Settings) -> Any:
    """`chromadb.HttpClient` for CHROMA_URL, if that is set, but one that can't wait for ever."""
    if not (url := server_url()):
        return None
    from chromadb.api import fastapi

    # It makes its HTTP client and uses it in one step, and has no option for any of this.
    with _swapped(fastapi, "httpx", SimpleNamespace(Client=partial(_http_client, url))):
        return chromadb.HttpClient(url, settings=options)


def _http_client(url: str, **options: Any) -> httpx.Client:
    direct = httpx.HTTPTransport() if addresses.is_loopback(httpx.URL(url)) else None
    options.update(timeout=TIMEOUT_SECONDS, transport=direct)  # Given one, it uses no proxy.
    return httpx.Client(**options)


class Housekeeping(ABC):
    """All of a Chroma store but the three calls that stage 6 shows."""

    floor = 0.25  # With our embedder, anything less alike than this is noise.
    collection: Any

    def __init__(self, kb: str) -> None:
        private = chromadb.config.Settings(anonymized_telemetry=False)
        folder = folder_of(kb) / "chroma"
        self.client: Any = server(private) or chromadb.PersistentClient(folder, private)
        self.open(f"ladder-{kb}")

    @abstractmethod
    def open(self, name: str) -> None: ...
    @abstractmethod
    def query(self, text: str, limit: int, where: Any = None) -> Any: ...

    def nearest(self, query: str, access: list[str], limit: int) -> list[Passage]:
        # A filter is always right, but Chroma reads every record that it lets through. So first
        # ask for a few too many without it, and see whether enough of those may be read.
        for wanted in (2 * limit, 20 * limit):
            allowed = [p for p in _passages(self.query(query, wanted)) if p.access in access]
            if len(allowed) >= limit:
                return allowed[:limit]
        return _passages(self.query(query, limit, where={"access": {"$in": access}}))

    @property
    def address(self) -> str:
        return server_url()

    def delete(self, ids: Sequence[str]) -> None:
        self.collection.delete(ids=list(ids))

    def everything(self) -> Iterator[Passage]:
        for start in range(0, self.collection.count(), PAGE):
            page = self.collection.get(offset=start, limit=PAGE)
            rows = zip(page["ids"], page["documents"], page["metadatas"], strict=True)
            for id, text, metadata in rows:
                if id.startswith(PREFIX):
                    yield Passage(id=id, text=text, **metadata)

    def is_empty(self) -> bool:
        return not self.collection.count()

    def version(self) -> str:
        latest = self.client.get_collection(self.collection.name, embedding_function=None)
        mark = (latest.metadata or {}).get("version")
        # Counting reads every record, and on this disk nothing changes without a new mark.
        return f"{mark} {latest.count()}" if self.address else str(mark)

    def set_version(self, version: str) -> None:
        self.collection.modify(metadata={"version": version})

    def close(self) -> None:
        self.client.close()


def _passages(found: Any) -> list[Passage]:
    columns = (found[name][0] for name in ("ids", "documents", "metadatas", "distances"))
    return [
        Passage(id=id, text=text, score=1 - distance, **metadata)
        for id, text, metadata, distance in zip(*columns, strict=True)
        if id.startswith(PREFIX)  # Others may keep records in a server's collection too.
    ]
