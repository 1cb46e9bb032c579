"""Reading the files that people bring, and writing ours whole or not at all."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from shared.base import trace
from shared.base.errors import LadderError

if TYPE_CHECKING:
    from filelock import BaseFileLock

MAX_MEGABYTES = 50


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise LadderError(f"{path} is over {MAX_MEGABYTES} MB. Split it into smaller files.")
        return path.read_bytes()
    except OSError as error:
        raise LadderError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path) -> str:
    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It warns about an empty file.
    decoded = UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "cp1252"])
    text, encoding = decoded.unicode_markup, decoded.original_encoding or ""
    # Any other encoding is the library's guess, which turns damaged UTF-8 into Cyrillic.
    known = encoding.startswith("utf") or encoding in ("cp1252", decoded.declared_html_encoding)
    damaged = text and decoded.contains_replacement_characters
    if text is None or "\0" in text or damaged or not known:
        raise LadderError(f"{path} is not text that we can read. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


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


@contextmanager
def holding(lock: BaseFileLock, waiting_for: str) -> Iterator[None]:
    """Take a lock that other processes share. A wait is never silent."""
    try:
        lock.acquire(timeout=1)
    except TimeoutError:
        trace.emit("waiting", f"waiting for another process that is {waiting_for}", progress=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
