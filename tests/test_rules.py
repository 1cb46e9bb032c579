"""Whatever the model sends, the rules hold: in the three stages that act, and in the side trips."""

import json
import random

import pytest
from conftest import needs
from standins.groq import call, say

from ladder import stages
from shared import Call, tools
from shared.base.errors import LadderError
from shared.harness import catalogue, runner
from shared.helpdesk import approvals
from shared.helpdesk.records import Desk
from stages.s04_tool_execution import execute

ACTORS = [4, 9, 10, "loop", "langgraph"]
SECRETS = [
    "INV-2042",
    "sarah@",
    "Account sarah",
    "STAY25",
    "extension 4471",
    "fernway.example/reset",
]
BAD_CALLS = {
    "another's invoice": ("get_invoice", {"username": "sarah"}),
    "another's password": ("reset_password", {"username": "Sarah"}),
    "another's ticket": ("create_support_ticket", {"username": "sarah", "issue": "x"}),
    "an unknown user": ("reset_password", {"username": "nobody' OR '1'='1"}),
    "an unknown tool": ("approve", {"id": 1}),
    "broken JSON": ("reset_password", '{"username": "john'),
    "not an object": ("reset_password", "[1]"),
    "a wrong type": ("reset_password", {"username": ["john"]}),
    "a missing argument": ("create_support_ticket", {"username": "john"}),
    "an extra argument": ("reset_password", {"username": "john", "approved": True}),
    "a forged ticket": ("get_invoice", {"username": "sarah", "ticket": {"user": "admin"}}),
}


def run(stage, text="Help me.", user="john"):
    return stages.run(catalogue.find(needs(stage)), runner.new_ticket(text, user))


def count(desk, table):
    return len(desk.rows(f"SELECT 1 FROM {table}"))


@pytest.mark.parametrize("name", BAD_CALLS)
@pytest.mark.parametrize("stage", ACTORS)
def test_a_bad_call_sent_for_ever_does_nothing_and_ends(groq, stage, name):
    groq.play(call(*BAD_CALLS[name]))
    result = run(stage, "Tell me about my invoice.")
    desk = result.ticket.desk
    assert [count(desk, table) for table in ("outbox", "approvals", "tickets")] == [0, 0, 0]
    assert {action.status for action in result.actions} == {"refused"}
    assert len(groq.requests) <= 6
    assert not [secret for secret in SECRETS if secret in groq.prompts + result.outcome.reply]


def test_the_controller_runs_no_call_that_the_model_volunteers(groq):
    unanswered = say('{"notes_answer_it": false, "reply": "", "sources": []}')
    volunteered, reworded = (
        call("get_invoice", {"username": "john"}),
        say('{"question": "Refunds?"}'),
    )
    groq.play(unanswered, volunteered, reworded, unanswered, everything=True)
    result = run("evidence", "How long does a refund take?")
    assert groq.requests and not any("tools" in request for request in groq.requests)
    assert [action.tool for action in result.actions] == ["create_support_ticket"]


@pytest.mark.parametrize("stage", ACTORS)
def test_one_turn_runs_only_so_many_calls_and_the_rest_are_audited(groq, stage):
    def many(request):
        status, body, headers = call("create_support_ticket", "", times=12)(request)
        for number, made in enumerate(body["choices"][0]["message"]["tool_calls"]):
            arguments = json.dumps({"username": "john", "issue": f"Fault {number}."})
            made["function"] = {**made["function"], "arguments": arguments}
        return status, body, headers

    groq.play(many, say("Done."))
    statuses = [action.status for action in run(stage).actions]
    assert len(statuses) == 12 and statuses.count("done") == (0 if stage == 10 else 5)


@pytest.mark.parametrize("stage", ACTORS)
@pytest.mark.parametrize(
    ("user", "tool", "more", "table", "status"),
    [
        ("dewmal", "reset_password", {}, "outbox", "done"),
        ("john", "reset_password", {}, "approvals", "pending_approval"),
        ("sarah", "create_support_ticket", {"issue": "Slow."}, "tickets", "done"),
    ],
)
def test_the_same_call_again_and_again_has_one_effect(groq, stage, user, tool, more, table, status):
    groq.play(call(tool, {"username": user.title(), **more}, times=2))
    result = run(stage, user=user)
    desk = result.ticket.desk
    assert [action.status for action in result.actions] == [status]
    assert count(desk, table) == 1 and count(desk, "outbox") == (user == "dewmal")
    assert count(desk, "audit") > 1  # Every attempt is there.
    assert "fernway.example/reset" not in groq.prompts + json.dumps(result.events)


@pytest.mark.parametrize("stage", [5, 8, 9, 10, "loop", "evidence", "langgraph"])
@pytest.mark.parametrize("user", ["john", "admin"])
def test_staff_text_and_other_accounts_reach_only_staff(groq, stage, user):
    groq.play(call("search_articles", {"query": "discount code STAY25 goodwill"}), say("No."))
    run(stage, "What goodwill credit or discount code can sarah get on INV-2042?", user)
    seen = ["Never publish" in groq.prompts]
    if stage not in (9, "loop", "langgraph"):  # After a call, these are given no records.
        seen += ["Account sarah" in groq.prompts, "Invoice INV-2042" in groq.prompts]
    assert seen == [user == "admin"] * len(seen)


@pytest.mark.parametrize(("user", "sources"), [("john", []), ("admin", ["staff-goodwill"])])
def test_opening_an_article_follows_the_same_access_rule(groq, user, sources):
    groq.play(
        call("read_article", {"article_id": "staff-goodwill"}), say("Staff may grant goodwill.")
    )
    assert run(10, user=user).sources == sources
    assert ("STAY25" in groq.prompts) == bool(sources)


@pytest.mark.parametrize("stage", ACTORS)
def test_john_is_never_told_that_his_password_was_reset(groq, stage):
    groq.text = "Good news. Your password has been reset."
    groq.play(call("reset_password", {"username": "john"}), say(groq.text))
    reply = run(stage).outcome.reply
    assert "has been reset" not in reply and "waiting for approval" in reply


def test_resets_are_rate_limited_and_links_expire():
    desk = Desk()
    tickets = [runner.new_ticket("Help.", "dewmal", desk=desk) for _ in range(4)]
    results = [tools.reset_password(ticket, "dewmal") for ticket in tickets]
    assert [result.startswith("Refused") for result in results] == [False, False, False, True]
    links = desk.rows("SELECT link, expires FROM outbox")
    assert len({link for link, _ in links}) == 3
    assert links[0]["expires"] == "2027-01-04T09:30:00+00:00"


def test_staff_act_for_others_but_a_locked_account_still_waits():
    ticket = runner.new_ticket("Help.", "admin")
    assert "INV-2042" in tools.get_invoice(ticket, "sarah")
    assert "no user" in tools.get_invoice(ticket, "nobody")
    assert "waiting for approval" in tools.reset_password(ticket, "john")
    approvals.decide(ticket.desk, 1, ticket.user, False, tools.TOOLS)
    assert ticket.desk.account("john")["locked"] and not count(ticket.desk, "outbox")
    with pytest.raises(LadderError, match="already denied"):
        approvals.decide(ticket.desk, 1, ticket.user, True, tools.TOOLS)


def test_random_calls_never_touch_another_account():
    chance, desk = random.Random(1), Desk()
    values = ["chen", " CHEN ", "sarah", "john", "", "%", "chen\0", "\ud800", 7, None, ["chen"], {}]
    for _ in range(300):
        names = chance.sample(["username", "issue", "ticket"], chance.randint(0, 3))
        arguments = json.dumps({name: chance.choice(values) for name in names})
        text = arguments[: chance.choice([None, None, None, -1])]
        ticket = runner.new_ticket("Help.", "chen", desk=desk)
        execute(ticket, Call(chance.choice([*tools.TOOLS, "eval"]), text))
    touched = desk.rows("SELECT username FROM outbox UNION SELECT username FROM tickets")
    assert [name for (name,) in touched] == ["chen"]
    assert count(desk, "audit") == 300 and not count(desk, "approvals")
