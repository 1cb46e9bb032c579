"""One answer to exercise 6."""

from chromadb import Collection


def nearest(collection: Collection, vector: list[float], tenant: str) -> list[str]:
    allowed = {"tenant": {"$in": [tenant, "everyone"]}}
    return collection.query(query_embeddings=[vector], where=allowed, n_results=2)["ids"][0]
