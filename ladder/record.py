"""`ladder record`: ask the model whatever has no recording yet, and keep its answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ladder import stages, tour
from ladder.scoring import board, cases
from shared.base import settings, tables, trace
from shared.base.errors import LadderError
from shared.base.files import read_text
from shared.domain import BUNDLED, Category
from shared.harness import catalogue, runner
from shared.harness.catalogue import JOHN, Script, Stage
from shared.harness.terminal import Terminal
from shared.llm import changes, models

PRACTICE = settings.DATA / "practice"  # The tickets and labels of the lesson on evals.


class Job(NamedTuple):
    stage: Stage
    script: Script
    categories: Sequence[Category] = ()


def rehearse(terminal: Terminal, file: Path | None, names: str, user: str, kb: str) -> None:
    who = models.current()
    if who.live is None:
        raise LadderError("LADDER_LLM=recorded can't record. Unset it, or name who should answer.")
    if file and file.suffix.lower() in tables.SUFFIXES:
        requests = [Script(case.user, case.turns) for case in cases.read(file, default_user=user)]
    else:
        lines = read_text(file).splitlines() if file else [JOHN]
        requests = [Script(user, [line]) for line in lines if line.strip()]
    for script in requests:
        runner.new_ticket(script.turns[0], script.user)  # Find a bad line before spending anything.
    jobs = [Job(stage, script) for script in requests for stage in stages.chosen(names)]
    _record(terminal, jobs, kb, who, models.own_recordings())


def record_shipped(terminal: Terminal, names: str) -> None:
    """Each stage's examples, and the bundled cases on the ten stages, by the embedded model."""
    if settings.get("CHROMA_URL") or settings.get("LADDER_STORE").lower() == "pinecone":
        raise LadderError(
            "Shipped recordings use embedded Chroma. Unset CHROMA_URL and LADDER_STORE."
        )
    if settings.web_is_on():
        raise LadderError("Shipped recordings must replay with no network. Unset LADDER_WEB.")
    chosen = stages.chosen(names) if names else catalogue.STAGES
    jobs = [Job(stage, script) for stage in chosen for script in stage.scripts()]
    bundled = cases.read(cases.BUNDLED_CASES)
    scored = [stage for stage in chosen if stage in catalogue.LADDER and stage.gives]
    jobs += [Job(stage, Script(case.user, case.turns)) for stage in scored for case in bundled]
    jobs += [job for job in _practice() if job.stage in chosen]
    recorded_from = changes.digests()
    used = _record(terminal, jobs, BUNDLED, models.Answerer("embedded"), models.SHIPPED)
    if not names:  # Only a full run knows what is unused.
        unused = [path for path in models.SHIPPED.glob("*.json") if path.name not in used]
        for path in unused:
            path.unlink()
        changes.save(recorded_from)
        terminal.out.print(f"Removed {len(unused)} that nothing uses.")


def _practice() -> list[Job]:
    tickets = [Script(case.user, case.turns) for case in cases.read(PRACTICE / "tickets.csv")]
    labels = [cases.read_categories(PRACTICE / name) for name in ("before.csv", "after.csv")]
    return [Job(catalogue.find(2), ticket, each) for each in labels for ticket in tickets]


def _record(
    terminal: Terminal, jobs: list[Job], kb: str, who: models.Answerer, folder: Path
) -> set[str]:
    model = who.live_model
    calls = []
    with models.answering(who._replace(model=model, replay=(folder,), record=folder, patience=120)):
        for done, (stage, script, categories) in enumerate(jobs):
            trace.progress("recording", done, len(jobs))
            with trace.only("notice", "waiting"):
                try:
                    runs = board.turn_by_turn(stage, script.turns, script.user, kb, categories)
                    for turn, run in enumerate(runs, 1):
                        calls += run.calls
                        if turn in script.approvals:
                            tour.administer(run)
                except runner.RunError as error:
                    if not error.one_request:
                        raise
                    calls += error.run.calls
                    request = error.run.ticket.text[:60]
                    trace.emit("notice", f"{stage.heading} failed on '{request}': {error}")
    used = {call["recording"] for call in calls}
    new = sum(call["source"] != "recorded" for call in calls)
    terminal.result(None, f"{len(used)} answers from {model} are in {folder}; {new} are new.")
    return used
