"""The rules that every tool call passes through, whatever the model sent."""

import json
from collections.abc import Callable, Coroutine
from functools import wraps
from inspect import iscoroutine, signature
from typing import Any, NamedTuple

from shared.base import settings, trace
from shared.base.database import StorageError
from shared.domain import Action
from shared.helpdesk.ticket import ApprovedTicket, Ticket

Tool = Callable[..., str]  # It takes the ticket, then the model's arguments.
PREFIXES = {
    "done": "",
    "pending_approval": "Not done yet. ",
    "refused": "Refused. ",
    "failed": "Failed. ",
}


class Result(NamedTuple):
    status: str  # done, refused or pending_approval
    text: str  # What the model and the user are told.
    rule: str  # Why, for the trace and the audit log.


Unguarded = Callable[..., Result | Coroutine[Any, Any, Result]]


def desk_tool(function: Unguarded) -> Tool:
    """Guard a function of (ticket, ...): authorise it, run it once, and audit it.

    It acts on the account in its `username` argument or, if it has none, on the asker's own.
    If it returns "pending_approval", the call is stored, and runs again with `ticket.approved`
    when an administrator agrees. It may be `async`; the guarded tool is called without `await`.
    """

    @wraps(function)
    def guarded(ticket: Ticket, *args: Any, **kwargs: Any) -> str:
        _, *given = signature(function).bind(ticket, *args, **kwargs).arguments.items()
        arguments = dict(given)
        if isinstance(arguments.get("username"), str):
            arguments["username"] = arguments["username"].strip().lower()
        if isinstance(ticket, ApprovedTicket):
            ticket = ticket.as_seen_by(function.__name__)
        with ticket.desk.transaction():  # The effect and its audit line are saved together.
            action, rule = _call_once(function, ticket, arguments)
        return _shown(action, rule)

    return guarded


def _call_once(
    function: Unguarded, ticket: Ticket, arguments: dict[str, Any]
) -> tuple[Action, str]:
    desk, name = ticket.desk, function.__name__
    logged = json.loads(json.dumps(arguments, default=_as_json))
    for action in desk.actions(ticket.run):
        if (action.tool, action.arguments) == (name, logged) and action.took_effect:
            rule = "A repeated call has one effect."
            desk.audit(ticket.run, ticket.user, action, rule, repeated=True)
            return action, rule

    username = arguments.get("username")
    username = ticket.user.username if username is None else str(username)
    result = _forbidden(ticket, username) or _attempt(function, ticket, arguments)
    told, request = PREFIXES[result.status] + result.text, None
    if result.status == "pending_approval":
        request = desk.hold(name, logged, username, ticket.user, ticket.text, ticket.kb)
        told += f" Request {request} is waiting for approval."
    action = Action(name, logged, result.status, told)
    desk.audit(ticket.run, ticket.user, action, result.rule, request=request)
    return action, result.rule


def _attempt(function: Unguarded, ticket: Ticket, arguments: dict[str, Any]) -> Result:
    """Run the tool. If it raises, what it wrote to the desk is undone, and the run goes on."""
    try:
        with ticket.desk.transaction():
            returned = function(ticket, **arguments)
            result = _awaited(returned) if iscoroutine(returned) else returned
            if not isinstance(result, Result) or result.status not in PREFIXES:
                raise TypeError("a desk tool returns Result(status, text, rule)")
            if result.status == "pending_approval" and ticket.approved:
                raise RuntimeError("it asked for approval again, without checking ticket.approved")
            return result
    except StorageError:
        raise  # The desk itself is at fault, so nothing can be audited.
    except Exception as error:
        said = " ".join(settings.redact(str(error)).split())[:300].rstrip(".")
        text = f"{function.__name__} did not finish: {said or type(error).__name__}."
        return Result("failed", text, f"The tool raised {type(error).__name__}, and was undone.")


def _awaited(coroutine: Coroutine[Any, Any, Result]) -> Result:
    import asyncio

    from shared.base.loops import notebook_safe

    return notebook_safe(asyncio.run)(coroutine)


def _as_json(value: object) -> Any:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, fallback=str)


def _forbidden(ticket: Ticket, username: str) -> Result | None:
    # Ownership comes first, so that a refusal doesn't tell a customer who else has an account.
    if username != ticket.user.username and not ticket.user.staff:
        rule = "A customer acts on their own account only."
        return Result("refused", "Support can only help you with your own account.", rule)
    if not ticket.desk.account(username):
        return Result("refused", f"There is no user {username!r}.", "The user must exist.")
    return None


def reject(ticket: Ticket, tool: str, arguments: str, problem: str) -> str:
    """Audit a call that was too malformed to run. The model gets the reason as its result."""
    action = Action(tool, as_dict(arguments), "refused", f"Error: {problem}")
    rule = "A call must name a real tool, with valid arguments."
    earlier = [describe(a.tool, a.arguments).lower() for a in ticket.desk.actions(ticket.run)]
    repeated = describe(tool, action.arguments).lower() in earlier
    ticket.desk.audit(ticket.run, ticket.user, action, rule, repeated)
    return _shown(action, rule)


def as_dict(arguments: str) -> dict[str, Any]:
    """A model's arguments in a form that can be logged, however broken they are."""
    try:
        parsed = json.loads(arguments, parse_constant=str)
        json.dumps(parsed, ensure_ascii=False).encode()  # Half a character can't be sent on.
    except ValueError, TypeError, RecursionError:
        parsed = None
    return parsed if isinstance(parsed, dict) else {"unparsed": arguments}


def describe(tool: str, arguments: dict[str, Any]) -> str:
    return f"{tool}({', '.join(f'{name}={value!r}' for name, value in sorted(arguments.items()))})"


def _shown(action: Action, rule: str) -> str:
    trace.emit("tool", describe(action.tool, action.arguments))
    trace.emit("rule", rule, [action.result], status=action.status)
    return action.result
