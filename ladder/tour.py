"""One request through all ten stages, ending on a comparison."""

from ladder import stages
from shared.base import trace
from shared.base.errors import LadderError
from shared.harness import catalogue, runner
from shared.harness.runner import Run
from shared.harness.terminal import Terminal, print_json
from shared.helpdesk import approvals
from shared.tools import TOOLS

DID = {
    "proposed": "proposed {}",
    "done": "ran {}",
    "refused": "refused {}",
    "failed": "failed at {}",
    "pending_approval": "asked for approval",
}


def take_tour(terminal: Terminal, request: str, user: str, kb: str) -> None:
    runs, failed = [], []
    unrecorded = None  # An experiment spoils only some stages, so it is explained at the end.
    for stage in catalogue.LADDER:
        problem = {}
        try:
            runs.append(stages.run(stage, runner.new_ticket(request, user, kb)))
        except runner.RunError as error:
            if _is_unrecorded(error):
                unrecorded = unrecorded or error.cause
                trace.emit("notice", "No recording fits this stage's prompt. The tour goes on.")
            elif error.one_request:
                trace.emit("notice", f"{error} The tour goes on.")
            else:
                raise
            runs.append(error.run)
            failed.append(stage)
            problem = {"error": str(error)}
        if terminal.as_json:
            print_json(runs[-1].as_json() | problem)
    if not terminal.as_json:
        _conclude(terminal, runs, failed)
    if unrecorded:
        raise unrecorded


def _is_unrecorded(error: runner.RunError) -> bool:
    from shared.llm.recordings import Missing  # It loads the SDK, which stage 1 doesn't wait for.

    return isinstance(error.cause, Missing)


def _conclude(terminal: Terminal, runs: list[Run], failed: list[catalogue.Stage]) -> None:
    administer(runs[-1])
    trace.emit("stage", "The ladder")
    terminal.table(
        ["Stage", "Who decided", "What it knew", "What it did", "Calls", "Tokens", "Time"],
        [row(run, run.stage in failed) for run in runs],
    )
    if any(call["source"] == "recorded" for run in runs for call in run.calls):
        terminal.out.print("Times count each recorded answer as it first ran.", style="dim")
    terminal.out.print('Now try your own: ladder run 10 "..." --as sarah', style="dim")


def administer(run: Run) -> None:
    """Close the story: a person, not a model, decides what the last run left waiting."""
    desk = run.ticket.desk
    for request in approvals.pending(desk):
        trace.emit("stage", "An administrator decides")
        trace.emit("request", f"admin approves request {request['id']}")
        try:
            decision = approvals.decide(desk, request["id"], desk.user("admin"), True, TOOLS)
        except LadderError as error:
            decision = str(error)
        trace.emit("audit", decision)


def row(run: Run, failed: bool) -> list[object]:
    outcome = "failed" if failed and not run.actions else did(run)
    return [run.stage.id, run.stage.decider, knew(run), outcome, *spent(run)]


def knew(run: Run) -> str:
    records = max((e.data["count"] for e in run.events if e.kind == "records"), default=0)
    passages = len({p for e in run.events if e.kind == "search" for p in e.data["passages"]})
    articles = max((e.data["count"] for e in run.events if e.kind == "articles"), default=0)
    counts = {"record": records, "article": articles, "passage": passages}
    known = [f"{n} {thing}{'s' * (n > 1)}" for thing, n in counts.items() if n]
    return ", ".join(known) or "the request"


def did(run: Run) -> str:
    if run.actions:
        return ", ".join(DID[action.status].format(action.tool) for action in run.actions)
    if "answer" in run.stage.gives and run.outcome.reply:
        return "replied"
    if run.outcome.category:
        return f"said {run.outcome.category}"
    return "proposed nothing" if run.calls else "listed passages"


def spent(run: Run) -> list[str]:
    return [str(len(run.calls)), f"{sum(run.tokens):,}", f"{run.seconds:.1f} s"]
