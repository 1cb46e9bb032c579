"""The `ladder` command. Each command imports what it needs when it runs, so all start quickly."""

import re
from pathlib import Path
from typing import Any

import click

from shared.base.errors import LadderError
from shared.harness import catalogue
from shared.harness.catalogue import JOHN
from shared.harness.command import (
    AS,
    JSON,
    KB,
    REQUEST,
    STEP,
    THREAD,
    WIRE,
    run_one,
    screen,
    with_options,
)

FILE = click.Path(path_type=Path)
STAGES = click.option("--stages", default="", metavar="1,2,7-10", help="Default: all ten.")
SVG = click.option("--svg", type=FILE, help="Also draw the picture, in this file.")


def _percent(text: str) -> float:
    if not re.fullmatch(r"(100|\d\d?(\.\d+)?)%?", text) or re.fullmatch(r"0\.\d+", text):
        raise click.BadParameter("give a percentage from 0 to 100, like 85.")
    return float(text.removesuffix("%"))


def _prices(text: str) -> tuple[float, float]:
    if not (found := re.fullmatch(r"\$?(\d*\.?\d+)[, ]+\$?(\d*\.?\d+)", text.strip())):
        raise click.BadParameter("give the prices of a million tokens in and out, like 0.15,0.60.")
    return float(found[1]), float(found[2])


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@with_options(AS, KB, WIRE, STEP, JSON)
@click.pass_context
def main(context: click.Context, /, **options: Any) -> None:
    """Ten stages from keyword rules to an agent. With no command, take the tour."""
    sources = {context.get_parameter_source(name) for name in options}
    if context.invoked_subcommand is None:
        context.invoke(tour, request=JOHN, **options)
    elif click.core.ParameterSource.COMMANDLINE in sources:
        context.fail(f"Put the options after '{context.invoked_subcommand}'.")


@main.command()
@with_options(REQUEST, AS, KB, WIRE, STEP, JSON)
def tour(request: str, user: str, kb: str, **display: bool) -> None:
    """Take one request through all ten stages."""
    from ladder.tour import take_tour

    with screen(**display) as terminal:
        take_tour(terminal, request, user, kb)


@main.command()
@with_options(click.argument("stage"), REQUEST, AS, KB, THREAD, WIRE, STEP, JSON)
def run(stage: str, request: str, user: str, kb: str, thread: str, **display: bool) -> None:
    """Run one stage: 1 to 10, first, loop, evidence or langgraph."""
    from ladder.stages import handler

    with screen(**display) as terminal:
        chosen = catalogue.find(stage)
        run_one(chosen, lambda: handler(chosen), terminal, request, user, kb, thread)


@main.command()
@with_options(AS, THREAD, KB, WIRE, STEP, JSON)
def chat(user: str, thread: str, kb: str, **display: bool) -> None:
    """Talk to the stage 10 agent."""
    from ladder.chat import converse

    with screen(**display) as terminal:
        converse(terminal, user, thread, kb)


@main.command()
@click.option("--delete", metavar="NAME", help="Delete this thread.")
@with_options(AS, JSON)
def threads(delete: str | None, user: str, as_json: bool) -> None:
    """List a user's threads, from chat and from LangGraph, or delete one."""
    from shared.helpdesk.checkpoints import Checkpoints
    from shared.helpdesk.records import Desk
    from shared.helpdesk.threads import Threads

    with screen(as_json=as_json) as terminal:
        stores, owner = (Threads.on_disk(), Checkpoints()), Desk.on_disk().user(user)
        if delete and not sum(store.delete(delete, owner) for store in stores):
            raise LadderError(
                f"{owner.username} has no thread '{delete}'. `ladder threads --as USER` lists them."
            )
        found = [thread for store in stores for thread in store.of(owner)]
        terminal.listing(found, f"{owner.username} has no threads.")


@main.command()
@with_options(AS, JSON)
def tickets(user: str, as_json: bool) -> None:
    """Read the tickets that chats handed over, each with its transcript."""
    from ladder.tickets import show_tickets

    with screen(as_json=as_json) as terminal:
        show_tickets(terminal, user)


@main.command()
@JSON
def approvals(as_json: bool) -> None:
    """List the requests that wait for an administrator."""
    from shared.helpdesk.approvals import pending
    from shared.helpdesk.records import Desk

    with screen(as_json=as_json) as terminal:
        terminal.listing(pending(Desk.on_disk()), "Nothing is waiting for approval.")


@main.command()
@with_options(click.argument("id", type=int), AS, JSON)
def approve(id: int, user: str, as_json: bool) -> None:
    """Approve a request, which runs the call that was waiting."""
    _decide(id, user, as_json, approve=True)


@main.command()
@with_options(click.argument("id", type=int), AS, JSON)
def deny(id: int, user: str, as_json: bool) -> None:
    """Turn a request down."""
    _decide(id, user, as_json, approve=False)


def _decide(id: int, user: str, as_json: bool, approve: bool) -> None:
    from shared.helpdesk.approvals import decide
    from shared.helpdesk.records import Desk
    from shared.tools import TOOLS

    with screen(as_json=as_json) as terminal:
        desk = Desk.on_disk()
        result = decide(desk, id, desk.user(user), approve, TOOLS)
        terminal.result({"id": id, "result": result}, result)


@main.command()
@click.option(
    "--access",
    type=click.Choice(["staff", "public"], case_sensitive=False),
    help="Keep all that is under these paths to staff, from now on. 'public' undoes that.",
)
@with_options(click.argument("paths", nargs=-1, type=FILE), KB, JSON)
def ingest(paths: tuple[Path, ...], access: str | None, kb: str, as_json: bool) -> None:
    """Index your own files and folders as a knowledge base."""
    from ladder.ingest import ingest_paths

    with screen(as_json=as_json) as terminal:
        ingest_paths(terminal, list(paths), kb, access or "")


@main.command("eval")
@click.option("--cases", type=FILE, help="Your cases, as CSV or JSON Lines.")
@click.option("--categories", type=FILE, help="Your labels, in place of ours.")
@click.option("--live", is_flag=True, help="Ask the model, even if that spends quota.")
@click.option("--row", type=int, help="Replay the case in this row, step by step.")
@click.option("--out", type=FILE, help="Save every case's result, as JSON Lines.")
@click.option("--against", type=FILE, help="Compare with the run that --out saved there.")
@click.option(
    "--fail-under", metavar="PERCENT", type=_percent, help="Exit with 1 below this score."
)
@click.option("--prices", metavar="IN,OUT", type=_prices, help="Dollars for a million tokens.")
@with_options(STAGES, KB, SVG, WIRE, JSON)
def evaluate(as_json: bool, wire: bool, **options: Any) -> None:
    """Score the stages, on our cases or on yours."""
    from ladder.scoring import command

    with screen(wire=wire, as_json=as_json) as terminal:
        if wire and options["row"] is None:
            raise LadderError("--wire shows one case. Add --row N.")
        command.evaluate(terminal, command.Options(**options))


@main.command()
@with_options(SVG, JSON)
def tokens(svg: Path | None, as_json: bool) -> None:
    """Chart stage 5's prompt as the help centre grows."""
    from ladder.tokens import show_growth

    with screen(as_json=as_json) as terminal:
        show_growth(terminal, svg)


@main.command()
@click.option("--port", default=8765, type=click.IntRange(0, 65535), help="0 takes any free one.")
@click.option("--no-browser", is_flag=True, help="Don't open a browser.")
@click.option("--export", type=FILE, metavar="DIR", help="Write the tour as a static site.")
def present(port: int, no_browser: bool, export: Path | None) -> None:
    """Serve a page for a projector."""
    from ladder.present import server
    from ladder.present.export import write_site

    with screen() as terminal:
        if export:
            terminal.result(None, f"Open {write_site(export)} in a browser.")
            return
        listener = server.listen(port)
    server.serve(listener, browser=not no_browser)


@main.command()
@click.option("--port", default=8766, type=click.IntRange(0, 65535), help="0 takes any free one.")
def serve(port: int) -> None:
    """Serve the embedded model, so that any Groq or OpenAI program runs with no key."""
    from ladder import loopback
    from ladder.serve import prepare

    with screen() as terminal:
        app, listener = prepare(terminal, port)
    loopback.run(app, listener)


@main.command()
@click.option("--shipped", is_flag=True, help="Refresh data/recordings instead.")
@with_options(click.argument("file", type=FILE, required=False), STAGES, AS, KB)
def record(file: Path | None, stages: str, user: str, kb: str, shipped: bool) -> None:
    """Rehearse: keep your model's answers, in case it fails.

    It runs the tour, or the requests in FILE: one a line, or a file of cases.
    """
    from ladder.record import record_shipped, rehearse

    with screen() as terminal:
        if shipped:
            record_shipped(terminal, stages)
        else:
            rehearse(terminal, file, stages, user, kb)


@main.command()
@click.option("--download", is_flag=True, help="Fetch all that is needed to run offline.")
def doctor(download: bool) -> None:
    """Say who will answer, and check that everything works."""
    from ladder.doctor import examine

    with screen() as terminal:
        if not examine(terminal, download):
            raise SystemExit(1)
