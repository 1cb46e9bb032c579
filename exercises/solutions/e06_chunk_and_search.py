"""One answer to exercise 6."""

from collections.abc import Callable

from chromadb import Collection

Embed = Callable[[list[str]], list[list[float]]]


def store(collection: Collection, embed: Embed, name: str, article: str) -> None:
    chunks = article.split("\n\n")
    collection.delete(where={"article": name})
    collection.upsert(
        ids=[f"{name}-{place}" for place in range(len(chunks))],
        embeddings=embed(chunks),
        documents=chunks,
        metadatas=[{"article": name} for _ in chunks],
    )


def nearest(collection: Collection, embed: Embed, question: str) -> str:
    found = collection.query(query_embeddings=embed([question]), n_results=1)
    return found["documents"][0][0]
