"""Files from the Hugging Face hub. The client is imported only when something is missing."""

import hashlib
import logging
import tomllib
from collections import Counter
from contextvars import copy_context
from pathlib import Path
from typing import Any

from shared.base import settings, trace
from shared.base.errors import LadderError

HASHES = settings.DATA / "model-hashes.toml"


def download(repository: str, revision: str | None, names: list[str]) -> Path:
    """The folder that holds these files, in the hub's own cache."""
    settings.get("HF_ENDPOINT")  # The hub's client reads its settings once, on import.
    from huggingface_hub.errors import HfHubHTTPError

    # The hub's client would otherwise warn that it has no token.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        try:
            return _fetch(repository, revision, names)
        except HfHubHTTPError as error:
            if revision is None or error.response.status_code != 404:
                raise
            return _same_files_from_main(repository, names)
    except LadderError:
        raise
    except Exception as error:  # Its errors have no common base: HTTP, disk, offline, bad name.
        cause = str(error).strip().partition("\n")[0][:160]
        raise LadderError(
            f"Can't download {repository} ({cause}). Check the name, your disk space and that "
            "huggingface.co can be reached, then run `ladder doctor --download`."
        ) from error


def _fetch(repository: str, revision: str | None, names: list[str]) -> Path:
    from huggingface_hub import hf_hub_download

    # One at a time, in this thread, so that Ctrl-C stops it at once.
    paths = [
        hf_hub_download(repository, name, revision=revision, tqdm_class=_traced_bar(name))
        for name in names
    ]
    return Path(paths[0]).parents[names[0].count("/")]


def _traced_bar(name: str) -> Any:
    """The hub's own progress bar. Where that isn't drawn, the progress goes to the trace."""
    from huggingface_hub.utils.tqdm import tqdm

    context = copy_context()  # The hub may report from a thread of its own.
    counted = Counter[int]()  # It may keep two bars: the bytes received, and the bytes written.

    class Bar(tqdm):
        def update(self, n: float | None = 1) -> None:
            super().update(n)
            if self.disable and self.total:
                counted[id(self)] += int(n or 0)
                done = min(max(counted.values()), self.total)
                text = f"downloading {name}: {done / 1e6:,.0f} of {self.total / 1e6:,.0f} MB"
                context.copy().run(trace.emit, "waiting", text, quiet=True, share=done / self.total)

    return Bar


def _same_files_from_main(repository: str, names: list[str]) -> Path:
    """A repository's history can be rewritten while its files stay as they were."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    pinned = tomllib.loads(HASHES.read_text(encoding="utf-8")).get(repository, {})
    changed = LadderError(
        f"The version of {repository} that this course was made with has gone from the hub, and "
        "the files there now are different. Upgrade agent-ladder."
    )
    # Ask first, so that gigabytes of the wrong file are never downloaded.
    offered = {name: get_hf_file_metadata(hf_hub_url(repository, name)) for name in names}
    if any(offered[name].etag != pinned.get(name, "") for name in names):
        raise changed
    folder = _fetch(repository, None, names)
    trace.emit("waiting", "checking the files' hashes")
    if not all(_has_hash(folder / name, pinned[name]) for name in names):
        raise changed
    return folder


def _has_hash(path: Path, wanted: str) -> bool:
    git_blob = hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256" if len(wanted) == 64 else lambda: git_blob)
    return found.hexdigest() == wanted
