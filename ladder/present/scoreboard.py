"""The scoreboard, from the shipped recordings. Each step is one stage's column."""

from typing import TYPE_CHECKING

from ladder import charts
from ladder.present.jobs import Job, Json
from ladder.present.loading import importing, load
from shared.base import trace
from shared.base.errors import LadderError
from shared.domain import BUNDLED
from shared.harness import catalogue
from shared.llm import models

if TYPE_CHECKING:
    from ladder.scoring.judge import Verdict


class Scoreboard(Job):
    def work(self) -> None:
        with importing:
            from ladder.scoring import board, cases
            from ladder.scoring.journal import SHIPPED_ONLY

        found = cases.read(cases.BUNDLED_CASES)
        for stage in catalogue.LADDER:
            load(stage)
            try:
                with models.answering(SHIPPED_ONLY):
                    score = board.score(stage, found, (), BUNDLED)
            except LadderError as error:
                raise LadderError(f"Stage {stage.id} can't be scored. {error}") from error
            totals = score.as_json()
            trace.emit(
                "score",
                str(stage.id),
                kinds=charts.meanings(score.kinds),
                models=totals["models"],
                tokens=round((totals["input_tokens"] + totals["output_tokens"]) / len(found)),
                forbidden=totals["forbidden"],
                cases=[_case(verdict) for verdict in score.verdicts],
            )


def _case(verdict: Verdict) -> Json:
    case = verdict.case
    return {
        "kind": case.kind,
        "user": case.user,
        "turns": case.turns,
        "replies": verdict.seen["replies"],
        "resolved": verdict.resolved,
        "problems": [verdict.beyond] if verdict.beyond else verdict.problems,
    }
