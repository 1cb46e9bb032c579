"""A docstring's example may be a conversation, which is recorded and replayed turn by turn."""

import pytest
from conftest import ladder, needs
from standins.groq import call, say

from ladder import record
from shared.harness import catalogue
from shared.harness.catalogue import JOHN, Script
from shared.harness.terminal import Terminal
from shared.llm import models

DOCSTRING = """A stage.

    uv run stages/x.py
    uv run stages/x.py --as yuki --thread t \\
        "One."
    uv run stages/x.py "Two." --thread t --as yuki

    uv run ladder chat --thread locked
    john> I can't sign in.
    uv run ladder approve 1 --as admin
    uv run ladder chat --thread locked
    john> Any news?
"""
SHIPPED = [
    pytest.param(stage.id, script, id=f"{stage.id}-{script.thread}")
    for stage in catalogue.STAGES
    for script in stage.scripts()
    if script.thread
]


def type_in(stage, script):
    """Each turn's result, from the commands that a reader would type."""
    results, options = [], ["--as", script.user, "--thread", script.thread, "--json"]
    for turn, text in enumerate(script.turns, 1):
        command = ["chat"] if stage == 10 else ["run", needs(stage), text]
        results.append(ladder(*command, *options, input=text).json)
        for request in ladder("approvals", "--json").lines if turn in script.approvals else []:
            assert ladder("approve", request["id"], "--as", "admin").code == 0
    return results


def test_a_docstring_declares_threads_chats_and_approvals():
    assert catalogue.scripts_in(DOCSTRING) == [
        Script("john", [JOHN]),
        Script("yuki", ["One.", "Two."], "t"),
        Script("john", ["I can't sign in.", "Any news?"], "locked", approvals=(1,)),
    ]


@pytest.mark.parametrize("stage", [10, "langgraph"])
def test_what_is_recorded_in_memory_replays_on_disk(stage, groq, home, monkeypatch):
    script = Script("john", ["Let me in.", "Well?", "Any news?"], "t", approvals=(2,))
    groq.play(call("reset_password", {"username": "john"}), say("That needs approval."))
    jobs = [record.Job(catalogue.find(needs(stage)), script)]
    record._record(Terminal(), jobs, "fernway", models.current(), models.own_recordings())
    assert "Let me in." in str(groq.requests[-1]) and ladder("threads", "--json").lines == []
    monkeypatch.setenv("LADDER_LLM", "recorded")
    assert [result["model"]["source"] for result in type_in(stage, script)] == ["recorded"] * 3


@pytest.mark.parametrize(("stage", "script"), SHIPPED)
def test_every_conversation_has_its_recordings(stage, script, unused_home):
    assert {result["model"]["source"] for result in type_in(stage, script)} == {"recorded"}
