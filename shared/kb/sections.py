"""From the small passages that matched to the text round them, within a budget.

The budget goes first to the best hit's list, table or example, and to its section. Then come its
article's opening and the other hits, then their blocks and sections, and last whatever is beside.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from shared.domain import Passage

REACH = 40  # Passages on each side of a hit. No budget has room for more.
# Half a list is worse than a long prompt, and so is the loss of a close rival. So the best hit's
# block may take BLOCK_OVERRUN times the budget, and the hits themselves HITS_OVERRUN times.
BLOCK_OVERRUN, HITS_OVERRUN = 2, 1.25
Around = Callable[[Passage, int], list[Passage]]
Bond = Callable[[Passage], bool]  # Whether a passage goes with the one before it.


def _alone(passage: Passage) -> bool:
    return False


def _line(passage: Passage) -> bool:
    return "\n" not in passage.seam


def _block(passage: Passage) -> bool:
    return passage.continues


def _section(passage: Passage) -> bool:
    return True


@dataclass
class Window:
    """A hit, the section that it is in, and the part of that which is shown."""

    hit: Passage
    section: list[Passage]
    first: int
    last: int

    def extended(self, bond: Bond, back: int = 0, on: int = 0) -> Window:
        end = len(self.section) - 1
        first, last = max(0, self.first - back), min(end, self.last + on)
        while first and bond(self.section[first]):
            first -= 1
        while last < end and bond(self.section[last + 1]):
            last += 1
        return replace(self, first=first, last=last)


def widen(hits: Sequence[Passage], around: Around, budget: int) -> list[Passage]:
    """The hits, best first, each with as much of its section as fits. Any that meet are one."""
    windows = [window for hit in hits for window in _window(hit, around(hit, REACH))]
    if not windows:
        return []
    shown: dict[str, Passage] = {}

    def take(window: Window, limit: float, bond: Bond, back: int = 0, on: int = 0) -> bool:
        """Show more of a window, if there is more and all of it fits."""
        wider = window.extended(bond, back, on)
        more = shown | {p.id: p for p in window.section[wider.first : wider.last + 1]}
        if sum(len(p.text) - p.carried for p in more.values()) > limit:
            return False
        grown = (wider.first, wider.last) != (window.first, window.last)
        window.first, window.last = wider.first, wider.last
        shown.update(more)
        return grown

    def grow(window: Window) -> bool:
        """By a line on each side, unless it is in a line too long to show."""
        bond = _line if window.extended(_line) == window else _alone
        return take(window, budget, bond, on=1) | take(window, budget, bond, back=1)

    best, *rivals = windows
    for bond in (_alone, _line, _block):
        take(best, budget * BLOCK_OVERRUN, bond)
    take(best, budget, _section)
    openings = _openings(best, around)
    for window in [*openings[:1], *rivals[:2], *openings[1:], *rivals[2:]]:
        for bond in (_alone, _line):
            take(window, budget * HITS_OVERRUN, bond)
    growing = [window for window in windows if window.hit.id in shown]
    for window in growing:
        for bond in (_block, _section):
            take(window, budget, bond)
    while growing:
        growing = [window for window in growing if grow(window)]
    return _joined([window for window in windows + openings if window.hit.id in shown], shown)


def _window(hit: Passage, near: list[Passage]) -> list[Window]:
    """A section includes those under it. There is none for a hit that has just been withdrawn."""
    at = next((n for n, passage in enumerate(near) if passage.id == hit.id), None)
    if at is None:
        return []

    def within(passage: Passage) -> bool:
        # A long chain of headings is stored without its start, so only the last is looked for.
        under = not hit.heading or hit.heading.split(" > ")[-1] in passage.heading.split(" > ")
        return under and passage.page == hit.page

    first = last = at
    while first and near[first - 1].label == hit.label:
        first -= 1
    while last + 1 < len(near) and within(near[last + 1]):
        last += 1
    return [Window(hit, near[first : last + 1], at - first, at - first)]


def _openings(best: Window, around: Around) -> list[Window]:
    """How the article and the section begin. They say what it is about, and often answer."""
    edition = best.hit.id.rpartition("#")[0]
    first_few = around(best.hit._replace(id=f"{edition}#0"), 2)
    top = [p for p in first_few if not p.heading and not p.page]  # A PDF starts with its cover.
    starts = [top, best.section] if top[:1] != best.section[:1] else [top]
    return [
        window
        for near in filter(None, starts)
        for window in _window(near[0]._replace(score=best.hit.score), near)
    ]


def _joined(windows: list[Window], shown: dict[str, Passage]) -> list[Passage]:
    """One passage for each unbroken stretch of text, in the order of its best hit."""
    before = {
        later.id: earlier.id
        for window in windows
        for earlier, later in pairwise(window.section)
        if earlier.id in shown
    }
    stretches: dict[str, list[Passage]] = {}
    for name in sorted(shown):
        stretches[name] = stretches[before[name]] if name in before else []
        stretches[name].append(shown[name])
    joined: dict[str, Passage] = {}
    for window in windows:
        stretch = stretches[window.hit.id]
        whole = window.hit._replace(heading=stretch[0].heading, text=_text(stretch))
        joined.setdefault(stretch[0].id, whole)
    return list(joined.values())


def _text(stretch: list[Passage]) -> str:
    parts = [stretch[0].text]
    for earlier, passage in pairwise(stretch):
        if passage.heading != earlier.heading:
            parts.append(f"\n\n## {passage.heading.removeprefix(f'{stretch[0].heading} > ')}")
        parts.append(passage.seam + passage.text[passage.carried :])
    return "".join(parts)
