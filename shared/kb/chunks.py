"""Documents to passages: by page, then by heading, then by block, to fit the embedder."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

from shared.domain import Passage, wording
from shared.kb.documents import Document
from shared.kb.embedder import count_tokens

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

TEXT_TOKENS = 120
SCRAP_TOKENS = 20
LABEL_TOKENS = 32  # For the title, and again for the heading. In all, under the embedder's 256.
MAX_CHARACTERS = 2000  # A run of letters counts as one unknown token, however long it is.
PREFIX = "ladder#"  # Marks the records that we wrote, in a store that others use too.
CURRENT = f"{PREFIX}v2-"  # Change it with the splitting, and the next ingest does all again.
# Where to cut a block that is too long, best first: paragraphs, lines, sentences and words.
CUTS = [re.compile(cut) for cut in (r"\n\n", r"\n", r"(?<=[.!?]) ", r" ", r"(?<=[、。])")]
PIPE = re.compile(r"(?<!\\)\|")


class Block(NamedTuple):
    kind: str  # As the parser names it: paragraph, heading, table, fence, ordered_list...
    text: str
    level: int = 0  # Only a heading has a level and a name.
    name: str = ""
    tables: tuple[range, ...] = ()  # Their lines within the text. A list may hold some.


class Piece(NamedTuple):
    """The part of a passage that says what it holds, and how it joins the one before."""

    text: str
    seam: str = "\n\n"
    carried: int = 0
    continues: bool = False


def fingerprint(*sources: object) -> str:
    """It changes when their passages would, so that nothing else is embedded again."""
    return hashlib.sha256(ascii([CURRENT, *sources]).encode()).hexdigest()[:16]


def split(document: Document) -> list[Passage]:
    pages = document.text.split("\f") if document.text.startswith("\f") else [document.text]
    title, version = _shortened(document.title), fingerprint(document)
    pieces = [
        (page, heading, piece)
        for page, page_text in enumerate(pages)
        for heading, blocks in _sections(page_text, document.title)
        for piece in _without_scraps(_pieces(blocks))
    ]
    return [
        Passage(
            id=f"{CURRENT}{version}#{number:06}",
            source=document.id,
            title=title,
            heading=heading,
            page=page,
            access=document.access,
            status=document.status,
            product=document.product,
            generic_title=document.generic_title,
            origin=document.origin,
            parts=len(pieces),
            **piece._asdict(),
        )
        for number, (page, heading, piece) in enumerate(pieces)
    ]


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # A search never needs it.

    return MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])


def _blocks(markdown: str) -> Iterator[Block]:
    """The outermost blocks. Between them they hold every line, whatever the parser made of it."""
    lines = re.split(r"\r\n?|\n", markdown)
    tokens = _parser().parse(markdown)
    starts = [n for n, token in enumerate(tokens) if token.level == 0 and token.map]
    for first, last in pairwise([*starts, len(tokens)]):
        token = tokens[first]
        top, end = (
            (tokens[n].map or [0])[0] if tokens[n : n + 1] else len(lines) for n in (first, last)
        )
        found = [t.map for t in tokens[first:last] if t.type == "table_open" and t.map]
        for start, stop in found:
            lines[start:stop] = map(_unpadded, lines[start:stop])
            lines[start + 1] = re.sub("-+", "---", lines[start + 1])
        kind, text = token.type.removesuffix("_open"), "\n".join(lines[top:end]).rstrip()
        if kind == "heading":
            name = " ".join(wording(tokens[first + 1].content).split())[:400]
            yield Block(kind, text, int(token.tag[1]), name)
        elif text:
            yield Block(kind, text, tables=tuple(range(a - top, b - top) for a, b in found))


def _unpadded(row: str) -> str:
    indent = row[: len(row) - len(row.lstrip())]
    return indent + " | ".join(cell.strip() for cell in PIPE.split(row)).strip()


def _sections(markdown: str, title: str) -> Iterator[tuple[str, list[Block]]]:
    """The blocks under each heading, which is named with those above it: "Okta > Step 1"."""
    above: list[Block] = []
    blocks: list[Block] = []
    label = ""
    for block in _blocks(markdown):
        if block.kind != "heading":
            blocks.append(block)
            continue
        last = above[-1] if above else None
        above = [*(heading for heading in above if heading.level < block.level), block]
        names = [heading.name for heading in above if heading.name not in ("", title)]
        while names[1:] and count_tokens(" > ".join(names)) > LABEL_TOKENS:
            del names[0]
        if last and not blocks and last.name not in ("", title, *names):
            blocks.append(Block("paragraph", last.name))  # No other passage would have its words.
        yield label, blocks
        label = _shortened(" > ".join(names))
        blocks = [] if label == " > ".join(names) else [block]
    bare = [Block("paragraph", above[-1].name or above[-1].text)] if above else []
    yield label, blocks or bare


def _pieces(blocks: list[Block]) -> Iterator[Piece]:
    """Short blocks share a passage. A long one has passages of its own."""
    room, open_piece, before = 0, None, None
    for block in blocks:
        # What a sentence leads in to belongs with it, and so does an example with its steps.
        leads_in = before is not None and before.text.rstrip("*_").endswith(":")
        continues = before is not None and (block.kind != "paragraph" or leads_in)
        size, before = _size(block.text), block
        if open_piece and size <= room:
            open_piece = open_piece._replace(text=f"{open_piece.text}\n\n{block.text}")
            room -= size
            continue
        if open_piece:
            yield open_piece
        open_piece, room = Piece(block.text, continues=continues), TEXT_TOKENS - size
        if room < 0:
            first, *rest = _cut(block)
            yield from (first._replace(continues=continues), *rest)
            open_piece = None
    if open_piece:
        yield open_piece


def _without_scraps(pieces: Iterator[Piece]) -> list[Piece]:
    """A lone bracket or caption would be matched on its heading alone, so it joins a neighbour."""
    kept: list[Piece] = []
    for piece in pieces:
        rest = piece.text[piece.carried :]
        before, size = _size(kept[-1].text) if kept else MAX_CHARACTERS, _size(rest)
        scrap = before <= SCRAP_TOKENS or (size <= SCRAP_TOKENS and piece.continues)
        if scrap and before + size <= TEXT_TOKENS + SCRAP_TOKENS:
            kept[-1] = kept[-1]._replace(text=kept[-1].text + piece.seam + rest)
        else:
            kept.append(piece)
    return kept


def _cut(block: Block) -> Iterator[Piece]:
    """A long block in pieces. One that starts inside a table repeats the table's header."""
    text, lines = block.text, block.text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    headers: dict[int, str] = {}
    for rows in block.tables:
        names, rule = (f"{lines[n][:MAX_CHARACTERS]}\n" for n in rows[:2])
        headers |= dict.fromkeys(rows[2:], names + rule) | {rows[1]: names}
    room = TEXT_TOKENS - max(map(_size, set(headers.values())), default=0)
    done = 0
    for start, end in _spans(text, 0, len(text), max(room, TEXT_TOKENS // 2), 0):
        number = bisect_right(starts, start) - 1
        carried = headers.get(number, "")
        if carried and start > starts[number]:
            carried += _row_so_far(text[starts[number] : start])
        seam = text[done:start] if done else "\n\n"
        yield Piece(carried + text[start:end], seam, len(carried), continues=True)
        done = end


def _row_so_far(row: str) -> str:
    """The row's name and empty cells, so that the rest of it stands in the right column."""
    *cells, _ = PIPE.split(row, maxsplit=100)
    named = 1 if cells and cells[0].strip() else 2
    return "".join(f"{cell[:80] if n < named else ' '}|" for n, cell in enumerate(cells)) + " "


def _spans(text: str, start: int, end: int, room: int, depth: int) -> Iterator[tuple[int, int]]:
    """Where each piece of `text[start:end]` starts and ends, cut at the best places that do."""
    if depth == len(CUTS):  # One long word. An address is no use in halves.
        address = "](" in text[start:end] or "://" in text[start:end]
        step = MAX_CHARACTERS if address else room
        yield from ((at, min(at + step, end)) for at in range(start, end, step))
        return
    cuts = [cut.span() for cut in CUTS[depth].finditer(text, start, end)]
    first, last, used = start, start, 0
    for (_, left), (right, _) in pairwise([(start, start), *cuts, (end, end)]):
        size = _size(text[left:right]) if text[left:right].strip() else 0
        if used and used + size > room:
            yield first, last
            used = 0
        if size > room:
            yield from _spans(text, left, right, room, depth + 1)
        elif size:
            first, last, used = first if used else left, right, used + size
    if used:
        yield first, last


def _size(text: str) -> int:
    """In tokens, as the embedder will see it. Very long text is too big without counting."""
    least = -(-len(text) * TEXT_TOKENS // MAX_CHARACTERS)
    return least if least > TEXT_TOKENS else max(least, count_tokens(wording(text)))


def _shortened(title: str) -> str:
    """Its longest beginning that fits a label."""
    title = title[:300]
    if count_tokens(title) <= LABEL_TOKENS:
        return title
    too_long = bisect_right(range(len(title)), LABEL_TOKENS, key=lambda n: count_tokens(title[:n]))
    return title[: too_long - 1].strip()
