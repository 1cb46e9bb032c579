"""Search the Markdown files in articles/ by meaning, with Chroma."""

import hashlib
import re
import threading
from functools import cache
from pathlib import Path

import chromadb
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

ARTICLES = Path(__file__).with_name("articles")
EMBEDDER = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
LOCK = threading.Lock()  # Pydantic AI runs tools in threads, so two searches can overlap.


class SearchError(Exception):
    """A fault that whoever runs the agent can put right."""


def search(query: str, count: int = 3) -> list[str]:
    """The passages that are nearest in meaning to the query, nearest first."""
    with LOCK:
        found = current_index().query(query_embeddings=embed(query), n_results=count)
    return found["documents"][0] if found["documents"] else []


def current_index() -> chromadb.Collection:
    """A passage's id is a hash of its text, so only what has changed is embedded or deleted."""
    index = chromadb.EphemeralClient().get_or_create_collection("articles", embedding_function=None)
    wanted = {hashlib.sha256(text.encode()).hexdigest(): text for text in passages()}
    stored = set(index.get(include=[])["ids"])
    for key in stored - wanted.keys():
        index.delete(ids=[key])
    for key in wanted.keys() - stored:
        index.add(ids=key, documents=wanted[key], embeddings=embed(wanted[key]))
    return index


def passages() -> list[str]:
    """Each paragraph of each article, after the heading that it comes under."""
    found = []
    for path in ARTICLES.rglob("*.md"):
        try:
            text = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise SearchError(f"Can't read {path} as UTF-8 text. Save it again: {error}") from error
        heading = path.stem
        for block in re.split(r"\n\s*\n|^(#+ .*)", text, flags=re.MULTILINE):
            if block and re.match("#+ ", block):
                heading = block.strip("# ")
            elif block and block.strip():
                found.append(f"{heading}: {' '.join(block.split())}")
    return found


def embed(text: str) -> NDArray[np.float32]:
    """A text's vector is the mean of its tokens' vectors, scaled to a length of one."""
    tokenizer, model = load_embedder()
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    mean = model.run(None, inputs)[0][0].mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


@cache
def load_embedder() -> tuple[CompiledTokenizer, onnxruntime.InferenceSession]:
    """The model that Chroma uses by default, but from the Hugging Face hub, and loaded once."""
    try:
        vocabulary = hf_hub_download(EMBEDDER, "tokenizer.json", revision=REVISION)
        weights = hf_hub_download(EMBEDDER, "onnx/model.onnx", revision=REVISION)
    except Exception as error:  # The hub's errors have no common base class.
        remedy = "Check your disk space, and that huggingface.co can be reached"
        raise SearchError(f"Can't download {EMBEDDER} (90 MB). {remedy}: {error}") from error
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=256)
    model = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
    return tokenizer.compile(), model
