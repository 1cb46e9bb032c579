"""A stage's command line, shared by `python stages/...` and `ladder run`."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from shared import catalogue, runner, trace
from shared.catalogue import JOHN, Stage
from shared.desk import Desk
from shared.domain import BUNDLED
from shared.errors import LadderError
from shared.runner import Handler
from shared.terminal import Terminal, console, plain, print_json

Request = Annotated[str, typer.Argument(help="What the customer wrote.", show_default="John's")]
As = Annotated[str, typer.Option("--as", metavar="USER", help="Who is asking.")]
Kb = Annotated[str, typer.Option("--kb", metavar="NAME", help="Which knowledge base to use.")]
Wire = Annotated[bool, typer.Option("--wire", help="Show each request and response in full.")]
Step = Annotated[bool, typer.Option("--step", help="Wait for a key before each step.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Thread = Annotated[str, typer.Option("--thread", metavar="NAME", help="A conversation to resume.")]


@contextmanager
def screen(wire: bool = False, step: bool = False, as_json: bool = False) -> Iterator[Terminal]:
    """Draw the trace, and end a failure with one line on standard error."""
    terminal = Terminal(wire, step, as_json)
    try:
        with trace.watching(terminal):
            try:
                yield terminal
            finally:
                terminal.stop_waiting()
    except BrokenPipeError:
        raise  # The reader has left, as `head` does. Typer ends quietly.
    except (LadderError, OSError) as error:
        report(error, as_json)
        raise typer.Exit(1) from error


def report(error: Exception, as_json: bool) -> None:
    if as_json and isinstance(error, runner.RunError) and error.run.actions:
        print_json(error.run.as_json() | {"error": str(error)})
    remedy = (
        "" if isinstance(error, LadderError) else ". Check the path, its permissions and the disk."
    )
    console(stderr=True).out(f"Error: {' '.join(plain(str(error)).split())}{remedy}")


def run_one(
    stage: Stage,
    load: Callable[[], Handler],
    terminal: Terminal,
    request: str,
    user: str,
    kb: str,
    thread: str,
) -> None:
    if thread and stage.id != "langgraph":
        raise LadderError("Only `ladder chat` and the langgraph side trip keep a --thread.")
    ticket = runner.new_ticket(request, user, kb, Desk.on_disk() if thread else None)
    ticket.thread = thread
    runner.announce(stage, ticket)
    result = runner.run(stage, load(), ticket)
    if terminal.as_json:
        print_json(result.as_json())
    elif request == JOHN and stage in catalogue.STAGES:
        terminal.out.print("\nMore to try, with no key and no download:", style="dim")
        for text, name in stage.examples()[1:]:
            who = "" if name == "john" else f" --as {name}"
            quoted = f'"{text}"' if "$" not in text else shlex.quote(text)
            terminal.out.out(f"  ladder run {stage.id} {quoted}{who}", style="dim")


def run_stage(handle: Handler) -> None:
    """Give a stage file its command line."""
    name = Path(sys.argv[0]).stem
    own = Stage(name, name, name, "", "")  # A learner's copy or new stage runs like the others.
    stage = next((stage for stage in catalogue.STAGES if stage.path.stem == name), own)
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

    @app.command(help=stage.heading)
    def main(
        request: Request = JOHN,
        user: As = "john",
        kb: Kb = BUNDLED,
        wire: Wire = False,
        step: Step = False,
        as_json: Json = False,
        thread: Thread = "",
    ) -> None:
        with screen(wire, step, as_json) as terminal:
            run_one(stage, lambda: handle, terminal, request, user, kb, thread)

    app()
