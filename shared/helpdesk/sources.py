"""Which articles a reply in plain words was drawn from."""

import re
from collections.abc import Sequence

from shared.base.words import shortened
from shared.domain import Passage

STEM = 5  # "refunds" and "refunded" are the same word for this purpose.


def drawn_on(reply: str, passages: Sequence[Passage], results: Sequence[str] = ()) -> list[Passage]:
    """For each sentence, the passage that has most of its words, if a tool's result has no more."""
    known = [(passage, _words(f"{passage.label} {passage.text}")) for passage in passages]
    from_tools, used = _words(" ".join(results)), []
    for said in map(_words, re.split(r"(?<=[.!?])\s+|\n", reply) if known else []):
        shared = [len(said & words) for _, words in known]
        if max(shared) > len(said & from_tools) and max(shared) >= 0.4 * len(said):
            used.append(known[shared.index(max(shared))][0])
    return list(dict.fromkeys(used))


def _words(text: str) -> set[str]:
    return shortened(re.findall(r"\w{4,}|\d+", text.lower()), STEM)
