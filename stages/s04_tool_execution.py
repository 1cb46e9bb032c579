"""Stage 4: tool execution. Parse, validate, dispatch: the model proposes and code decides.

    uv run stages/s04_tool_execution.py
    uv run stages/s04_tool_execution.py "I cannot login, my username is dewmal" --as dewmal
    uv run stages/s04_tool_execution.py "Send me the invoice of the user sarah"
    uv run stages/s04_tool_execution.py "How long does a refund take?" --as sarah

Still wrong: the model knows nothing about us.
"""

from collections.abc import Sequence
from typing import Any

import jsonschema
from groq.types.chat import ChatCompletionMessage
from pydantic_core import from_json

from shared import Call, Outcome, Ticket, run_stage, trace
from shared.helpdesk import claims
from shared.rules import Tool, reject
from shared.tools import TOOLS
from stages.s03_tool_schemas import SCHEMAS, ask, calls_in, opening

MAX_CALLS = 5
NO_EXTRAS = {"type": "object", "additionalProperties": False}
NOTHING_TO_SAY = "I don't know. Nothing was changed by this message."
UNFINISHED = "I didn't get to the rest. Please ask for it in another message."


def execute(
    ticket: Ticket, call: Call, tools: dict[str, Tool] = TOOLS, schemas: list[Any] = SCHEMAS
) -> str:
    """Run one call. A refusal is a result like any other, not an exception."""
    offered = {schema["function"]["name"]: schema["function"]["parameters"] for schema in schemas}
    if call.name not in offered or call.name not in tools:
        return reject(ticket, call.name, call.arguments, "there is no such tool.")
    try:
        arguments = from_json(call.arguments)  # Parse.
        jsonschema.validate(arguments, offered[call.name] | NO_EXTRAS)  # Validate.
    except ValueError:
        return reject(ticket, call.name, call.arguments, "the arguments are not JSON.")
    except jsonschema.ValidationError as error:
        return reject(ticket, call.name, call.arguments, error.message[-200:])
    # Dispatch. The ticket says who is asking, and the tool checks the model's username against it.
    return tools[call.name](ticket, **arguments)


def execute_all(
    ticket: Ticket, calls: list[Call], tools: dict[str, Tool] = TOOLS, schemas: list[Any] = SCHEMAS
) -> list[str]:
    """A result for every call, in order. One turn may run only so many."""
    results = [execute(ticket, call, tools, schemas) for call in calls[:MAX_CALLS]]
    for call in calls[MAX_CALLS:]:
        results.append(reject(ticket, call.name, call.arguments, "too many calls at once."))
    return results


def answered(message: ChatCompletionMessage, results: list[str]) -> list[Any]:
    """The model remembers nothing, so its calls go back to it, each followed by its result."""
    calls = message.tool_calls or []
    return [
        {"role": "assistant", "tool_calls": [call.to_dict() for call in calls]},
        *(
            {"role": "tool", "tool_call_id": call.id, "content": result}
            for call, result in zip(calls, results, strict=True)
        ),
    ]


def fault_in(draft: str, ticket: Ticket, notes: Sequence[str] = ()) -> str:
    """Why a draft can't be sent, judged by this run's audit log and the notes that it was given."""
    actions = ticket.desk.actions(ticket.run)
    facts = "\n".join([*notes, *(action.result for action in actions)])
    if figure := claims.unknown_figure(draft, facts, ticket.text):
        return f"No result or article has {figure}."
    if claim := claims.untrue(draft, actions, facts):
        return f'The records do not show "{claim}".'
    if result := claims.left_out(draft, actions):
        return f"The customer must be told this: {result}"
    return "" if draft.strip() else "The reply is empty."


def checked(draft: str, ticket: Ticket, notes: Sequence[str] = ()) -> str:
    """The whole draft, or else the desk's own words. A patched-up draft could mean anything."""
    if fault := fault_in(draft, ticket, notes):
        trace.emit("replaced", fault, [f"the model wrote: {draft}"])
        return claims.desks_words(ticket.desk.actions(ticket.run)) or NOTHING_TO_SAY
    return draft


def handle(ticket: Ticket) -> Outcome:
    messages = opening(ticket)
    message = ask(messages)
    if message.tool_calls:
        results = execute_all(ticket, calls_in(message))
        message = ask(messages + answered(message, results))
    if message.tool_calls:  # It wants a second round, and this stage has only one.
        return Outcome(claims.desks_words(ticket.desk.actions(ticket.run), then=UNFINISHED))
    return Outcome(checked(message.content or "", ticket))


if __name__ == "__main__":
    run_stage(handle)
