"""Text to vectors, with all-MiniLM-L6-v2: kept loaded, at full precision, barely padded."""

import ctypes
import shutil
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer

from shared.base import settings, trace
from shared.base.downloads import download
from shared.base.files import replacing

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = {"tokenizer.json": "1 MB", "onnx/model.onnx": "90 MB"}
DIMENSIONS = 384
MAX_TOKENS = 256
BATCH = 8


def path_of(name: str) -> Path:
    return settings.cache_folder() / "all-MiniLM-L6-v2" / name


def fetch(name: str) -> Path:
    path = path_of(name)
    if not path.exists():
        trace.emit("notice", f"Fetching the embedder's {name} ({FILES[name]}), once.")
        with replacing(path) as draft:
            shutil.copyfile(download(REPOSITORY, REVISION, [name]) / name, draft)
    return path


@cache
def tokenizer() -> CompiledTokenizer:
    loaded = Tokenizer.from_file(str(fetch("tokenizer.json")))
    loaded.padding = loaded.truncation = None  # The file asks for both, at 128 tokens.
    return loaded.compile()


@cache
def _session() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    path = str(fetch("onnx/model.onnx"))
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # Loading leaves 30 MB of freed memory, which glibc would keep.
    return session


def count_tokens(text: str) -> int:
    return len(tokenizer().encode(text, add_special_tokens=False))


def embed(texts: Sequence[str]) -> NDArray[np.float32]:
    """A unit vector for each text. Passages always fit; a very long query is read in part."""
    encoded = [text.ids[:MAX_TOKENS] for text in tokenizer().encode_batch(list(texts))]
    by_length = sorted(range(len(texts)), key=lambda row: len(encoded[row]))
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    for start in range(0, len(texts), BATCH):
        rows = by_length[start : start + BATCH]
        ids = np.zeros((len(rows), len(encoded[rows[-1]])), np.int64)
        for line, row in zip(ids, rows, strict=True):
            line[: len(encoded[row])] = encoded[row]
        mask = (ids > 0).astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        vectors[rows] = (_session().run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors
