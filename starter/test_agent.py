"""A scripted model makes the calls, so these test your tools and rules with no key or network."""

import zlib
from copy import deepcopy

import numpy as np
import pytest
from pydantic_ai import ModelResponse, TextPart, ToolCallPart, models
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.models.function import FunctionModel

import agent
import search
import terminal

models.ALLOW_MODEL_REQUESTS = False


@pytest.fixture
def call(monkeypatch):
    """Run the agent on a model that calls one tool, and then replies with the tool's result."""

    def run(tool, arguments, customer="maya", approve=False):
        def script(messages, info):
            if len(messages) == 1:
                return ModelResponse(parts=[ToolCallPart(tool, arguments)])
            return ModelResponse(parts=[TextPart(messages[-1].parts[0].content)])

        monkeypatch.setattr(terminal, "confirm", lambda question: approve)
        with agent.agent.override(model=FunctionModel(script)):
            result = agent.agent.run_sync(
                "The script ignores this.",
                deps=agent.Customer(customer),
                capabilities=[HandleDeferredToolCalls(agent.ask_staff)],
            )
        return result.output

    return run


def count_words(text):
    """This stands in for the embedder, which would need a download."""
    counts = np.bincount([zlib.crc32(word.encode()) % 384 for word in text.split()], minlength=384)
    return counts / np.linalg.norm(counts)


def test_search_finds_the_nearest_passage(call, monkeypatch, tmp_path):
    (tmp_path / "visits.md").write_text("# Visits\n\nDogs are welcome.\n\nParking is free.")
    monkeypatch.setattr(search, "ARTICLES", tmp_path)
    monkeypatch.setattr(search, "embed", count_words)
    assert call("search_articles", {"query": "Parking"}).startswith("Visits: Parking is free.")


@pytest.fixture
def orders(monkeypatch):
    """A copy of the records, which a test may change."""
    monkeypatch.setattr(agent, "ORDERS", deepcopy(agent.ORDERS))
    return agent.ORDERS


def test_customers_see_only_their_own_orders(call):
    assert call("list_orders", {}, "omar") == "Order 1003, for two tyres, is not yet shipped."


@pytest.mark.parametrize(
    ("order_id", "approve", "status"),
    [
        (1001, True, "cancelled"),
        (1001, False, "not yet shipped"),
        (1002, True, "delivered"),  # It is too late.
        (1003, True, "not yet shipped"),  # It is Omar's.
    ],
)
def test_cancelling_needs_the_rules_and_an_approval(call, orders, order_id, approve, status):
    call("cancel_order", {"order_id": order_id}, approve=approve)
    assert orders[order_id]["status"] == status
