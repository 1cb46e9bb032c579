"""`ladder chat`: stage 10, a turn at a time, on the desk that is kept on disk."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ladder import stages
from shared.base import trace
from shared.base.errors import LadderError
from shared.harness import catalogue, runner
from shared.harness.command import report
from shared.harness.terminal import Terminal, print_json
from shared.helpdesk.records import Desk
from shared.helpdesk.threads import Threads
from shared.helpdesk.ticket import Conversation, Ticket
from shared.llm import history, models
from shared.llm.recordings import digest

AGENT = catalogue.find(10)
HISTORY_TURNS = 10
# The passages that a search returns beside its text are for that turn alone.
WITHOUT_METADATA: Any = {"__all__": {"parts": {"__all__": {"metadata"}}}}


def converse(terminal: Terminal, username: str, name: str, kb: str) -> None:
    desk, threads = Desk.on_disk(), Threads.on_disk()
    user = desk.user(username)
    models.current()  # A bad setting should stop us now, not at every turn.
    name = name.strip() or f"{user.username}-{os.urandom(3).hex()}"
    thread = threads.open(name, user)
    trace.emit("stage", f"Chat as {user.username}, in the thread {name}")
    for turn in reversed(threads.latest(thread, 3)):
        trace.emit("earlier", f"{turn['request']}\n> {turn['reply']}")
    trace.emit("keys", "Ctrl-C stops a turn. Type /quit to leave; --thread resumes.")

    failed = False
    for text in messages(terminal, user.username):
        ticket = None
        try:
            ticket = in_thread(runner.new_ticket(text, user.username, kb, desk), threads, thread)
            run = take_turn(threads, ticket)
            if terminal.as_json:
                print_json(run.as_json() | {"thread": name})
        except BrokenPipeError:
            raise
        except (LadderError, OSError) as error:
            terminal.stop_waiting()
            report(error, terminal.as_json)
            failed = True
        except KeyboardInterrupt:
            done = [action.result for action in desk.actions(ticket.run)] if ticket else []
            trace.emit("notice", " Before that: ".join(["Stopped.", *done]))
            if not sys.stdin.isatty():
                raise
    if failed and not sys.stdin.isatty():
        sys.exit(1)


def messages(terminal: Terminal, username: str) -> Iterator[str]:
    interactive = sys.stdin.isatty()
    with suppress(ImportError):
        if interactive:
            import readline  # noqa: F401  (Importing it gives `input` line editing.)
    sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
    while True:
        try:
            text = input(f"\n{username}> " if interactive and not terminal.as_json else "")
        except EOFError:
            terminal.out.line(interactive)
            return
        except KeyboardInterrupt:  # With no turn to stop, it leaves.
            if not interactive:
                raise
            terminal.out.line()
            return
        text = text.removeprefix("\ufeff").strip()
        if text.lower() in ("/quit", "/exit") or (interactive and text.lower() in ("quit", "exit")):
            return
        if text:
            if not interactive:
                trace.emit("request", f"{username}: {text}")
            yield text


def in_thread(ticket: Ticket, threads: Threads, thread: str) -> Ticket:
    """The ticket as this thread's next turn, with as much of the earlier ones as fits."""
    stages.handler(AGENT)  # It loads Pydantic AI faster than a plain import would.
    from pydantic_ai import ModelMessagesTypeAdapter

    rows, turns = threads.latest(thread, HISTORY_TURNS), []
    for row in rows:
        saved = ModelMessagesTypeAdapter.validate_json(row["messages"])
        turns.append(history.Turn(row["request"], row["reply"], saved, _size(saved)))
    # Sent again after a crash, a message is the same run, so the desk won't act on it twice.
    run = digest([thread, rows[0]["id"] if rows else 0, ticket.text.lower()])
    conversation = Conversation(thread, history.that_fits(turns, _plain_turn), threads.said(thread))
    return replace(ticket, conversation=conversation, run=run)


def take_turn(threads: Threads, ticket: Ticket) -> runner.Run:
    from pydantic_ai import ModelMessagesTypeAdapter

    run = runner.run(AGENT, stages.handler(AGENT), ticket)
    # Keep the calls and the reply that was sent. A draft that the check turned down was never said.
    request, reply = _plain_turn(ticket.text, run.outcome.reply)
    first, *rest = run.outcome.messages or [request]
    turn = [first, *filter(_has_a_call_or_a_result, rest), reply]
    saved = ModelMessagesTypeAdapter.dump_json(turn, exclude=WITHOUT_METADATA).decode()
    threads.add(ticket.thread, ticket.text, run.outcome.reply, saved)
    return run


def _has_a_call_or_a_result(message: Any) -> bool:
    return any(getattr(part, "tool_name", None) for part in message.parts)


def _plain_turn(request: str, reply: str) -> list[Any]:
    from pydantic_ai import ModelRequest, ModelResponse, TextPart

    return [ModelRequest.user_text_prompt(request), ModelResponse([TextPart(reply)])]


def _size(turn: list[Any]) -> int:
    parts = [part for message in turn for part in message.parts]
    return sum(
        50 + len(str(getattr(part, "content", None) or getattr(part, "args", ""))) for part in parts
    )
