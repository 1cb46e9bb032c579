"""Calls that wait for other calls' results, with a scripted engine in place of the model."""

import random

import pytest
from standins.engine import BEGINS_A_CALL, fills, planned, writes
from standins.requests import SHOP, after, ask, calls, tool

from shared.llm import system, user
from shared.llm.embedded import plans, tool_kinds
from shared.llm.embedded.progress import Done

SHOPKEEPER = system("You run a shop.")
WHERE = user("Where is my parcel? I am ann@mail.example.")
FIND = 'find_order(email="ann@mail.example")'
FIND_AND_TRACK = planned(FIND, "track(tracking_number=a)")
FOUND = after("find_order", '{"id": "A-1", "parcel": "ZX-99"}', email="ann@mail.example")


@pytest.mark.parametrize("instructed", [False, True])
def test_each_call_is_written_once_the_result_before_it_is_in(fake_engine, instructed):
    start = [SHOPKEEPER, WHERE] if instructed else [WHERE]
    plan = ["asks: Where is my parcel? -> track"] * instructed + [FIND_AND_TRACK]
    fake_engine(*plan, fills(email="ann@mail.example."))
    assert calls(ask(*start)) == [("find_order", {"email": "ann@mail.example"})]

    engine = fake_engine(*plan, fills(tracking_number="ZX-99"))
    assert calls(ask(*start, *FOUND)) == [("track", {"tracking_number": "ZX-99"})]
    assert "ZX-99" in engine.prompts[-1].turns[-1][1]

    fake_engine(*plan, "It is in Ely.")
    answer = ask(*start, *FOUND, *after("track", "Ely", tracking_number="ZX-99"))
    assert (calls(answer), answer.message.content) == ([], "It is in Ely.")


def test_a_plan_that_starts_with_a_guess_must_start_again_with_a_look_up(fake_engine):
    guess = planned('track(tracking_number="123456")')
    engine = fake_engine(guess, FIND_AND_TRACK, fills(email="ann@mail.example"))
    assert [name for name, _ in calls(ask(WHERE))] == ["find_order"]
    [first_line] = [rule for rule in engine.prompts[1].grammar.splitlines() if "line-a ::=" in rule]
    assert "find_order" in first_line and "track" not in first_line and "cancel" not in first_line


def test_a_call_that_failed_is_made_again_after_a_look_up_and_only_once(fake_engine):
    request = user("Where is order 7041? I am ann@mail.example.")
    both = [planned('track(tracking_number="7041")'), FIND_AND_TRACK]
    failed = after("track", '{"error": "Unknown parcel"}', tracking_number="7041")
    fake_engine(*both, fills(tracking_number="ZX-99"))
    assert calls(ask(request, *failed, *FOUND)) == [("track", {"tracking_number": "ZX-99"})]

    fake_engine(*both, "I can't find it.")
    assert not calls(ask(request, *failed, *FOUND, *failed))


def test_an_action_that_failed_is_not_tried_on_something_else(fake_engine):
    plan = planned(FIND, "cancel(order_id=a)")
    engine = fake_engine(plan, plan, BEGINS_A_CALL, writes("find_order", email="x@y.example"), "?")
    failed = after("cancel", "Error: it has shipped.", order_id="A-1")
    answer = ask(user("Cancel my order. I am ann@mail.example."), *FOUND, *failed)
    assert not calls(answer) and "cancel" not in str(engine.prompts[3].schema)


@pytest.mark.parametrize("asked", [True, False])
def test_a_second_action_is_taken_only_if_the_request_names_it(fake_engine, asked):
    tools = [SHOP[0], tool("delay_order", "order_id"), tool("end_order", "order_id")]
    plan = planned(FIND, "delay_order(order_id=a)", "end_order(order_id=a)")
    fake_engine(plan, fills(order_id="A-1") if asked else "It is delayed.")
    request = user(f"Delay my order{', then end it' * asked}. I am ann@mail.example.")
    answer = ask(request, *FOUND, *after("delay_order", "Delayed.", order_id="A-1"), tools=tools)
    assert calls(answer) == [("end_order", {"order_id": "A-1"})] * asked


@pytest.mark.parametrize(
    ("name", "description", "acts"),
    [
        ("request_viewing", "Ask the agent to show it.", True),
        ("end_parking", "Ends the session.", True),
        ("order_status", "Order status, by number.", False),
        ("start_time", "The start of a class.", False),
    ],
)
def test_what_counts_as_an_action(name, description, acts):
    assert tool_kinds.acts({"name": name, "description": description}) == acts


def test_an_identifier_from_an_earlier_turn_is_no_guess(fake_engine):
    cancel = writes("cancel", order_id="A-1")
    fake_engine(planned('cancel(order_id="A-1")'), BEGINS_A_CALL, cancel, "")
    earlier = [user("Is A-1 late?"), {"role": "assistant", "content": "It is."}]
    assert calls(ask(*earlier, user("Then cancel it."))) == [("cancel", {"order_id": "A-1"})]


def test_a_condition_that_is_not_met_stops_only_its_own_call(fake_engine):
    listed = "conditional: If it is lost, cancel it. -> cancel\norders: Track it. -> track"
    plan = planned(FIND, "cancel(order_id=a)", "track(tracking_number=a)")
    fake_engine(listed, plan, "It is not. Met: no", fills(tracking_number="ZX-99"))
    answer = ask(
        SHOPKEEPER, user("Cancel it if it is lost, and track it. ann@mail.example"), *FOUND
    )
    assert calls(answer) == [("track", {"tracking_number": "ZX-99"})]


def test_what_a_result_was_to_give_is_asked_for_if_it_did_not(fake_engine):
    tools = [SHOP[0], tool("cancel", "parcel")]
    fake_engine(planned(FIND, "cancel(parcel=a)"), fills(parcel="blue"), "?")
    refused = after("find_order", "Refused.", email="ann@mail.example")
    answer = ask(user("Cancel it. I am ann@mail.example."), *refused, tools=tools)
    assert not calls(answer) and answer.message.content.endswith("the parcel?")


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ("Could my order be cancelled?", "asks: Can my order be cancelled? -> find_order"),
        ("Find my order.", "orders: Find my order. -> find_order"),
        ("Find my order, but don't cancel it.", "orders: Cancel my order. -> cancel"),
        ("Don't cancel it. Track it if it is late.", "conditional: If late, track it. -> track"),
    ],
)
def test_no_plan_may_use_an_action_that_was_not_asked_for(fake_engine, message, line):
    tools = [tool("find_item", "email"), *SHOP[1:]]
    line = line.replace("find_order", "find_item")
    plan = FIND_AND_TRACK.replace("find_order", "find_item")
    engine = fake_engine(line, plan, fills(email="ann@mail.example"))
    ask(SHOPKEEPER, user(f"{message} I am ann@mail.example."), tools=tools)
    assert "track" in engine.prompts[1].grammar and "cancel" not in engine.prompts[1].grammar


@pytest.mark.parametrize("met", [True, False])
def test_a_planned_action_waits_for_its_condition(fake_engine, met):
    script = ["conditional: If it is late, cancel my order. -> cancel"]
    script += [planned(FIND, "cancel(order_id=a)"), f"It is so. Met: {'yes' if met else 'no'}"]
    fake_engine(*script, fills(order_id="A-1") if met else "It is on time.")
    answer = ask(SHOPKEEPER, user("Cancel my order if it is late. I am ann@mail.example."), *FOUND)
    assert calls(answer) == [("cancel", {"order_id": "A-1"})] * met


def test_calls_that_wait_for_nothing_are_left_to_the_model_and_made_together(fake_engine):
    plan = planned('cancel(order_id="A-1")', 'track(tracking_number="T-2")')
    both = [writes("cancel", order_id="A-1"), BEGINS_A_CALL, writes("track", tracking_number="T-2")]
    fake_engine(plan, BEGINS_A_CALL, *both, "")
    assert len(calls(ask(user("Cancel A-1, and track T-2.")))) == 2


@pytest.mark.parametrize(
    ("lines", "kept"),
    [
        (['find(city="Ely")', "book(place=a)", "book(place=b)"], 2),
        (['find(city="Ely")', "book(place=a)", 'find(city="Rome")', "book(place=c)"], 2),
        (['find(city="Ely")', "book(place=a)", 'find(city="York")', "book(place=c)"], 4),
        (['find(city="Ely")', "book(place=a)", 'bill(name="Someone Else")'], 2),
        (["mine()", "book(place=a)", "mine()"], 2),
        (["mine()", "book(place=a)", "list_offers()"], 2),
    ],
)
def test_a_plan_ends_where_the_model_goes_round_again(lines, kept):
    assert len(plans.read(planned(*lines), "Book Ely and York.")) == kept


def test_no_written_value_can_pass_for_a_later_result():
    chance = random.Random(5)
    for _ in range(300):
        value = "".join(chance.choices(["a", "e", "x=", ", ", "(", ")", "[", " "], k=6))
        written = planned(f'find(text="{value}")', f"book(days=[{value.replace('=', '')}], at=a)")
        links = plans.read(written, "")
        assert [link.fed for link in links] == [{}, {"at": 0}]


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ('{"error": "Unknown flight"}', True),
        ("Company not found.", True),
        ("No thermostat with this id.", True),
        ("[]", True),
        ('{"build": 9, "status": "failed"}', False),
        ('{"error": null, "id": 7}', False),
        ('{"error": "", "id": 7}', False),
        ("null", False),
        ('{"errors": [], "id": 7}', False),
        ("No late fee is due.", False),
    ],
)
def test_what_counts_as_a_failed_call(result, failed):
    assert Done("find", {}, result, 0).failed == failed
