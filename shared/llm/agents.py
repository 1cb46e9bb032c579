"""Pydantic AI on our transport and our audit log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import httpx
import pydantic_ai
from groq import AsyncGroq
from pydantic_ai import ModelMessage, ToolCallPart, ToolReturnPart
from pydantic_ai.models.groq import GroqModel
from pydantic_ai.providers.groq import GroqProvider

from shared import rules
from shared.base.loops import notebook_safe
from shared.domain import Action, Passage
from shared.helpdesk.ticket import Ticket
from shared.llm.models import GROQ_MODEL, MODEL
from shared.llm.transport import CONNECTION, Transport

__all__ = ["auditing", "found_in", "model", "notebook_safe", "results_in"]

pydantic_ai.BANNER_ENABLED = False  # This turns off its update check too.

_http = httpx.AsyncClient(transport=Transport(caller_repairs_calls=True))
model = GroqModel(
    MODEL,
    provider=GroqProvider(groq_client=AsyncGroq(**CONNECTION, http_client=_http)),
    # Requests have one shape whoever answers, so that a recording made in one mode fits another.
    profile=GroqProvider.model_profile(GROQ_MODEL),
    # By default it puts 120 words of its own ahead of our instructions.
    settings={"temperature": 0, "framing_announcement": "never"},
)


def results_in(messages: Sequence[ModelMessage]) -> list[str]:
    """The text of every tool's result in these messages."""
    parts = [part for message in messages for part in message.parts]
    return [part.model_response_str() for part in parts if isinstance(part, ToolReturnPart)]


def found_in(messages: Sequence[ModelMessage]) -> list[Passage]:
    """The passages that the searches in these messages returned beside their text."""
    results = [p for message in messages for p in message.parts if isinstance(p, ToolReturnPart)]
    extras = [result.metadata for result in results if isinstance(result.metadata, list)]
    return [item for extra in extras for item in extra if isinstance(item, Passage)]


@contextmanager
def auditing(ticket: Ticket, searches: tuple[str, ...]) -> Iterator[None]:
    """Audit the calls that never reach the desk's own rules.

    Those are the ones that Pydantic AI turns away, and the ones to a plain `@agent.tool`.
    """
    with pydantic_ai.capture_run_messages() as messages:
        try:
            yield
        finally:
            parts = [part for message in messages[len(ticket.history) :] for part in message.parts]
            results = {p.tool_call_id: p for p in parts if isinstance(p, ToolReturnPart)}
            guarded = {action.tool for action in ticket.desk.actions(ticket.run)}
            for call in parts:
                if not isinstance(call, ToolCallPart) or call.tool_name in searches:
                    continue
                name, arguments = call.tool_name, call.args_as_json_str()
                result = results.get(call.tool_call_id)
                if result is None or result.outcome != "success":
                    problem = result.model_response_str() if result else "it was not run."
                    rules.reject(ticket, name, arguments, problem)
                elif name not in guarded:  # Its result was for the model, so none is logged.
                    action = Action(name, rules.as_dict(arguments), "done", "")
                    ticket.desk.audit(ticket.run, ticket.user, action, "It has no desk rules.")
