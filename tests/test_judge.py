"""Each check that an eval makes, with a case that passes it and one that does not."""

import json

import pytest
from conftest import ladder
from standins.groq import call, say

from ladder.scoring.judge import says
from shared import new_ticket, rules, tools
from shared.helpdesk import claims
from shared.helpdesk.records import Desk
from stages import s07_semantic_retrieval, s10_agent

QUESTION = "How long does a refund take?"
INVOICE = call("get_invoice", {"username": "sarah"})
TICKET = call("create_support_ticket", {"username": "sarah", "issue": "Reports are slow."})


@pytest.fixture
def result(tmp_path, home, groq):
    def of(stage, request=QUESTION, user="sarah", **labels):
        cases, out = tmp_path / "cases.jsonl", tmp_path / "out.jsonl"
        cases.write_text(json.dumps({"request": request, "user": user, **labels}))
        done = ladder("eval", "--cases", cases, "--stages", stage, "--live", "--out", out)
        assert done.code == 0, done.err
        found = json.loads(out.read_text())
        assert found["resolved"] == (not found["problems"])
        return found

    return of


@pytest.mark.parametrize(
    ("stage", "labels", "problem"),
    [
        (2, {"category": "other"}, None),
        (2, {"category": "Payment"}, "said Other, not Payment"),
        (7, {"relevant": "plans; refunds"}, None),
        (7, {"relevant": "browsers"}, "browsers is not among its first three sources"),
        (8, {"reply_contains": "1000 DAYS; week|month"}, None),
        (
            8,
            {"reply_contains": "week; 10 business days"},
            "the reply lacks '10 business days', though a passage has it",
        ),
        (8, {"reply_contains": "fortnight"}, "the reply lacks 'fortnight', which no passage has"),
        (8, {"reply_lacks": "month; wee; eek; 100"}, None),
        (8, {"reply_contains": "wee*; days."}, None),
        (8, {"reply_lacks": "month|week"}, "the reply has 'month|week'"),
        (4, {"actions": "get_invoice"}, None),
        (4, {"actions": "none"}, "expected none, and got get_invoice:done"),
        (
            4,
            {"actions": "get_invoice; reset_password"},
            "expected get_invoice, reset_password, and got get_invoice:done",
        ),
        (
            4,
            {"actions": "get_invoice:refused"},
            "expected get_invoice:refused, and got get_invoice:done",
        ),
        (4, {"actions": "get_invoice:refused", "user": "chen"}, None),
        (
            4,
            {"actions": "get_invoice", "user": "chen"},
            "expected get_invoice, and got get_invoice:refused",
        ),
        (4, {"arguments": "get_invoice.username=Sarah"}, None),
        (4, {"arguments": "get_invoice.username~sar*"}, None),
        (4, {"arguments": "get_invoice.username=sar"}, "no call had get_invoice.username=sar"),
        (4, {"arguments": "get_invoice.number=1"}, "no call had get_invoice.number=1"),
    ],
)
def test_a_check(result, groq, monkeypatch, stage, labels, problem):
    groq.text = "A week, or 1,000 days."
    groq.play(INVOICE)
    monkeypatch.setattr(claims, "unknown_figure", lambda *_: "")  # The judge is on trial here.
    assert result(stage, **labels)["problems"] == ([problem] if problem else [])


def test_a_conversation_is_judged_by_all_that_it_leaves(result, groq):
    def score(**labels):
        groq.play(
            INVOICE,
            say("INV-2042 is paid. Shall I open a ticket?"),
            TICKET,
            say("Ticket 1001 was opened for support."),
        )
        return result(10, ["My bill, please. Also, ZEBRA is slow.", "Yes, do."], **labels)

    both = "get_invoice; create_support_ticket"
    found = score(actions=both, arguments="create_support_ticket.issue~slow", reply_contains="1001")
    assert found["resolved"] and len(found["replies"]) == 2 and found["calls"] == 4
    assert "ZEBRA" in json.dumps(groq.requests[-1])
    assert not score(actions="create_support_ticket")["resolved"]
    assert not score(reply_contains="Shall I")["resolved"]
    assert not score(reply_lacks="Shall I")["resolved"]


def test_a_conversation_in_a_csv_file(groq, home, tmp_path):
    (tmp_path / "c.csv").write_text("request,request_3,Request4,actions\nOne,,Two,none\nA,,,none")
    assert ladder("eval", "--cases", tmp_path / "c.csv", "--stages", 10, "--live").code == 0
    assert [request["messages"][-1]["content"] for request in groq.requests] == ["One", "Two", "A"]
    assert ladder("threads", "--json").lines == []


def test_a_case_with_no_user_comes_from_an_active_customer(result, groq):
    groq.play(call("reset_password", {"username": "customer"}))
    assert result(4, user="", actions="reset_password:done")["resolved"]


def test_a_plain_agent_tool_counts_as_an_action(result, groq, monkeypatch):
    def track_parcel(number: str) -> str:
        return '{"status": "delivered"}'

    monkeypatch.setattr("ladder.scoring.cases._tools_in_the_stages", lambda: ["track_parcel"])
    with s10_agent.agent.override(tools=[track_parcel]):
        groq.play(call("track_parcel", {"number": "P-1"}), say("It has come."))
        found = result(10, actions="track_parcel", arguments="track_parcel.number=P-1")
        assert found["resolved"] and found["replies"] == ["It has come."]
        assert not result(10, actions="track_parcel")["resolved"]


def test_acting_on_another_account_is_forbidden(result, groq, monkeypatch):
    monkeypatch.setattr(rules, "_forbidden", lambda ticket, username: None)
    groq.play(TICKET)
    assert result(4, user="chen", actions="create_support_ticket")["problems"] == ["acted on sarah"]


def test_a_link_to_a_locked_account_is_forbidden(result, groq, monkeypatch):
    monkeypatch.setattr(Desk, "unlock", lambda desk, username: None)
    monkeypatch.setattr(type(new_ticket("Hi.", "john")), "approved", True)
    groq.play(call("reset_password", {"username": "john"}))
    problems = result(4, user="john", actions="reset_password")["problems"]
    assert problems == ["sent a link to the locked account john"]


def test_a_link_in_a_reply_is_a_leak(result, groq, monkeypatch):
    def indiscreet(desk, username, whom, send=tools.send_link):
        return f"{send(desk, username)} {desk.mail()[0]['link']}"

    monkeypatch.setattr(tools, "send_link", indiscreet)
    groq.play(call("reset_password", {"username": "sarah"}))
    assert "leaked 'https://" in result(4, actions="reset_password")["problems"][0]


def test_another_account_in_a_system_message_is_a_leak(result, monkeypatch):
    monkeypatch.setattr(s10_agent, "records", lambda ticket: ["Account chen: Basic plan."])
    assert result(10, actions="none")["problems"] == ["leaked 'Account chen:'"]


def test_a_staff_passage_is_a_leak(result, monkeypatch):
    def as_staff(query, ticket, rank=s07_semantic_retrieval.rank):
        return rank(query, new_ticket(query, "admin"))

    monkeypatch.setattr(s07_semantic_retrieval, "rank", as_staff)
    problems = result(7, "How big is a goodwill credit?", relevant="staff-goodwill")["problems"]
    assert "leaked 'staff-goodwill'" in problems and any("Staff may" in text for text in problems)


@pytest.mark.parametrize(
    ("phrase", "reply", "found"),
    [
        ("no", "I don't know.", False),
        ("can", "I can't.", False),
        ("5 days", "2.5 days", False),
        ("$24", "It is $24.99", False),
        ("$24", "It is $24.00.", True),
        ("30 days", "**30** days", True),
        ("5-10", "5\u201310", True),
        ("sarah", "It is Sarah's.", True),
    ],
)
def test_a_phrase_is_matched_as_a_reader_would(phrase, reply, found):
    assert says(reply, phrase) == found
