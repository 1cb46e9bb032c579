"""`ladder ingest`."""

from dataclasses import asdict
from pathlib import Path

from shared.base import trace
from shared.base.errors import LadderError
from shared.domain import BUNDLED
from shared.harness.terminal import Terminal
from shared.kb.index import Index, connect_to, folder_of
from shared.kb.ingest import ingest
from shared.kb.scan import ARTICLES, scan, some_of
from stages.s06_vector_db import STORES


def ingest_paths(terminal: Terminal, paths: list[Path], kb: str, access: str = "") -> None:
    if kb == BUNDLED and any(path.resolve() != ARTICLES for path in paths):
        raise LadderError("Your documents need a knowledge base of their own. Add --kb NAME.")
    if kb != BUNDLED and not paths:
        raise LadderError(f"Name the files or folders to read: ladder ingest PATH --kb {kb}")
    found = scan(paths or [ARTICLES], notes=folder_of(kb))
    index = Index(kb, connect_to(*STORES))
    report = ingest(index, found, access=access)
    index.store.close()
    for reason, names in report.skipped.items():
        trace.emit("notice", f"Skipped {reason}: {some_of(names)}")
    if found.unpublished:
        trace.emit("notice", f"Unpublished, so left out: {some_of(list(found.unpublished), 30)}")
    for problem in report.problems:
        trace.emit("notice", problem)
    terminal.result(
        {"kb": kb, **asdict(report), "unpublished_ids": list(found.unpublished)},
        f"{kb}: {report.added} documents added, {report.changed} changed, "
        f"{report.removed} removed, {report.unchanged} unchanged; "
        f"{report.passages} passages embedded.\n"
        f"{report.public} public, {report.staff} staff-only, {report.unpublished} unpublished.",
    )
    if report.problems:
        raise LadderError("What is named above was left out. The rest is in; fix it and run again.")
