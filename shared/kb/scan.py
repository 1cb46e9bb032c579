"""Find and read the documents under some paths."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from shared.base import settings, trace
from shared.base.errors import LadderError
from shared.kb import folders
from shared.kb.documents import SUFFIXES, UNPUBLISHED, Document

ARTICLES = settings.DATA / "articles"
BUNDLED_ORIGIN = "data/articles"  # Not a real path, so that every clone writes the same records.


@dataclass
class Scan:
    """What is on disk."""

    documents: dict[str, Document] = field(default_factory=dict)
    roots: list[Path] = field(default_factory=list)  # What is missing under these was removed.
    unpublished: dict[str, str] = field(default_factory=dict)  # Each one's file, by its id.
    unread: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # By reason.
    problems: list[str] = field(default_factory=list)

    def could_not_read(self, source: str, origin: str) -> bool:
        """Whether this document may still be there. In `unread`, "" stands for any id."""
        places = [origin, *map(str, PurePosixPath(origin).parents)]
        return any(not self.unread.get(place, set()).isdisjoint(["", source]) for place in places)


def scan(paths: list[Path], notes: Path | None = None) -> Scan:
    """With a folder to keep `notes` in, the next scan of these paths is quicker."""
    from shared.kb.readers.files import read  # The parsers are slow to load.
    from shared.kb.readers.memo import Memo, file_for

    found, memo = Scan(), Memo(file_for(notes, paths) if notes else None)
    files: dict[str, tuple[Path, str]] = {}
    for path in paths:
        files = _files_under(path, found) | files
    by_id = defaultdict(list)
    for done, (origin, (file, name)) in enumerate(files.items()):
        if len(files) > 200:
            trace.progress("reading files", done, len(files))
        if printable(origin) != origin:
            found.problems.append(f"{printable(str(file))}: its name is not UTF-8. Rename it.")
            continue
        reading = read(file, name, origin, memo)
        found.problems += map(printable, reading.problems)
        found.unread[origin] = reading.unread
        if reading.skipped and Path(origin) in found.roots:
            found.problems.append(f"{file} is among the {reading.skipped}. Check its content.")
        elif reading.skipped:
            found.skipped[reading.skipped].append(name)
        for document in reading.documents:
            if document.access == UNPUBLISHED:
                found.unpublished[document.id] = origin
            else:
                by_id[document.id].append(document)
    memo.save()
    _accept([d for same_id in by_id.values() for d in _told_apart(same_id, found.roots)], found)
    return found


def bundled_articles(access: list[str]) -> list[Document]:
    """The course's articles that have this access, straight from their files. Public ones lead."""
    readable = [d for d in scan([ARTICLES]).documents.values() if d.access in access]
    tidied = [d._replace(text=d.text.strip()) for d in readable]
    return sorted(tidied, key=lambda document: (access.index(document.access), document.id))


def _files_under(path: Path, found: Scan) -> dict[str, tuple[Path, str]]:
    """Each file to read and its name, by its origin. What is left out is noted in `found`."""
    if not os.path.exists(path):  # noqa: PTH110
        raise LadderError(f"{path} does not exist, so nothing was changed. Check the path.")
    root = Path(BUNDLED_ORIGIN) if path.resolve() == ARTICLES else path.resolve()
    listing = folders.listing(path)
    if not listing.files and not listing.drafts:
        others = [name for names in listing.skipped.values() for name in names]
        others += [f"{path / name} ({cause})" for name, cause in listing.locked.items()]
        raise LadderError(
            f"{path} has no documents ({' '.join(SUFFIXES)}), so nothing was changed."
            + (f" Skipped: {some_of(others)}." if others else "")
        )
    found.roots.append(root)
    folder = root if path.is_dir() else root.parent
    for reason, names in listing.skipped.items():
        found.skipped[reason] += map(printable, names)
    for name in listing.drafts:
        found.unpublished[printable(name)] = (folder / name).as_posix()
    for name, cause in listing.locked.items():
        found.unread[(folder / name).as_posix()].add("")
        found.problems.append(printable(f"Can't read {path / name}: {cause}. Check who may."))
    if not path.is_dir():
        return {root.as_posix(): (path, name) for name in listing.files}
    return {(root / name).as_posix(): (file, name) for name, file in listing.files.items()}


def _told_apart(same_id: list[Document], roots: list[Path]) -> list[Document]:
    """Docusaurus wants an id to be unique only in its folder. Put the folder before such ids."""
    if len(same_id) == 1 or any(Path(document.origin) in roots for document in same_id):
        return same_id
    places = [Path(document.origin).parent for document in same_id]
    holding = [root for root in roots if any(place.is_relative_to(root) for place in places)]
    if len(set(places)) == 1 or len({root.anchor for root in holding}) > 1:
        return same_id
    top, renamed = Path(os.path.commonpath(holding)), []
    for document, place in zip(same_id, places, strict=True):
        is_a_path = document.origin.endswith(f"/{document.id}")
        name = Path(document.origin) if is_a_path else Path(f"{place}/{document.id}")
        renamed.append(document._replace(id=name.relative_to(top).as_posix()))
    return renamed


def _accept(documents: list[Document], found: Scan) -> None:
    by_id = defaultdict(list)
    for document in documents:
        by_id[document.id].append(document)
    for name, same_id in by_id.items():
        # One document has this id, or several that are exact copies.
        if len({document._replace(origin="") for document in same_id}) == 1:
            found.documents[name] = same_id[0]
            continue
        found.problems.append(clash(name, same_id[0].origin, same_id[1].origin))
        if all(document.access == "public" for document in same_id):
            for document in same_id:
                found.unread[document.origin].add(name)


def clash(name: str, one: str, other: str) -> str:
    return f"Two documents have the id '{name}': in {one} and in {other}. Give one another id."


def some_of(names: list[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return printable(", ".join(names[:most])) + more


def printable(text: str) -> str:
    """A file's name may hold bytes that are not text, which can be neither shown nor stored."""
    return text.encode(errors="replace").decode()
