"""Which identifier a chained call gets from the results, with a scripted engine."""

import json

import pytest
from standins.engine import fills, planned
from standins.requests import after, ask, calls, tool

from shared.llm import user
from shared.llm.embedded import identifiers
from shared.llm.embedded.progress import Done

TOOLS = [tool("find_orders", "email"), tool("cancel", "order_id")]
FIND = 'find_orders(email="ann@mail.example")'
CANCEL = user("Cancel the lamp. I am ann@mail.example.")


def found(result):
    return after("find_orders", json.dumps(result), email="ann@mail.example")


@pytest.mark.parametrize("given", ["a", '"the lamp"'])
def test_the_only_value_under_its_name_is_used_without_asking_the_model(fake_engine, given):
    fake_engine(planned(FIND, f"cancel(order_id={given})"))
    answer = ask(CANCEL, *found({"user_id": "U-7", "order_id": "A-1"}), tools=TOOLS)
    assert calls(answer) == [("cancel", {"order_id": "A-1"})]


def test_the_model_chooses_from_a_list_and_can_give_nothing_else(fake_engine):
    engine = fake_engine(planned(FIND, "cancel(order_id=a)"), "It says lamp.\nKey: A-2")
    orders = [{"id": "A-1", "item": "rug"}, {"id": "A-2", "item": "lamp"}]
    assert calls(ask(CANCEL, *found(orders), tools=TOOLS)) == [("cancel", {"order_id": "A-2"})]
    assert engine.prompts[1].grammar.endswith('("A-1" | "A-2")')


def test_the_model_writes_the_other_arguments_round_a_settled_one(fake_engine):
    tools = [TOOLS[0], tool("cancel", "order_id", "reason")]
    plan = planned(FIND, 'cancel(order_id=a, reason="lamp")')
    engine = fake_engine(plan, fills(order_id="A-1", reason="lamp"))
    ask(CANCEL, *found({"order_id": "A-1"}), tools=tools)
    assert engine.prompts[1].schema["properties"]["order_id"] == {"const": "A-1"}


def test_a_look_up_that_the_plan_skipped_comes_first(fake_engine):
    tools = [*TOOLS, tool("get_orders", "customer_id")]
    fake_engine(planned(FIND, "cancel(order_id=a)"))
    answer = ask(CANCEL, *found({"customer_id": "C-3"}), tools=tools)
    assert calls(answer) == [("get_orders", {"customer_id": "C-3"})]


@pytest.mark.parametrize(
    ("result", "request_", "values"),
    [
        ('{"staff_id": 4, "manager_id": 9}', "Ring Kim.", [4]),
        ('{"staff_id": 4, "manager_id": 9}', "Ring Kim's manager.", [4, 9]),
        ('{"head_staff_id": 9}', "Ring the head.", [9]),
        ('{"id": 4}', "Ring Kim.", []),
        ("Kim is number 4.", "Ring Kim.", []),
        ('{"": 1, "staff_id": null}', "Ring Kim.", []),
    ],
)
def test_which_values_could_be_meant(result, request_, values):
    assert identifiers.candidates("staff_id", Done("find", {}, result, 0), request_) == values
