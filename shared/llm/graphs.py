"""LangGraph on our transport. It is an optional extra."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import httpx

from shared.base.database import explaining
from shared.base.errors import MissingExtra
from shared.domain import Call
from shared.helpdesk.checkpoints import Checkpoints, thread_id
from shared.helpdesk.records import Desk
from shared.helpdesk.ticket import Ticket
from shared.llm import history
from shared.llm.models import MODEL
from shared.llm.transport import CONNECTION, Transport
from shared.rules import as_dict

try:
    from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
    from langchain_groq import ChatGroq
    from langgraph.checkpoint.base import BaseCheckpointSaver
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.checkpoint.sqlite import SqliteSaver
except ImportError:
    raise MissingExtra(
        "Error: This side trip needs LangGraph. In the project's folder, run "
        '`pip install -e ".[langgraph]"`, or use `uv run --extra langgraph`.'
    ) from None

__all__ = ["calls_in", "chat_model", "checkpoints", "recent", "thread_id", "with_transcript"]


class _ChatGroq(ChatGroq):
    def _create_chat_result(self, response: Any, params: Any) -> Any:
        """LangChain raises on arguments that are JSON but no object. We refuse and audit them."""
        for call in response.choices[0].message.tool_calls or []:
            call.function.arguments = json.dumps(as_dict(call.function.arguments))
        return super()._create_chat_result(response, params)


chat_model = _ChatGroq(
    model=MODEL,
    temperature=0,
    **CONNECTION,
    http_client=httpx.Client(transport=Transport()),
    http_async_client=httpx.AsyncClient(transport=Transport()),
)
_in_memory: WeakKeyDictionary[Desk, InMemorySaver] = WeakKeyDictionary()


@contextmanager
def checkpoints(ticket: Ticket) -> Iterator[BaseCheckpointSaver[str]]:
    """A named thread lasts as long as its desk. Otherwise the run starts afresh, like any stage."""
    if not ticket.thread:
        yield InMemorySaver()
    elif not ticket.desk.lasting:
        yield _in_memory.setdefault(ticket.desk, InMemorySaver())
    else:
        path = Checkpoints.file()
        with explaining(path), SqliteSaver.from_conn_string(str(path)) as saver:
            try:
                yield saver
            finally:
                Checkpoints().keep_latest(thread_id(ticket.user, ticket.thread))


def calls_in(message: AnyMessage) -> list[tuple[str, Call]]:
    """A message's calls, each with its id."""
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    return [(str(call["id"]), Call(call["name"], json.dumps(call["args"]))) for call in calls]


def recent(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """This turn, after as much of the finished turns before it as fits."""
    latest = max(n for n, message in enumerate(messages) if isinstance(message, HumanMessage))
    return [*history.that_fits(_finished(messages)[::-1], _plain_turn), *messages[latest:]]


def with_transcript(ticket: Ticket, messages: Sequence[AnyMessage]) -> Ticket:
    """The ticket with what was said before it, which a hand-over passes on."""
    said = [(turn.request, turn.reply) for turn in _finished(messages)]
    return replace(ticket, conversation=ticket.conversation._replace(said=said))


def _finished(messages: Sequence[AnyMessage]) -> list[history.Turn[AnyMessage]]:
    starts = [n for n, message in enumerate(messages) if isinstance(message, HumanMessage)]
    return [
        history.Turn(turn[0].text, turn[-1].text, turn, sum(len(m.text) for m in turn))
        for turn in (messages[start:end] for start, end in pairwise(starts))
        if isinstance(turn[-1], AIMessage) and not calls_in(turn[-1])
    ]


def _plain_turn(request: str, reply: str) -> list[AnyMessage]:
    return [HumanMessage(request), AIMessage(reply)]
