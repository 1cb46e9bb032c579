"""Stage 6: a vector database. Chunk, embed and store the articles; then find the nearest.

    uv run stages/s06_vector_db.py
    uv run stages/s06_vector_db.py "Can I get my money back?"
    uv run stages/s06_vector_db.py "Why can't John access his account?" --as admin
    uv run stages/s06_vector_db.py "What is the capital of Peru?"

Still wrong: the nearest is not always relevant, and nothing here is about John.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from shared import Outcome, Passage, Ticket, run_stage, trace
from shared.kb import chroma, pinecone_store
from shared.kb.embedder import embed
from shared.kb.index import Index, connect_to
from shared.kb.ingest import prepare


class ChromaStore(chroma.Housekeeping):
    """Chroma, on this disk or at CHROMA_URL. We turn text into vectors, and it keeps them."""

    def open(self, name: str) -> None:
        self.collection = self.client.get_or_create_collection(
            name,
            embedding_function=None,
            configuration={"hnsw": {"space": "cosine", "ef_search": 200}},
        )

    def add(self, passages: Sequence[Passage]) -> None:
        self.collection.upsert(
            ids=[p.id for p in passages],
            embeddings=embed([p.content for p in passages]),
            documents=[p.text for p in passages],
            metadatas=[p.metadata for p in passages],
        )

    def query(self, text: str, limit: int, where: Any = None) -> Any:
        return self.collection.query(query_embeddings=embed([text]), n_results=limit, where=where)


class PineconeStore(pinecone_store.Housekeeping):
    """The same three calls on Pinecone, which makes the vectors itself: LADDER_STORE=pinecone."""

    def create(self, name: str) -> None:
        embedder = {"model": "llama-text-embed-v2", "field_map": {"text": "text"}}
        self.client.indexes.create_for_model(
            name=name, cloud="aws", region="us-east-1", embed=embedder, timeout=-1
        )

    def upsert(self, records: list[dict[str, Any]]) -> None:
        self.index.upsert_records(namespace=self.namespace, records=records)

    def query(self, text: str, limit: int, where: Any = None) -> Any:
        return self.index.search(
            namespace=self.namespace, inputs={"text": text}, top_k=limit, filter=where
        )


STORES = ChromaStore, PineconeStore


@cache
def open_index(kb: str) -> Index:
    index = Index(kb, connect_to(*STORES))
    prepare(index)  # It cuts each new or changed article into passages, and adds them.
    return index


def handle(ticket: Ticket) -> Outcome:
    index = open_index(ticket.kb)
    if isinstance(index.store, ChromaStore):
        [vector] = embed([ticket.text])
        first = ", ".join(f"{number:.2f}" for number in vector[:5])
        trace.emit("vector", f"[{first}, ...], {len(vector)} numbers in all")
    passages = index.nearest(ticket.text, access=["public"], limit=3)
    return Outcome(sources=trace.found(ticket.text, passages, distances=True))


if __name__ == "__main__":
    run_stage(handle)
