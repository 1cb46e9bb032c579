"""Exercise 6: filter by tenant.

One collection holds several companies' passages, each with `tenant` in its metadata. Return the
ids of the two nearest that belong to this tenant or to "everyone", nearest first.

    pytest exercises -k e06
"""

from chromadb import Collection


def nearest(collection: Collection, vector: list[float], tenant: str) -> list[str]:
    return collection.query(query_embeddings=[vector], n_results=2)["ids"][0]
