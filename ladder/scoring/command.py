"""`ladder eval`: check everything that can be checked, then score, then report."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ladder import charts, stages
from ladder.scoring import board, cases, journal, report, results
from ladder.scoring.board import Score
from ladder.scoring.judge import Json
from shared.base import settings, trace
from shared.base.errors import LadderError
from shared.base.outputs import check_outputs
from shared.domain import BUNDLED, Category
from shared.harness.catalogue import Stage
from shared.harness.terminal import Terminal, print_json
from shared.llm import changes, models, recordings


class Options(NamedTuple):
    stages: str
    cases: Path | None
    categories: Path | None
    kb: str
    live: bool
    row: int | None
    svg: Path | None
    out: Path | None
    against: Path | None
    fail_under: float | None
    prices: tuple[float, float] | None

    @property
    def bundled(self) -> bool:
        return not (self.cases or self.categories) and self.kb == BUNDLED

    def replay_command(self, stage: Stage, row: int) -> str:
        kb = None if self.kb == BUNDLED else self.kb
        given = {"--cases": self.cases, "--categories": self.categories, "--kb": kb}
        # Without --cases, the command would replay the shipped answers instead.
        if self.bundled and self.live:
            given["--cases"] = cases.BUNDLED_CASES
        words = [str(word) for option in given.items() if option[1] for word in option]
        return f"{shlex.join(['ladder', 'eval', *words])} --stages {stage.id} --row {row} --wire"


def evaluate(terminal: Terminal, options: Options) -> None:
    check_outputs([options.out, options.svg], inputs=[options.cases, options.categories])
    earlier = results.load(options.against) if options.against else None
    chosen, found, categories = _plan(options)
    if options.row is not None:
        _replay(terminal, options, chosen, found, categories)
        return

    scores, totals, lines = [], [], []
    job = [[case.request for case in found], options.stages, options.kb]
    with journal.answering(options.live, options.bundled, job) as who:
        setup = _setup(options, who)
        if who.live == "groq":
            trace.emit("notice", journal.quota(chosen, found, options.kb))
        for stage in chosen:
            scores.append(board.score(stage, found, categories, options.kb))
            totals.append(scores[-1].as_json(options.prices or models.GROQ_PRICES))
            new = results.lines(scores[-1], setup)
            lines += new
            if earlier:
                totals[-1]["against"] = results.change(earlier, new)
            if terminal.as_json:
                print_json(totals[-1])
    if options.out:
        results.save(options.out, lines)
    if options.svg:
        options.svg.write_text(charts.scoreboard(totals), encoding="utf-8")
    if not terminal.as_json:
        report.failures(terminal, scores, options.replay_command)
        report.tables(terminal, scores, totals, "your prices" if options.prices else "Groq's price")
        for stage, total in zip(chosen, totals, strict=True) if earlier else ():
            report.changes(terminal, stage, total["against"], str(options.against))
    if options.fail_under is not None:
        _require(scores, options.fail_under, each=bool(options.stages))


def _plan(options: Options) -> tuple[list[Stage], list[cases.Case], list[Category]]:
    chosen = stages.chosen(options.stages)
    found = cases.read(options.cases or cases.BUNDLED_CASES)
    categories = cases.read_categories(options.categories) if options.categories else []
    if any("category" in stage.gives for stage in chosen):
        found = cases.labelled(found, categories)
    labels = {check for case in found for check in case.labels}
    if not labels:
        columns = ", ".join(cases.LABELS)
        raise LadderError(f"{found[0].where}: no column says what is right. Add any of {columns}.")
    if options.cases and not options.stages:  # Spend nothing on what these labels can't score.
        chosen = [stage for stage in chosen if labels & set(stage.gives.split())]
    if any("retrieval" in stage.gives for stage in chosen):
        _check_documents(found, options.kb)
    return chosen, found, categories


def _setup(options: Options, who: models.Answerer) -> Json:
    """What a result depends on. A change to any stage's code or prompt changes the digest."""
    code = [path.read_text("utf-8") for path in sorted(settings.ROOT.glob("stages/**/*.py"))]
    return {
        "model": recordings.model_label(who.model),
        "service": models.from_settings().live if who.record else "recorded",
        "kb": options.kb,
        "store": settings.get("LADDER_STORE").lower() or "chroma",
        "categories": options.categories and options.categories.name,
        "stage_code": recordings.digest(code)[:8],
    }


def _replay(
    terminal: Terminal,
    options: Options,
    chosen: list[Stage],
    found: list[cases.Case],
    categories: Sequence[Category],
) -> None:
    """One case, step by step, as the eval ran it."""
    if options.out or options.against or options.svg or options.fail_under is not None:
        raise LadderError("--row replays one case. Leave it out to save, compare or gate a run.")
    case = next((case for case in found if case.row == options.row), None)
    if case is None:
        raise LadderError(f"No case is in row {options.row}. The first is {found[0].where}.")
    with models.answering(journal.replaying(options.live, options.bundled)):
        for stage in chosen:
            secrets = board.staff_only(stage, options.kb)
            verdict = board.try_case(stage, case, categories, options.kb, secrets)
            if terminal.as_json:
                print_json({"stage": stage.id} | verdict.as_json())
            else:
                report.verdict_of(terminal, verdict)


def _require(scores: list[Score], percent: float, each: bool) -> None:
    """Every stage that was named must reach the bar or, if none was named, the best one."""
    ranked = sorted(scores, key=lambda score: score.rate("resolved").fraction or 0)
    for score in ranked if each else ranked[-1:]:
        name, (right, of) = score.headline
        if not of:
            raise LadderError(f"No case can score stage {score.stage.id}. Drop it from --stages.")
        if right * 100 < percent * of:
            raise LadderError(
                f"Stage {score.stage.id} scored {right} of {of} ({right / of:.1%}) on '{name}', "
                f"which is under {percent:g}%."
            )


def _check_documents(found: list[cases.Case], kb: str) -> None:
    """A mistyped id would count as a miss for every stage, so it is an error."""
    from stages.s06_vector_db import open_index

    index = open_index(kb)
    for case in found:
        if case.relevant and not any(
            index.passages(["public", "staff"], id) for id in case.relevant
        ):
            problem = f"the knowledge base '{kb}' has no document '{case.relevant[0]}'"
            remedy = "Correct the id, or name the right one with --kb."
            if kb == BUNDLED and (changed := changes.found()):
                remedy = changed.explain(
                    "To go on, correct that case or take it out, and add --live."
                )
            raise LadderError(f"{case.where}: {problem}. {remedy}")
