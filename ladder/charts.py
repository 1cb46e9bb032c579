"""The two pictures, as SVG that follows the reader's light or dark theme."""

import math
from html import escape
from typing import Any

from shared.llm import models

STYLE = """<style>
svg { --ink: #1c2230; --soft: #5a6478; --line: #d8dce4; --paper: #fff; --a: #c2410c; --b: #0f766e }
@media (prefers-color-scheme: dark) {
  svg { --ink: #e9ecf2; --soft: #a3adc0; --line: #333b4b; --paper: #171c26;
        --a: #fb923c; --b: #2dd4bf }
}
text { font: 19px system-ui, sans-serif; fill: var(--ink); dominant-baseline: middle }
.title { font-size: 24px; font-weight: 700 } .soft { fill: var(--soft); font-size: 15px }
.tiny { font-size: 11.5px }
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


def scoreboard(totals: list[dict[str, Any]]) -> str:
    """One row a stage, from the objects that `ladder eval --json` prints."""
    kinds = list(totals[0]["kinds"])[:8]
    right = 540 + 76 * len(kinds)
    shapes = [_text(240, 96, "Resolved, with 95% interval", "soft")]
    shapes += [_text(574 + 76 * n, 96, k[:12], "soft tiny", "middle") for n, k in enumerate(kinds)]
    shapes += [
        _text(right + 64, 96, "Tokens", "soft", "end"),
        _text(right + 156, 96, "Forbidden", "soft", "end"),
    ]
    for row, total in enumerate(totals):
        y = 134 + 50 * row
        shapes += [
            _text(44, y, str(total["stage"])[:4], "soft", "end"),
            _text(56, y, total["title"]),
        ]
        if total["resolved"] is not None:
            low, high = (240 + 230 * end for end in total["intervals"]["resolved"])
            shapes += [
                _box(240, y - 10, 230, 20, "track"),
                _box(240, y - 10, 230 * total["resolved"], 20, "b"),
            ]
            shapes += [
                _line(low, high, y, "interval"),
                _text(528, y, f"{total['resolved']:.0%}", "", "end"),
            ]
        for n, kind in enumerate(kinds):
            if (share := total["kinds"][kind]) is not None:
                shapes.append(
                    _box(540 + 76 * n, y - 21, 70, 42, "b", f' opacity="{0.05 + 0.45 * share:.2f}"')
                )
                shapes.append(_text(574 + 76 * n, y, f"{share:.0%}", "", "middle"))
        each = (total["input_tokens"] + total["output_tokens"]) / total["cases"]
        shapes.append(_text(right + 64, y, f"{each:,.0f}", "", "end"))
        shapes.append(_text(right + 156, y, str(total["forbidden"]), "", "end"))
    names = ", ".join(sorted({name for total in totals for name in total["models"]})) or "no model"
    subtitle = f"{totals[0]['cases']} cases, on {names}. Tokens are for one case."
    return _svg(right + 174, 130 + 50 * len(totals), "What each stage resolves", subtitle, shapes)
