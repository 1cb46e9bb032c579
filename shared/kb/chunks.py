"""Documents to passages: by page, then by heading, then to fit the embedder."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache

from semantic_text_splitter import TextSplitter

from shared.domain import Passage
from shared.kb.documents import Document
from shared.kb.embedder import count_tokens, tokenizer

TEXT_TOKENS = 120
LABEL_TOKENS = 32  # For the title, and again for the heading. In all, under the embedder's 256.
PREFIX = "ladder#"  # Marks the records that we wrote, in a store that others use too.
HEADING = re.compile(r"^```.*?^```|^#{1,6}[ \t]+([^\n]+)", re.S | re.M)


def fingerprint(*sources: object) -> str:
    """It changes when their passages would, so that nothing else is embedded again."""
    return hashlib.sha256(ascii([TEXT_TOKENS, *sources]).encode()).hexdigest()[:16]


def split(document: Document) -> list[Passage]:
    pages = document.text.split("\f") if document.text.startswith("\f") else [document.text]
    pieces = [
        (page, heading, text)
        for page, page_text in enumerate(pages)
        for heading, section in _sections(page_text)
        for text in _fit(section)
    ]
    title, version = _shortened(document.title), fingerprint(document)
    return [
        Passage(
            id=f"{PREFIX}{version}#{number:06}",
            source=document.id,
            title=title,
            text=text,
            heading="" if heading == title else heading,
            page=page,
            access=document.access,
            status=document.status,
            product=document.product,
            generic_title=document.generic_title,
            origin=document.origin,
            parts=len(pieces),
        )
        for number, (page, heading, text) in enumerate(pieces)
    ]


def _sections(markdown: str) -> Iterator[tuple[str, str]]:
    heading, start = "", 0
    for match in HEADING.finditer(markdown):
        # A heading with nothing under it yet, or one too long to be a label, stays in the text.
        if match[1] and count_tokens(match[1]) <= LABEL_TOKENS:
            text = markdown[start : match.start()].strip()
            if text or not heading:
                yield heading, text
                heading, start = match[1].strip("# \t"), match.end()
            elif count_tokens(both := f"{heading} > {match[1].strip()}") <= LABEL_TOKENS:
                heading, start = both, match.end()
    yield heading, markdown[start:].strip() or heading


def _fit(text: str) -> list[str]:
    if len(text) < 5 * TEXT_TOKENS and count_tokens(text) <= TEXT_TOKENS:
        return [text] if text else []
    # A run of letters counts as one unknown token however long, so cap the characters too.
    return [
        piece for chunk in _splitter().chunks(text) for piece in TextSplitter(4000).chunks(chunk)
    ]


@cache
def _splitter() -> TextSplitter:
    return TextSplitter.from_huggingface_tokenizer(tokenizer(), TEXT_TOKENS)


def _shortened(title: str) -> str:
    offsets = tokenizer().encode(title[:300], add_special_tokens=False).offsets
    return title[: offsets[LABEL_TOKENS][0]].strip() if len(offsets) > LABEL_TOKENS else title[:300]
