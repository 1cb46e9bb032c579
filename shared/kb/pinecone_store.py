"""All of a Pinecone store but the three calls that stage 6 shows. It uses the Records API."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import pinecone

from shared.base import settings, trace
from shared.base.errors import LadderError
from shared.domain import Passage
from shared.kb.chunks import PREFIX

INDEX = "user-support"
# Each model spreads its similarities differently: e5 calls almost anything 0.7 alike.
FLOORS = {"llama-text-embed-v2": 0.20, "multilingual-e5-large": 0.80}
VERSION = "ladder-version"  # The id of a record that no search may return.
WRITTEN = "ladder_text"  # The field for the text as written. What is embedded has no links.
UPSERT_BATCH = 96
WAIT_SECONDS = 120
POLL_SECONDS = 0.5
LIMIT_SECONDS = 15


@contextmanager
def explaining() -> Iterator[None]:
    try:
        yield
    except pinecone.PineconeError as error:
        remedies: dict[type, str] = {
            pinecone.UnauthorizedError: "Check PINECONE_API_KEY",
            pinecone.RateLimitError: "Wait a minute and run it again",
            pinecone.PineconeTimeoutError: "A new index may need longer, so try again",
        }
        remedy = remedies.get(type(error), "Check your network and the Pinecone console")
        if _is_monthly(error):
            remedy = "The month's allowance is spent, so upgrade the plan"
        cause = settings.redact(str(error))[:200]
        raise LadderError(f"Pinecone failed: {cause}. {remedy}, or unset LADDER_STORE.") from error


class Housekeeping(ABC):
    @explaining()
    def __init__(self, kb: str) -> None:
        key = settings.key("PINECONE_API_KEY", "https://app.pinecone.io")
        self.client = pinecone.Pinecone(key)
        described = self._ready_index()
        if described.embed is None:
            raise LadderError(
                f"The Pinecone index '{INDEX}' was made for the Documents API or plain vectors, "
                "and this course uses the Records API. Use a key for another project, or delete "
                "that index and it will be created again."
            )
        if described.embed.model not in FLOORS or described.embed.metric not in (None, "cosine"):
            known = " or ".join(FLOORS)
            raise LadderError(f"The Pinecone index '{INDEX}' must use {known}, with cosine.")
        self.field = (described.embed.field_map or {})["text"]  # The one that gets embedded.
        self.floor = FLOORS[described.embed.model]
        self.address = str(described.host)
        self.index: Any = self.client.index(host=self.address)
        self.namespace = f"ladder-{kb}"

    @abstractmethod
    def create(self, name: str) -> None: ...
    @abstractmethod
    def upsert(self, records: list[dict[str, Any]]) -> None: ...
    @abstractmethod
    def query(self, text: str, limit: int, where: Any = None) -> Any: ...

    @explaining()
    def add(self, passages: Sequence[Passage]) -> None:
        records = [
            {"_id": p.id, **p.metadata, WRITTEN: p.text, self.field: p.content.strip() or p.title}
            for p in passages
        ]
        for start in range(0, len(records), UPSERT_BATCH):
            self._upsert_patiently(records[start : start + UPSERT_BATCH])

    @explaining()
    def nearest(self, query: str, access: list[str], limit: int) -> list[Passage]:
        found = self.query(query, limit, where={"access": {"$in": access}})
        hits = [hit for hit in found.result.hits if hit.id.startswith(PREFIX)]
        return [self._passage(hit.id, hit.fields, hit.score) for hit in hits]

    @explaining()
    def delete(self, ids: Sequence[str]) -> None:
        self.index.delete(ids=list(ids), namespace=self.namespace)

    def everything(self) -> Iterator[Passage]:
        with explaining():
            for page in self.index.list(prefix=PREFIX, namespace=self.namespace):
                for name, fields in self._fetch([item.id for item in page.vectors]).items():
                    yield self._passage(name, fields)

    @explaining()
    def is_empty(self) -> bool:
        return not self.index.describe_index_stats().total_vector_count

    @explaining()
    def version(self) -> str:
        return str(self._fetch([VERSION]).get(VERSION, {}).get(self.field, ""))

    @explaining()
    def set_version(self, version: str) -> None:
        """Writes become visible late, but in order: once this one shows, all before it do."""
        record = {"_id": VERSION, self.field: version}
        before, deadline = None, 0.0
        while (seen := self.version()) != version:
            if seen != before:  # The first time round, or another writer has just replaced ours.
                self._upsert_patiently([record])
                deadline = deadline or time.monotonic() + WAIT_SECONDS
                trace.emit("waiting", "waiting for Pinecone to show the new records")
            before = seen
            if time.monotonic() > deadline:
                raise LadderError(
                    "Pinecone has not shown our writes yet. Run `ladder ingest` again."
                )
            time.sleep(POLL_SECONDS)

    def close(self) -> None:
        self.index.close()

    def _ready_index(self) -> pinecone.IndexModel:
        if not self.client.indexes.exists(INDEX):
            trace.emit("notice", f"Creating the Pinecone index '{INDEX}'.")
            with suppress(pinecone.ConflictError):  # A classmate got there first.
                self.create(INDEX)
        deadline = time.monotonic() + WAIT_SECONDS
        while not (described := self.client.indexes.describe(INDEX)).status.ready:
            trace.emit("waiting", "waiting for the Pinecone index to be ready", quiet=True)
            if time.monotonic() > deadline:
                raise LadderError(f"The Pinecone index '{INDEX}' is not ready yet. Try again soon.")
            time.sleep(POLL_SECONDS)
        return described

    def _upsert_patiently(self, records: list[dict[str, Any]]) -> None:
        """The free plan embeds only so much a minute, which is longer than the SDK will retry."""
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                self.upsert(records)
                return
            except pinecone.RateLimitError as error:
                if _is_monthly(error) or time.monotonic() > deadline:
                    raise
            trace.emit(
                "waiting", "waiting for Pinecone's limit for a minute to pass", progress=True
            )
            time.sleep(LIMIT_SECONDS)

    def _fetch(self, ids: list[str]) -> dict[str, Any]:
        try:
            found = self.index.fetch(ids=ids, namespace=self.namespace).vectors if ids else {}
        except pinecone.NotFoundError:  # The namespace doesn't exist until its first write.
            return {}
        return {name: record.metadata for name, record in found.items()}

    def _passage(self, name: str, fields: Mapping[str, Any], score: float = 0) -> Passage:
        known = {key: fields[key] for key in Passage._fields if key in fields}
        # Pinecone returns every number as a float.
        whole = {key: int(n) for key, n in known.items() if isinstance(n, float)}
        # A record without the WRITTEN field has its text after the first line of the embedded one.
        text = fields.get(WRITTEN) or fields[self.field].partition("\n")[2]
        return Passage(**{**known, **whole, "id": name, "text": text, "score": score})


def _is_monthly(error: Exception) -> bool:
    return isinstance(error, pinecone.RateLimitError) and "month" in str(error).lower()
