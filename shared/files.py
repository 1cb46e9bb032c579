"""Reading the files that people bring, and writing ours whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shared.errors import LadderError

MAX_MEGABYTES = 50


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise LadderError(f"{path} is over {MAX_MEGABYTES} MB. Split it into smaller files.")
        return path.read_bytes()
    except OSError as error:
        raise LadderError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "cp1252"]
    text = from_bytes(read_bytes(path), cp_isolation=encodings, threshold=100).best()
    if text is None or "\0" in str(text):
        raise LadderError(f"{path} is not text that we can read. Save it as UTF-8.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
