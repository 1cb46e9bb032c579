"""The adapter on a person's message to an instructed assistant, with a scripted engine."""

import json

import pytest
from standins.engine import advises, fills
from standins.requests import SHOP, after, ask, calls, tool

from shared.llm import system, user
from shared.llm.embedded import adapter, wishes

SHOPKEEPER = system("You run a shop for ZEBRA.")
SEARCH = tool("search_help", "query", query={"type": "string"})
REPORT = tool("open_case", "issue", issue={"type": "string"})
LIKELY, UNLIKELY = "0.900", "0.000"
COVERED, MISSING = [" it (", "0.900 0.010"], [" it (", "0.010 0.900"]


def chooses(name):
    return f'{name}"'


def test_each_wish_gets_its_call_and_a_question_is_the_query(fake_engine):
    listed = "Cancel A-1. -> request\nDo you ship to Peru? -> question"
    fake_engine(listed, chooses("cancel"), fills(order_id="A-1"), LIKELY)
    made = calls(ask(SHOPKEEPER, user("cancel A-1. ship to pru?"), tools=[*SHOP, SEARCH]))
    assert made == [
        ("cancel", {"order_id": "A-1"}),
        ("search_help", {"query": "Do you ship to Peru?"}),
    ]


def test_one_wish_may_need_a_tool_twice(fake_engine):
    second = json.dumps({"name": "cancel", "arguments": {"order_id": "B-2"}})
    start = ["Cancel A-1 and B-2. -> request", LIKELY, chooses("cancel"), fills(order_id="A-1")]
    fake_engine(*start, "<tool_call>", second, "")
    assert len(calls(ask(SHOPKEEPER, user("Cancel A-1 and B-2.")))) == 2


@pytest.mark.parametrize(
    ("message", "script"),
    [
        (
            "Could A-1 be cancelled?",
            ["Can A-1 be cancelled? -> question", LIKELY, chooses("cancel")],
        ),
        ("Thanks for cancelling A-1", ["Thanks. -> nothing"]),
        ("Write a poem", ["Write a poem. -> request", UNLIKELY]),
        ("Cancel A-1? Don't do it yet", ["Cancel A-1. -> request", LIKELY, chooses("cancel")]),
    ],
)
def test_nothing_is_done_that_was_not_asked_for(fake_engine, message, script):
    engine = fake_engine(*script, "Very well.")
    answer = ask(SHOPKEEPER, user(message))
    assert (calls(answer), answer.message.content, engine.script) == ([], "Very well.", [])
    assert "ZEBRA" not in json.dumps([prompt.constant for prompt in engine.prompts])


@pytest.mark.parametrize(
    ("message", "held"),
    [
        ("I may want it cancelled, but don\u2019t do that yet.", ["cancel", "open_case"]),
        ("It is late. No need for a case!", ["open_case"]),
        ("Please do not cancel my order, it's only late", ["find_order", "cancel"]),
        ("Hold off logging anything until I write.", ["cancel", "open_case"]),
        ("Hold off for now.", ["cancel", "open_case"]),
        ("I don't know why it is late. Cancel it.", []),
        ("Cancel it.\n> Do not do anything yet.", []),
    ],
)
def test_what_a_message_holds_back(message, held):
    tools = [each["function"] for each in [*SHOP, REPORT]]
    assert [each["name"] for each in tools if wishes.holds_back(message, each)] == held


def test_a_vague_message_gets_a_question_and_a_clear_one_a_case(fake_engine):
    fake_engine("The site is broken. -> problem", " what is broken?")
    answer = ask(SHOPKEEPER, user("Hi, it's broken!"), tools=[SEARCH, REPORT])
    assert answer.message.content == "Could you tell me what is broken?" and not calls(answer)
    fake_engine("The basket is broken. -> problem", "A fault. Tool: open_case")
    answer = ask(SHOPKEEPER, user("Hi, the basket is broken!"), tools=[SEARCH, REPORT])
    assert calls(answer) == [("open_case", {"issue": "The basket is broken."})]


@pytest.mark.parametrize("met", [True, False])
def test_a_condition_is_judged_on_the_result_and_only_once(fake_engine, met):
    listed = "If T-1 has not shipped, cancel A-1. -> conditional"
    messages = [user("Cancel A-1 unless T-1 has shipped.")]
    fake_engine(listed, chooses("track"), fills(tracking_number="T-1"))
    assert calls(ask(*messages)) == [("track", {"tracking_number": "T-1"})]

    messages += after("track", "It is somewhere.", tracking_number="T-1")
    then = [chooses("cancel"), fills(order_id="A-1")] if met else ["It has shipped."]
    engine = fake_engine(listed, f"So it is. Met: {'yes' if met else 'no'}", *then)
    assert calls(ask(*messages)) == [("cancel", {"order_id": "A-1"})] * met
    assert "It is somewhere." in engine.prompts[1].turns[0][1]

    fake_engine(listed, "It is cancelled.")
    assert not calls(ask(*messages, *after("cancel", "It is cancelled.", order_id="A-1")))


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("If you can, cancel A-1. -> conditional", "request"),
        ("Cancel A-1 if I ask. -> conditional", "question"),
        ("If it is late, cancel A-1. -> request", "conditional"),
        ("Maybe cancel. -> conditional", "nothing"),
        ("If it is fine, no need. -> problem", "nothing"),
        ("If the list is long, it freezes. -> problem", "problem"),
        ("The basket works again. -> problem", "nothing"),
        ("The basket worked until today. -> problem", "problem"),
    ],
)
def test_a_label_that_its_own_line_belies_is_put_right(line, kind):
    assert [wish.kind for wish in wishes.listed(line, line, [])] == [kind]


def test_the_details_of_a_problem_make_one_case_and_no_other_call(fake_engine):
    lines = ["The basket freezes.", "It began on Monday.", "Nothing was saved."]
    choices = [f"A fault. Tool: {name}" for name in ("open_case", "open_case", "cancel")]
    fake_engine("\n".join(f"{line} -> problem" for line in lines), *choices)
    made = calls(ask(SHOPKEEPER, user("A-1: my basket freezes..."), tools=[*SHOP, REPORT]))
    assert made == [("open_case", {"issue": "The basket freezes. It began on Monday."})]


def test_our_own_last_reply_is_not_their_problem():
    earlier = [("user", "The basket shows E77."), ("assistant", "Nothing was saved. Try again.")]
    [wish] = wishes.listed("Nothing was saved. -> problem", "Same again.", earlier)
    assert (wish.kind, wish.text) == ("problem", "The basket shows E77. Same again.")


def test_a_reply_stops_once_it_has_told_the_result(fake_engine):
    pieces = ["I opened case 12", " for the staff.", " Please pass this on."]
    fake_engine("Pass this on. -> request", lambda: (piece for piece in pieces))
    done = after("open_case", "Case 12 was opened for the staff.", issue="Pass this on.")
    answer = ask(SHOPKEEPER, user("Please pass this on."), *done, tools=[REPORT])
    assert answer.message.content == "I opened case 12 for the staff."


def test_yes_is_read_beside_the_turn_before_it(fake_engine):
    engine = fake_engine("Cancel A-1. -> request", LIKELY, chooses("cancel"), fills(order_id="A-1"))
    earlier = [user("A-1 is late."), {"role": "assistant", "content": "Shall I cancel it?"}]
    assert calls(ask(SHOPKEEPER, *earlier, user("yes"))) == [("cancel", {"order_id": "A-1"})]
    assert "Shall I cancel it?" in engine.prompts[0].turns[0][1]


def test_a_result_that_feeds_another_tool_is_followed(fake_engine):
    fake_engine("Where is it? -> question", advises("track"), fills(tracking_number="ZX9"))
    found = after("find_order", "Its tracking number is ZX9.", email="a@b.example")
    assert calls(ask(SHOPKEEPER, user("Where is it?"), *found)) == [
        ("track", {"tracking_number": "ZX9"})
    ]


@pytest.mark.parametrize(("judged", "reply"), [(COVERED, "At 9."), (MISSING, "I don't know.")])
def test_a_search_is_answered_from_only_if_it_covers_the_question(fake_engine, judged, reply):
    fake_engine("When do you open? -> question", *judged, "At 9.")
    found = after("search_help", "We open at 9.", query="When do you open?")
    assert ask(SHOPKEEPER, user("When?"), *found, tools=[SEARCH]).message.content == reply


def test_feedback_on_a_reply_is_not_a_new_request(fake_engine):
    engine = fake_engine("Cancel A-1. -> request", "A-1 is cancelled.")
    done = after("cancel", "A-1 is cancelled.", order_id="A-1")
    feedback = user("Your previous response failed the application's validation: cancel B-2")
    answer = ask(
        SHOPKEEPER, user("Cancel A-1."), *done, {"role": "assistant", "content": "No."}, feedback
    )
    assert not calls(answer) and "cancel B-2" in engine.prompts[-1].turns[-1][1]


def test_the_doctor_reads_every_beginning_that_a_stage_can_need(fake_engine):
    from conftest import ladder

    listed = "Pages are slow. -> problem\nWhat is a seat? -> question"
    script = [listed, "Slow. Tool: create_support_ticket", '{"username": "chen"', LIKELY, *COVERED]
    engine = fake_engine(*script, "Ticket 1001 was opened for the support team.")
    assert ladder("run", 10, "Pages are slow. What is a seat?", "--as", "chen").code == 0
    warmed = adapter.constants()
    assert len(engine.prompts) == 7 and all(list(p.constant) in warmed for p in engine.prompts)
