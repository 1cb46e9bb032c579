"""Exercise 6: chunk, embed, store and search.

`store` keeps a whole article as one vector, which blurs its subjects together. Make each paragraph
a chunk of its own; a blank line ends a paragraph. Storing an article again must replace all of its
old chunks. Then have `nearest` return the text of the chunk that is closest to the question.

`embed` takes a list of texts, and returns a vector for each.

    pytest exercises -k e06
"""

from collections.abc import Callable

from chromadb import Collection

Embed = Callable[[list[str]], list[list[float]]]


def store(collection: Collection, embed: Embed, name: str, article: str) -> None:
    collection.upsert(ids=[name], embeddings=embed([article]), documents=[article])


def nearest(collection: Collection, embed: Embed, question: str) -> str:
    return ""
