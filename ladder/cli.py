"""The `ladder` command. Each command imports what it needs when it runs, so all start quickly."""

from pathlib import Path
from typing import Annotated

import typer

from shared import catalogue
from shared.catalogue import JOHN
from shared.command import As, Json, Kb, Request, Step, Thread, Wire, run_one, screen
from shared.domain import BUNDLED

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def flag(name: str, help: str) -> object:
    return typer.Option(name, help=help)


@app.callback(invoke_without_command=True)
def default(
    context: typer.Context,
    user: As = "john",
    kb: Kb = BUNDLED,
    wire: Wire = False,
    step: Step = False,
    as_json: Json = False,
) -> None:
    """Ten stages from keyword rules to an agent. With no command, take the tour."""
    if context.invoked_subcommand is None:
        tour(JOHN, user, kb, wire, step, as_json)
    elif (user, kb, wire, step, as_json) != ("john", BUNDLED, False, False, False):
        context.fail(f"Put the options after '{context.invoked_subcommand}'.")


@app.command()
def tour(
    request: Request = JOHN,
    user: As = "john",
    kb: Kb = BUNDLED,
    wire: Wire = False,
    step: Step = False,
    as_json: Json = False,
) -> None:
    """Take one request through all ten stages."""
    from ladder.tour import take_tour

    with screen(wire, step, as_json) as terminal:
        take_tour(terminal, request, user, kb)


@app.command()
def run(
    stage: Annotated[str, typer.Argument(help="1 to 10, loop, evidence or langgraph.")],
    request: Request = JOHN,
    user: As = "john",
    kb: Kb = BUNDLED,
    wire: Wire = False,
    step: Step = False,
    as_json: Json = False,
    thread: Thread = "",
) -> None:
    """Run one stage."""
    from ladder.stages import handler

    with screen(wire, step, as_json) as terminal:
        chosen = catalogue.find(stage)
        run_one(chosen, lambda: handler(chosen), terminal, request, user, kb, thread)


@app.command()
def chat(
    user: As = "john",
    thread: Thread = "",
    kb: Kb = BUNDLED,
    wire: Wire = False,
    step: Step = False,
    as_json: Json = False,
) -> None:
    """Talk to the stage 10 agent."""
    from ladder.chat import converse

    with screen(wire, step, as_json) as terminal:
        converse(terminal, user, thread, kb)


@app.command()
def threads(
    user: As = "john",
    delete: Annotated[str, typer.Option(metavar="NAME", help="Delete this thread.")] = "",
    as_json: Json = False,
) -> None:
    """List a user's chat threads, or delete one."""
    from ladder.threads import Threads
    from shared.desk import Desk

    with screen(as_json=as_json) as terminal:
        store, owner = Threads(), Desk.on_disk().user(user)
        if delete:
            store.delete(delete, owner)
        terminal.listing(store.of(owner), f"{owner.username} has no threads.")


@app.command()
def approvals(as_json: Json = False) -> None:
    """List the requests that wait for an administrator."""
    from shared.approvals import pending
    from shared.desk import Desk

    with screen(as_json=as_json) as terminal:
        terminal.listing(pending(Desk.on_disk()), "Nothing is waiting for approval.")


@app.command("approve", help="Unlock the account and send the link.")
@app.command("deny", help="Turn a request down.")
def decide(
    context: typer.Context,
    number: Annotated[int, typer.Argument(metavar="ID", help="From `ladder approvals`.")],
    user: As = "john",
    as_json: Json = False,
) -> None:
    from shared import approvals
    from shared.desk import Desk

    with screen(as_json=as_json) as terminal:
        desk = Desk.on_disk()
        result = approvals.decide(desk, number, desk.user(user), context.info_name == "approve")
        terminal.result({"id": number, "result": result}, result)


@app.command()
def ingest(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Files and folders.", show_default="the bundled articles"),
    ] = None,
    kb: Kb = BUNDLED,
    as_json: Json = False,
) -> None:
    """Index your own documents as a knowledge base."""
    from ladder.ingest import ingest_paths

    with screen(as_json=as_json) as terminal:
        ingest_paths(terminal, paths or [], kb.strip().lower())


@app.command("eval")
def evaluate(
    stages: Annotated[str, typer.Option(metavar="1,2,7", help="Which stages to score.")] = "",
    cases: Annotated[Path | None, typer.Option(help="Your cases: CSV or JSON Lines.")] = None,
    categories: Annotated[Path | None, typer.Option(help="Your own labels.")] = None,
    kb: Kb = BUNDLED,
    live: Annotated[bool, flag("--live", "Ask the model, and spend quota.")] = False,
    svg: Annotated[Path | None, typer.Option(help="Also draw the scoreboard here.")] = None,
    as_json: Json = False,
) -> None:
    """Score the stages, on our cases or on yours."""
    from ladder.scoring.command import score_stages

    with screen(as_json=as_json) as terminal:
        score_stages(terminal, stages, cases, categories, kb.strip().lower(), live, svg)


@app.command()
def tokens(
    svg: Annotated[Path | None, typer.Option(help="Also draw the chart here.")] = None,
    as_json: Json = False,
) -> None:
    """Chart stage 5's prompt as the records grow."""
    from ladder.tokens import show_growth

    with screen(as_json=as_json) as terminal:
        show_growth(terminal, svg)


@app.command()
def present(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The loopback port.")] = 8765,
    no_browser: Annotated[bool, flag("--no-browser", "Don't open a browser.")] = False,
    export: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a static site.")] = None,
) -> None:
    """Serve a page for a projector."""
    from ladder.present import content, server

    with screen() as terminal:
        if export:
            terminal.out.print(f"Open {content.export(export)} in a browser.")
    if not export:
        with screen():
            listener = server.listen(port)
        server.serve(listener, browser=not no_browser)


@app.command()
def record(
    requests: Annotated[
        Path | None,
        typer.Argument(help="One request a line, or a cases file.", show_default="the tour"),
    ] = None,
    stages: Annotated[str, typer.Option(metavar="8,9,10", help="Which stages to record.")] = "",
    user: As = "john",
    kb: Kb = BUNDLED,
    shipped: Annotated[bool, flag("--shipped", "Refresh data/recordings instead.")] = False,
) -> None:
    """Rehearse: keep your model's answers, in case it fails."""
    from ladder.record import record_shipped, rehearse

    with screen() as terminal:
        if shipped:
            record_shipped(terminal, stages)
        else:
            rehearse(terminal, requests, stages, user, kb.strip().lower())


@app.command()
def doctor(
    download: Annotated[bool, flag("--download", "Fetch all that offline use needs.")] = False,
) -> None:
    """Say who will answer, and check that everything works."""
    from ladder.doctor import examine

    with screen() as terminal:
        if not examine(terminal, download):
            raise typer.Exit(1)


def main() -> None:
    app(prog_name="ladder")
