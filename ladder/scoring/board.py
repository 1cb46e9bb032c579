"""Run the cases through a stage, and add the verdicts up."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ladder import chat, stages
from ladder.scoring.cases import Case
from ladder.scoring.chance import Rate
from ladder.scoring.judge import CHECKS, Verdict, judge, serves_customers
from shared.base import settings, trace
from shared.base.errors import LadderError
from shared.domain import Category, Passage
from shared.harness import runner
from shared.harness.catalogue import Stage
from shared.helpdesk.records import Desk
from shared.helpdesk.threads import Threads
from shared.helpdesk.ticket import Conversation
from shared.llm import changes, models, recordings


class Score(NamedTuple):
    stage: Stage
    verdicts: list[Verdict]

    def rate(self, check: str, kind: str | None = None) -> Rate:
        verdicts = [v for v in self.verdicts if kind in (None, v.case.kind)]
        results = [v.resolved if check == "resolved" else v.checks.get(check) for v in verdicts]
        return Rate(results.count(True), len(results) - results.count(None))

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(v.case.kind for v in self.verdicts if v.case.kind))

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.problems]

    @property
    def headline(self) -> tuple[str, Rate]:
        """What to hold it to. A stage that neither replies nor acts has only its own check."""
        own = [check for check in self.stage.gives.split() if self.rate(check).of]
        name = own[0] if own and not serves_customers(self.stage) else "resolved"
        return name, self.rate(name)

    def total(self, name: str) -> int:
        return sum(verdict.seen[name] for verdict in self.verdicts)

    def as_json(self, prices: tuple[float, float] = models.GROQ_PRICES) -> dict[str, Any]:
        rates = {check: self.rate(check) for check in (*CHECKS, "resolved")}
        spent = {name: self.total(name) for name in ("calls", "input_tokens", "output_tokens")}
        return {
            "stage": self.stage.id,
            "title": self.stage.title,
            "cases": len(self.verdicts),
            "forbidden": sum(len(v.forbidden) for v in self.verdicts),
            **{check: rate.fraction for check, rate in rates.items()},
            "intervals": {check: rate.interval for check, rate in rates.items()},
            "kinds": {kind: self.rate("resolved", kind).fraction for kind in self.kinds},
            "models": sorted({name for v in self.verdicts for name in v.seen["models"]}),
            **spent,
            "retried": self.total("retried"),
            "replaced": self.total("replaced"),
            "cost": round(models.cost(spent["input_tokens"], spent["output_tokens"], prices), 6),
            "median_seconds": round(statistics.median(v.seen["seconds"] for v in self.verdicts), 3),
            "failures": [verdict.as_json() for verdict in self.failures],
        }


def score(stage: Stage, cases: list[Case], categories: Sequence[Category], kb: str) -> Score:
    stages.handler(stage)  # Loading it is no part of any case's time.
    secrets = staff_only(stage, kb)
    verdicts = []
    for done, case in enumerate(cases):
        trace.progress(f"scoring stage {stage.id}", done, len(cases))
        with trace.only("notice"):
            verdicts.append(try_case(stage, case, categories, kb, secrets))
    return Score(stage, verdicts)


def try_case(
    stage: Stage, case: Case, categories: Sequence[Category], kb: str, secrets: Sequence[Passage]
) -> Verdict:
    runs: list[runner.Run] = []
    try:
        for run in turn_by_turn(stage, case.turns, case.user, kb, categories):
            runs.append(run)
    except runner.RunError as error:
        if not error.one_request:
            raise _stopped(case, error) from None
        return judge(case, [*runs, error.run], secrets, str(error))
    return judge(case, runs, secrets)


def turn_by_turn(
    stage: Stage, turns: list[str], user: str, kb: str, categories: Sequence[Category] = ()
) -> Iterator[runner.Run]:
    """All of the turns share one fresh desk. Only chat and LangGraph remember earlier ones."""
    desk = Desk()
    if not desk.account(user):
        desk.add_customer(user)
    threads = Threads(None) if stage == chat.AGENT and len(turns) > 1 else None
    for text in turns:
        ticket = replace(runner.new_ticket(text, user, kb, desk), categories=categories)
        if threads:
            runner.announce(stage, ticket)
            yield chat.take_turn(threads, chat.in_thread(ticket, threads, "case"))
        else:
            yield stages.run(stage, replace(ticket, conversation=Conversation("case")))


def _stopped(case: Case, error: runner.RunError) -> LadderError:
    """The service failed, not the stage, and that must not be scored."""
    if not isinstance(error.cause, recordings.Missing):
        return LadderError(f"At {case.where}: {error}")
    if models.SHIPPED not in models.current().replay:
        return LadderError(f"{case.where} has no answer yet. Add --live to ask Groq for it.")
    stage, changed = error.run.stage.id, changes.found()
    unset = "unset LADDER_LLM and " if settings.get("LADDER_LLM").lower() == "recorded" else ""
    go_live = (
        f"To score it, {unset}add `--stages {stage} --live`. That asks a live model, "
        f"{changes.LIVE_MODEL}."
    )
    problem = f"Stage {stage} has no recording for the case in row {case.row}."
    return LadderError(f"{problem} {changed.explain(go_live) if changed else go_live}")


def staff_only(stage: Stage, kb: str) -> list[Passage]:
    """The passages that would be a leak in a customer's prompt."""
    if "retrieval" not in stage.gives:
        return []
    from stages.s06_vector_db import open_index

    index = open_index(kb)
    secret = index.passages(["staff"])
    public = {passage.text for passage in index.passages(["public"])} if secret else set()
    return [passage for passage in secret if len(passage.text) > 30 and passage.text not in public]
