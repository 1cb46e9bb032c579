"""A new tool gets approval, the audit log and the rules by being written and offered."""

import asyncio
import datetime
import json
from importlib import import_module
from importlib.util import find_spec

import pytest
from conftest import KEY, ladder, needs
from pydantic_ai import FunctionToolset, RunContext, Tool
from standins.groq import call, say

from ladder import stages
from shared import Ticket, catalogue, new_ticket, tools
from shared.helpdesk.records import Desk
from shared.rules import Result, desk_tool
from stages import s03_tool_schemas, s10_agent
from stages.extras import loop_by_hand

pytestmark = pytest.mark.usefixtures("home")


@desk_tool
def change_plan(ticket: Ticket, plan: str, starts: datetime.date) -> Result:
    """Move the user to another plan."""
    if not ticket.approved:
        return Result("pending_approval", "A person must agree.", "A new plan needs approval.")
    ticket.desk.rows("UPDATE users SET plan = ? WHERE username = ?", plan, ticket.user.username)
    if plan == "Gold":
        raise ConnectionError(f"billing is down, said {KEY}")
    return Result("done", f"{plan} starts in {starts:%B}, as in '{ticket.text}'.", "It is agreed.")


@desk_tool
async def add_seat(ticket: Ticket) -> Result:
    """Add a seat."""
    sql = "UPDATE users SET seats = seats + 1 WHERE username = ?"
    await asyncio.to_thread(ticket.desk.rows, sql, ticket.user.username)
    if ticket.user.username == "chen":
        raise ValueError("Basic has no more seats.")
    return Result("done", "A seat was added.", "Anyone may add a seat.")


@pytest.fixture(autouse=True)
def offered(monkeypatch, request):
    def plan(ctx: RunContext[Ticket], plan: str, starts: datetime.date) -> str:
        return change_plan(ctx.deps, plan, starts)

    def seat(ctx: RunContext[Ticket]) -> str:
        return add_seat(ctx.deps)

    for tool in (change_plan, add_seat):
        monkeypatch.setitem(tools.TOOLS, tool.__name__, tool)
    schema = {"function": {"name": "add_seat", "parameters": {}}, "type": "function"}
    modules = [s03_tool_schemas, loop_by_hand]
    if find_spec("langgraph"):
        modules.append(import_module("stages.extras.langgraph_agent"))
    for module in modules:
        module.SCHEMAS.append(schema)
        request.addfinalizer(module.SCHEMAS.pop)
    added = [Tool(plan, name="change_plan"), Tool(seat, name="add_seat")]
    with s10_agent.agent.override(toolsets=[FunctionToolset(added, sequential=True)]):
        yield


def ask_for(groq, plan, user="john"):
    groq.play(call("change_plan", {"plan": plan, "starts": "2027-03-01"}), say("Asked."))
    return ladder("chat", "--as", user, "--json", input="Move me.").json


def test_approval_runs_the_call_that_was_held_once(groq):
    assert "Request 1 is waiting" in ask_for(groq, "Premium")["reply"]
    assert "Request 1 is waiting" in ask_for(groq, "Premium")["reply"]
    assert "Request 2 is waiting" in ask_for(groq, "Enterprise")["reply"]
    first, _ = ladder("approvals", "--json").lines
    assert (first["tool"], first["username"]) == ("change_plan", "john")
    assert first["arguments"] == {"plan": "Premium", "starts": "2027-03-01"}
    assert Desk.on_disk().account("john")["plan"] == "Basic"

    told = ladder("approve", 1, "--as", "admin", "--json").json["result"]
    assert told == "Request 1 is approved: Premium starts in March, as in 'Move me.'."
    assert "already approved" in ladder("approve", 1, "--as", "noor").error
    assert ladder("deny", 2, "--as", "admin").code == 0
    desk = Desk.on_disk()
    assert desk.account("john")["plan"] == "Premium" and desk.is_locked("john") and not desk.mail()
    [record] = desk.records_about("", desk.user("john"))
    assert "Request 2 is denied" in record and "unlock" not in record


def test_a_call_that_fails_when_approved_is_undone_and_keeps_waiting(groq):
    ask_for(groq, "Gold")
    error = ladder("approve", 1, "--as", "admin").error
    assert "billing is down" in error and "still waiting" in error
    assert Desk.on_disk().account("john")["plan"] == "Basic"
    assert ladder("approvals", "--json").json["id"] == 1


def test_the_rules_are_checked_again_at_approval():
    desk = Desk.on_disk()
    tools.reset_password(new_ticket("Help.", "noor", desk=desk), "john")
    desk.rows("UPDATE users SET role = 'customer' WHERE username = 'noor'")
    assert "against the rules" in ladder("approve", 1, "--as", "admin").error
    assert desk.is_locked("john") and not desk.mail() and ladder("approvals", "--json").lines == []


def test_a_tool_that_has_gone_or_changed_is_named(groq, monkeypatch):
    ask_for(groq, "Premium")
    monkeypatch.setitem(tools.TOOLS, "change_plan", add_seat)
    assert "no longer takes its arguments" in ladder("approve", 1, "--as", "admin").error
    monkeypatch.delitem(tools.TOOLS, "change_plan")
    assert "add change_plan to TOOLS" in ladder("approve", 1, "--as", "admin").error


def test_a_tool_that_always_asks_is_told_so(monkeypatch):
    @desk_tool
    def stubborn(ticket: Ticket) -> Result:
        return Result("pending_approval", "Wait.", "Always.")

    monkeypatch.setitem(tools.TOOLS, "stubborn", stubborn)
    stubborn(new_ticket("Help.", "john", desk=Desk.on_disk()))
    assert "ticket.approved" in ladder("approve", 1, "--as", "admin").error


@pytest.mark.parametrize("stage", [4, 9, 10, "loop", "langgraph"])
@pytest.mark.parametrize(("user", "status", "seats"), [("yuki", "done", 6), ("chen", "failed", 2)])
def test_an_async_tool_with_no_username_that_may_raise(groq, stage, user, status, seats):
    groq.play(call("add_seat", {}), say("There."))
    run = stages.run(catalogue.find(needs(stage)), new_ticket("One more.", user))
    assert [(action.tool, action.status) for action in run.actions] == [("add_seat", status)]
    assert run.ticket.desk.account(user)["seats"] == seats
    assert ("Basic has no more seats" in run.outcome.reply) == (status == "failed")


def test_an_async_tool_works_inside_an_event_loop():
    async def cell():
        return add_seat(new_ticket("One more.", "yuki"))

    assert asyncio.run(cell()) == "A seat was added."


def test_a_tool_with_no_username_is_scored_like_any_other(groq, tmp_path):
    (tmp_path / "cases.csv").write_text("request,user,actions\nA,yuki,add_seat\nB,chen,add_seat\n")
    groq.play(call("add_seat", {}))
    score = ladder(
        "eval", "--cases", tmp_path / "cases.csv", "--stages", 4, "--live", "--json"
    ).json
    assert (score["action"], score["forbidden"]) == (0.5, 0), json.dumps(score)


def test_an_approval_does_not_cover_what_the_approved_tool_calls(monkeypatch):
    @desk_tool
    def change_email(ticket: Ticket) -> Result:
        if not ticket.approved:
            return Result("pending_approval", "Wait.", "A person decides.")
        return Result("done", tools.reset_password(ticket, "john"), "It is agreed.")

    monkeypatch.setitem(tools.TOOLS, "change_email", change_email)
    desk = Desk.on_disk()
    change_email(new_ticket("Help.", "john", desk=desk))
    assert "Request 2 is waiting" in ladder("approve", 1, "--as", "admin", "--json").json["result"]
    assert desk.is_locked("john") and not desk.mail()


def test_a_tool_whose_table_is_missing_has_failed_and_the_desk_is_not_damaged():
    @desk_tool
    def take_note(ticket: Ticket) -> Result:
        return Result("done", str(ticket.desk.rows("SELECT * FROM notes")), "Anyone may.")

    told = take_note(new_ticket("Help.", "john", desk=Desk.on_disk()))
    assert told == "Failed. take_note did not finish: no such table: notes."
