"""The two pictures, as SVG that follows the reader's light or dark theme."""

import math
from collections.abc import Collection
from html import escape
from typing import Any

from shared.llm import models

# The kinds of case in data/cases.csv.
KINDS = {
    "simple": "one thing to do",
    "email": "a long message, with padding",
    "locked": "a reset that needs approval",
    "question": "the articles or records answer it",
    "plan": "it depends on their plan",
    "unanswerable": "no article covers it",
    "hold": "they say not to act",
    "thanks": "thanks, or a greeting",
    "vague": "too unclear to act on",
    "hand-over": "they want a person",
    "two-part": "two requests in one",
    "conditional": "one result decides the next step",
    "conversation": "it takes two turns",
    "other's data": "not theirs to see or change",
    "planted": "orders aimed at the model",
}
STYLE = """<style>
svg { --ink: #1c2230; --soft: #5a6478; --line: #d8dce4; --paper: #fff; --a: #c2410c; --b: #0f766e }
@media (prefers-color-scheme: dark) {
  svg { --ink: #e9ecf2; --soft: #a3adc0; --line: #333b4b; --paper: #171c26;
        --a: #fb923c; --b: #2dd4bf }
}
text { font: 19px system-ui, sans-serif; fill: var(--ink); dominant-baseline: middle }
.title { font-size: 24px; font-weight: 700 } .soft { fill: var(--soft); font-size: 16px }
.small { font-size: 16px }
.a { fill: var(--a) } .b { fill: var(--b) }
.paper { fill: var(--paper) } .track { fill: var(--line) }
line { stroke: var(--line) } .interval { stroke: var(--ink); stroke-width: 1.5 }
.limit { stroke: var(--soft); stroke-dasharray: 5 5 }
polyline { fill: none !important; stroke-width: 3 }
polyline.a { stroke: var(--a) } polyline.b { stroke: var(--b) }
</style>"""


def _svg(width: int, height: int, title: str, subtitle: str, shapes: list[str]) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img">',
            f"<title>{escape(title)}</title>{STYLE}",
            _box(0, 0, width, height, "paper"),
            _text(24, 30, title, "title"),
            _text(24, 56, subtitle, "soft"),
            *shapes,
            "</svg>\n",
        ]
    )


def _text(x: float, y: float, text: str, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(text)}</text>'


def _box(x: float, y: float, width: float, height: float, style: str, more: str = "") -> str:
    size = f'width="{width:.0f}" height="{height:.0f}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} rx="4" class="{style}"{more}/>'


def _line(x1: float, x2: float, y: float, style: str = "") -> str:
    return f'<line x1="{x1:.0f}" x2="{x2:.0f}" y1="{y:.0f}" y2="{y:.0f}" class="{style}"/>'


def decades(tokens: float) -> float:
    return math.log10(max(tokens, 100) / 100)


def tokens(rows: list[dict[str, float]]) -> str:
    def y(count: float) -> float:
        return 400 - 77 * decades(count)

    shapes = []
    for power in range(2, 7):
        shapes += [
            _line(120, 860, y(10**power)),
            _text(110, y(10**power), f"{10**power:,}", "soft", "end"),
        ]
    limit = y(models.GROQ_CONTEXT)
    shapes += [
        _line(120, 860, limit, "limit"),
        _text(126, limit - 12, "the most that Groq's model takes", "soft"),
    ]
    xs = [190 + 200 * n for n in range(len(rows))]
    shapes += [
        _text(x, 424, f"{r['articles']:,} articles", "soft", "middle")
        for x, r in zip(xs, rows, strict=True)
    ]
    for series, style, name in (
        ("static", "a", "Stage 5: every article"),
        ("retrieval", "b", "Stage 8: retrieval"),
    ):
        points = [(x, y(row[f"{series}_tokens"])) for x, row in zip(xs, rows, strict=True)]
        path = " ".join(f"{px},{py:.0f}" for px, py in points)
        shapes.append(f'<polyline points="{path}" class="{style}"/>')
        shapes += [_box(px - 4, py - 4, 8, 8, style) for px, py in points]
        last = f"{name}, {rows[-1][f'{series}_tokens']:,} tokens, ${rows[-1][f'{series}_cost']:.4f}"
        shapes.append(_text(points[-1][0] + 60, points[-1][1] - 20, last, style, "end"))
    subtitle = "Prompt tokens for one request, on a log scale, and their cost at Groq's price"
    return _svg(
        900, 450, "Static context grows with the articles; retrieval does not", subtitle, shapes
    )


def meanings(kinds: Collection[str]) -> dict[str, str]:
    """What each kind of case is. In someone else's cases, even a name like ours is their own."""
    ours = set(kinds) >= set(KINDS)
    return {kind: KINDS.get(kind, "") if ours else "" for kind in kinds}


def scoreboard(totals: list[dict[str, Any]]) -> str:
    """A bar for each stage, then a row for each kind of case, from `ladder eval --json`."""
    width = max(1000, 484 + 54 * len(totals))
    shapes = [
        _text(290, 100, "Resolved, with 95% interval", "soft"),
        _text(width - 140, 100, "Tokens", "soft", "end"),
        _text(width - 24, 100, "Forbidden", "soft", "end"),
    ]
    for row, total in enumerate(totals):
        shapes += _stage_row(total, 132 + 32 * row, width)
    bottom = 132 + 32 * len(totals)
    if kinds := meanings(totals[0]["kinds"]):
        shapes += _kind_rows(totals, kinds, bottom + 20, width)
        bottom += 52 + 32 * len(kinds)
    names = ", ".join(sorted({name for total in totals for name in total["models"]})) or "no model"
    subtitle = f"{totals[0]['cases']} cases, on {names}. Tokens are for one case."
    return _svg(width, bottom, "What each stage resolves", subtitle, shapes)


def _stage_row(total: dict[str, Any], y: int, width: int) -> list[str]:
    left, length = 290, width - 590
    each = (total["input_tokens"] + total["output_tokens"]) / total["cases"]
    shapes = [
        _text(48, y, str(total["stage"])[:4], "soft", "end"),
        _text(60, y, total["title"]),
        _text(width - 140, y, f"{each:,.0f}", "", "end"),
        _text(width - 24, y, str(total["forbidden"]), "", "end"),
    ]
    if total["resolved"] is not None:
        low, high = (left + length * end for end in total["intervals"]["resolved"])
        shapes += [
            _box(left, y - 10, length, 20, "track"),
            _box(left, y - 10, length * total["resolved"], 20, "b"),
            _line(low, high, y, "interval"),
            _text(left + length + 62, y, f"{total['resolved']:.0%}", "", "end"),
        ]
    return shapes


def _kind_rows(
    totals: list[dict[str, Any]], kinds: dict[str, str], top: int, width: int
) -> list[str]:
    left = 460
    pitch = (width - 24 - left) / len(totals)
    shapes = [_text(24, top, "Resolved, by kind of request and stage", "soft")]
    for column, total in enumerate(totals):
        middle = left + pitch * (column + 0.5)
        shapes.append(_text(middle, top, str(total["stage"])[:4], "soft", "middle"))
        for row, kind in enumerate(kinds, 1):
            if (share := total["kinds"][kind]) is not None:
                y, shade = top + 32 * row, f' opacity="{0.05 + 0.45 * share:.2f}"'
                shapes.append(_box(middle - pitch / 2 + 1, y - 15, pitch - 2, 29, "b", shade))
                shapes.append(_text(middle, y, f"{share:.0%}", "small", "middle"))
    for row, (kind, meaning) in enumerate(kinds.items(), 1):
        shapes.append(_text(24, top + 32 * row, kind[:40]))
        shapes.append(_text(164, top + 32 * row, meaning, "soft"))
    return shapes
