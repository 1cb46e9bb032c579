"""The approval queue. Deciding is not a tool: no model can reach it."""

import json
from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any

from shared.base import trace
from shared.base.errors import LadderError
from shared.domain import BUNDLED, Action, User
from shared.helpdesk.records import Desk, Request
from shared.helpdesk.ticket import ApprovedTicket

Tools = Mapping[str, Callable[..., str]]


def pending(desk: Desk) -> list[dict[str, Any]]:
    shown = ("id", "tool", "arguments", "username", "requested_by", "requested")
    waiting = desk.requests(status="pending")
    return [{name: getattr(request, name) for name in shown} for request in waiting]


def decide(desk: Desk, number: int, by: User, approve: bool, tools: Tools) -> str:
    """Approve or deny a request, once, however many people try at the same moment."""
    with desk.transaction():
        status, text = _decide(desk, number, by, approve, tools)
        action = Action("approve" if approve else "deny", {"id": number}, status, text)
        desk.audit("", by, action, "Staff decide each request once.")
    if status != "done":
        raise LadderError(text)
    return text


def _decide(desk: Desk, number: int, by: User, approve: bool, tools: Tools) -> tuple[str, str]:
    if not by.staff:
        return "refused", f"{by.username} is a customer, and only staff decide. Use --as admin."
    found = desk.requests(id=str(number))
    if not found:
        return "refused", f"There is no request {number}. `ladder approvals` lists them."
    request = found[0]
    if request.status != "pending":
        return "refused", f"Request {number} was already {request.status}, so nothing was done."
    if not approve:
        text = f"Request {number} is denied, so {request.tool} was not run."
        desk.close_request(number, "denied", by, text)
        return "done", text
    return _approve(desk, request, by, tools)


def _approve(desk: Desk, request: Request, by: User, tools: Tools) -> tuple[str, str]:
    """Run the stored call as whoever asked for it, so that every other rule still applies."""
    waiting = f"Request {request.id} is still waiting"
    if request.tool not in tools:
        return "refused", f"{waiting}: add {request.tool} to TOOLS in shared/tools.py, or deny it."
    try:
        arguments = _typed(tools[request.tool], request.arguments)
    except TypeError, ValueError:
        return "refused", f"{waiting}: {request.tool} no longer takes its arguments. Deny it."
    ticket = ApprovedTicket(
        request.text,
        desk.user(request.requested_by),
        desk,
        request.kb or BUNDLED,
        tool=request.tool,
    )
    with trace.only("notice"):
        tools[request.tool](ticket, **arguments)
    action = desk.actions(ticket.run)[-1]
    if action.status == "failed":
        return "failed", f"{action.result} {waiting}: approve it again, or deny it."
    if action.status == "refused":
        text = f"Request {request.id} was approved, but is now against the rules. {action.result}"
        desk.close_request(request.id, "refused", by, text)
        return "refused", text
    text = f"Request {request.id} is approved: {action.result}"
    desk.close_request(request.id, "approved", by, text)
    return "done", text


def _typed(tool: Callable[..., str], stored: dict[str, Any]) -> dict[str, Any]:
    """The stored JSON as the tool's own types, so that a date or an enum is one again."""
    from pydantic import TypeAdapter

    takes = signature(tool, eval_str=True)
    takes.bind(None, **stored)
    hints = {p.name: p.annotation for p in takes.parameters.values() if p.annotation is not p.empty}
    return {
        name: TypeAdapter(hints.get(name, Any)).validate_json(json.dumps(value))
        for name, value in stored.items()
    }
