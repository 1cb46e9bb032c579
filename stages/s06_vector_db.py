"""Stage 6: a vector database. Chunk, embed and store the articles; then find the nearest.

    uv run stages/s06_vector_db.py
    uv run stages/s06_vector_db.py "Can I get my money back?"
    uv run stages/s06_vector_db.py "Why can't John access his account?" --as admin
    uv run stages/s06_vector_db.py "What is the capital of Peru?"

Still wrong: the nearest is not always relevant, and nothing here is about John.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import chromadb

from shared import Outcome, Passage, Ticket, run_stage, settings, trace
from shared.kb.embedder import embed
from shared.kb.index import Index, connect_to, folder_of
from shared.kb.ingest import prepare


class ChromaStore:
    """Chroma on this disk, or at CHROMA_URL. LADDER_STORE=pinecone swaps in another class."""

    floor = 0.30  # With our embedder, anything less alike than this is noise.

    def __init__(self, kb: str) -> None:
        self.address = settings.get("CHROMA_URL")
        private = chromadb.config.Settings(anonymized_telemetry=False)
        self.client: Any = (
            chromadb.HttpClient(self.address, settings=private)
            if self.address
            else chromadb.PersistentClient(folder_of(kb) / "chroma", settings=private)
        )
        self.collection: Any = self.client.get_or_create_collection(
            f"ladder-{kb}",
            embedding_function=None,  # We bring the vectors.
            configuration={"hnsw": {"space": "cosine", "ef_search": 200}},
        )

    def add(self, passages: Sequence[Passage]) -> None:
        self.collection.upsert(
            ids=[p.id for p in passages],
            embeddings=embed([p.content for p in passages]),
            documents=[p.text for p in passages],
            metadatas=[p.metadata for p in passages],
        )

    def nearest(self, query: str, access: list[str], limit: int) -> list[Passage]:
        found = self.collection.query(
            query_embeddings=embed([query]),
            where={"access": {"$in": access}},  # Chroma filters first, and then ranks.
            n_results=limit,
        )
        columns = (found[name][0] for name in ("ids", "documents", "metadatas", "distances"))
        return [
            Passage(id=id, text=text, score=1 - distance, **metadata)
            for id, text, metadata, distance in zip(*columns, strict=True)
        ]

    # The rest is housekeeping, which lets an index follow its files.

    def delete(self, ids: Sequence[str]) -> None:
        self.collection.delete(ids=list(ids))

    def everything(self) -> Iterator[Passage]:
        for start in range(0, self.collection.count(), 5000):
            page = self.collection.get(where={"parts": {"$gt": 0}}, offset=start, limit=5000)
            rows = zip(page["ids"], page["documents"], page["metadatas"], strict=True)
            yield from (Passage(id=id, text=text, **metadata) for id, text, metadata in rows)

    def is_empty(self) -> bool:
        return not self.collection.count()

    def version(self) -> str:
        latest = self.client.get_collection(self.collection.name, embedding_function=None)
        return f"{(latest.metadata or {}).get('version')} {latest.count()}"

    def set_version(self, version: str) -> None:
        self.collection.modify(metadata={"version": version})

    def close(self) -> None:
        self.client.close()


@cache
def open_index(kb: str) -> Index:
    index = Index(kb, connect_to(ChromaStore))
    prepare(index)  # Chunks and adds whatever has changed in data/articles.
    return index


def handle(ticket: Ticket) -> Outcome:
    passages = open_index(ticket.kb).nearest(ticket.text, access=["public"], limit=3)
    return Outcome(sources=trace.found(ticket.text, passages, distances=True))


if __name__ == "__main__":
    run_stage(handle)
