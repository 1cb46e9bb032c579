"""Stage 5's lesson as a measurement: its prompt as the help centre grows, beside stage 8's."""

from functools import cache
from itertools import cycle, islice
from pathlib import Path

from ladder import charts
from shared.base import trace
from shared.base.outputs import check_outputs
from shared.harness import runner
from shared.harness.catalogue import JOHN
from shared.harness.terminal import Terminal
from shared.kb.embedder import tokenizer
from shared.llm import models
from stages import s05_static_context, s07_semantic_retrieval, s08_rag

SIZES = (30, 100, 1_000, 10_000)


@cache
def growth() -> list[dict[str, float]]:
    """Tokens and dollars for John's request, if there were more articles of the same lengths."""
    ticket = runner.new_ticket(JOHN, "john")
    with trace.only("notice"):
        articles = list(map(_count, s05_static_context.everything(ticket)))
        records = ticket.desk.all_records(ticket.user)
        retrieved = s08_rag.as_notes(s08_rag.evidence(ticket.text, ticket))
        retrieved += s07_semantic_retrieval.records(ticket)
    besides, rag = (
        _count(stage.INSTRUCTIONS) + _count(s05_static_context.with_notes(ticket, notes))
        for stage, notes in ((s05_static_context, records), (s08_rag, retrieved))
    )
    static = {size: besides + sum(islice(cycle(articles), size)) for size in SIZES}
    return [
        {
            "articles": size,
            "static_tokens": static[size],
            "static_cost": models.cost(static[size]),
            "retrieval_tokens": rag,
            "retrieval_cost": models.cost(rag),
        }
        for size in SIZES
    ]


def _count(text: str) -> int:
    lines = tokenizer().encode_batch(text.splitlines(), add_special_tokens=False)
    return sum(map(len, lines))


def show_growth(terminal: Terminal, svg: Path | None) -> None:
    check_outputs([svg])
    rows = growth()
    if svg:
        svg.write_text(charts.tokens(rows), encoding="utf-8")
    if terminal.as_json:
        terminal.listing(rows, "")
        return
    terminal.table(
        [
            "Articles",
            "Stage 5 tokens",
            "(log scale)",
            "$ a request",
            "Stage 8 tokens",
            "$ a request",
        ],
        [
            [
                f"{row['articles']:,}",
                f"{row['static_tokens']:,}" + " !" * (row["static_tokens"] > models.GROQ_CONTEXT),
                "#" * round(3 * charts.decades(row["static_tokens"])),
                f"{row['static_cost']:.4f}",
                f"{row['retrieval_tokens']:,}",
                f"{row['retrieval_cost']:.4f}",
            ]
            for row in rows
        ],
    )
    terminal.out.print(
        f"! is past the {models.GROQ_CONTEXT:,} tokens that {models.GROQ_MODEL} takes. The "
        "articles are as long as ours. They are counted with the embedder's tokenizer, so a chat "
        "model's own count will differ a little."
    )
