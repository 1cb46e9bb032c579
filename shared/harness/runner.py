"""Run one request through one stage, and gather what happened. Every command comes through here."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from shared import rules
from shared.base import settings, trace
from shared.base.errors import CaseError, LadderError, behind
from shared.domain import BUNDLED, Action, Outcome
from shared.harness.catalogue import Stage
from shared.helpdesk.records import Desk
from shared.helpdesk.ticket import Ticket

MAX_CHARACTERS = 20_000
Handler = Callable[[Ticket], Outcome]


@dataclass
class Run:
    stage: Stage
    ticket: Ticket
    outcome: Outcome = field(default_factory=Outcome)
    actions: list[Action] = field(default_factory=list)
    events: list[trace.Event] = field(default_factory=list)
    elapsed: float = 0

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [event.data for event in self.events if event.kind == "model"]

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(passage.source for passage in self.outcome.sources))

    @property
    def tokens(self) -> tuple[int, int]:
        return sum(c["tokens"][0] for c in self.calls), sum(c["tokens"][1] for c in self.calls)

    @property
    def seconds(self) -> float:
        """How long it took, with each recorded answer at the time that it first took."""
        return self.elapsed + float(
            sum(c["seconds"] for c in self.calls if c["source"] == "recorded")
        )

    def as_json(self) -> dict[str, Any]:
        last = self.calls[-1] if self.calls else None
        return {
            "stage": self.stage.id,
            "request": self.ticket.text,
            "user": self.ticket.user.username,
            "category": self.outcome.category,
            "reply": self.outcome.reply,
            "sources": self.sources,
            "actions": [action._asdict() for action in self.actions],
            "model": last and {name: last[name] for name in ("name", "source", "date")},
            "usage": {
                "requests": len(self.calls),
                "input_tokens": self.tokens[0],
                "output_tokens": self.tokens[1],
            },
            "seconds": round(self.seconds, 3),
        }


class RunError(LadderError):
    """A run that failed part of the way. What it had done is still done, and is reported."""

    def __init__(self, cause: LadderError, run: Run) -> None:
        done = [f"{action.tool} ({action.status}): {action.result}" for action in run.actions]
        super().__init__(" Before that: ".join([str(cause), " ".join(done)]) if done else cause)
        self.one_request = isinstance(cause, CaseError)
        self.cause, self.run = cause, run


def new_ticket(text: str, username: str, kb: str = BUNDLED, desk: Desk | None = None) -> Ticket:
    """A request from this user. With no desk, it goes to a fresh copy of the company."""
    if not text.strip():
        raise LadderError('The request is empty. Give one in quotes, like "I forgot my password".')
    if len(text) > MAX_CHARACTERS:
        raise LadderError(
            f"The request has {len(text):,} characters. Shorten it to {MAX_CHARACTERS:,} or fewer."
        )
    desk = desk or Desk()
    user = desk.user(username)
    text = settings.redact(text.strip()).encode(errors="replace").decode()
    return Ticket(text, user, desk, kb)


def announce(stage: Stage, ticket: Ticket) -> None:
    trace.emit("stage", stage.heading)
    trace.emit("request", f"{ticket.user.username}: {ticket.text}")


def run(stage: Stage, handle: Handler, ticket: Ticket) -> Run:
    result, started = Run(stage, ticket), time.perf_counter()
    try:
        with trace.watching(result.events.append):
            outcome = handle(ticket)
    except Exception as error:
        cause = behind(error)
        if isinstance(cause, OSError) and cause is not error:
            raise cause from None  # A full disk or a closed pipe, which the command line explains.
        if not isinstance(cause, LadderError):
            raise  # A mistake in the code, probably a learner's own: they need the traceback.
        with suppress(LadderError):  # The desk itself may be what failed.
            result.actions = ticket.desk.actions(ticket.run)
        result.elapsed = time.perf_counter() - started
        raise RunError(cause, result) from error
    proposed = [
        Action(c.name, rules.as_dict(c.arguments), "proposed", "") for c in outcome.proposals
    ]
    result.outcome, result.actions = outcome, proposed + ticket.desk.actions(ticket.run)
    result.elapsed = time.perf_counter() - started
    _conclude(result)
    return result


def _conclude(run: Run) -> None:
    if run.outcome.category:
        trace.emit("category", run.outcome.category)
    for call in run.outcome.proposals:
        trace.emit("proposal", f"{call.name} {call.arguments}", ["only text: nothing has run"])
    if run.calls and not any(run.outcome):
        trace.emit("proposal", "none", ["the model chose no tool, so nothing has run"])
    if run.outcome.reply:
        trace.emit("reply", run.outcome.reply)
    if run.outcome.sources and run.calls:
        labels = dict.fromkeys(f"[{p.source}] {p.label}" for p in run.outcome.sources)
        trace.emit("sources", "\n".join(labels))
    if done := [f"{a.tool}: {a.status}" for a in run.actions if a.status != "proposed"]:
        trace.emit("audit", "\n".join(done))
