"""The cleaned text of the last scan, so that an ingest parses only the pages that changed."""

import hashlib
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from shared.base.files import replacing


class Cleaned(NamedTuple):
    fields: list[tuple[str, object]]
    heading: str
    text: str


class Memo:
    def __init__(self, file: Path | None = None) -> None:
        self._file, self._before, self._now = file, {}, dict[str, Cleaned]()
        code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
        self._readers = _digest(code, version("markdown-it-py"), version("turbohtml"))
        try:
            saved = json.loads(file.read_bytes()) if file else {}
            self._before = {key: Cleaned(*cleaned) for key, cleaned in dict(saved).items()}
        except OSError, ValueError, TypeError:
            pass  # It is missing or damaged, which only costs time.

    def of(self, source: object, clean: Callable[[], Cleaned]) -> Cleaned:
        key = _digest(self._readers, source)
        self._now[key] = self._before.get(key) or clean()
        return self._now[key]

    def forget(self, source: object) -> None:
        del self._now[_digest(self._readers, source)]

    def save(self) -> None:
        if self._file and self._now.keys() != self._before.keys():
            with replacing(self._file) as draft:
                draft.write_text(json.dumps(self._now), encoding="utf-8")


def file_for(folder: Path, paths: list[Path]) -> Path:
    return folder / f"cleaned-{_digest(sorted(str(path.resolve()) for path in paths))[:16]}.json"


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
