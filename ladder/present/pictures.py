"""The picture that is the last step of stages 5, 6 and 7."""

from ladder import charts
from ladder.present.loading import importing
from shared.base import trace
from shared.harness.runner import Run

MAP_POINTS = 300


def draw(run: Run) -> None:
    if run.stage.id == 5:
        _token_chart()
    elif run.stage.id in (6, 7):
        _map(run)


def _token_chart() -> None:
    with importing:
        from ladder.tokens import growth

    trace.emit("chart", "What it costs as the articles grow", svg=charts.tokens(growth()))


def _map(run: Run) -> None:
    """The passages that this stage may search, nearest first, by the store's own distances."""
    from stages.s06_vector_db import open_index

    ticket, retrieves = run.ticket, run.stage.id == 7
    index = open_index(ticket.kb)
    passages = index.nearest(
        ticket.text, ticket.user.access if retrieves else ["public"], MAP_POINTS
    )
    ranks = {passage.id: rank for rank, passage in enumerate(run.outcome.sources, 1)}
    points = [
        {"distance": 1 - p.score, "label": p.label, "text": p.text, "rank": ranks.get(p.id)}
        for p in passages
    ]
    floor = 1 - index.store.floor if retrieves else None
    trace.emit("map", f"{len(points)} passages, by their distance", points=points, floor=floor)
