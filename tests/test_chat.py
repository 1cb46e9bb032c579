"""Conversations and approvals, which outlive their process."""

import json
import sqlite3
import threading

import pytest
from conftest import finish, ladder, start
from standins.groq import call, say

pytestmark = pytest.mark.usefixtures("home")


def chat(text, user="john", thread="t"):
    return ladder("chat", "--as", user, "--thread", thread, "--json", input=text)


def rows(home, table):
    with sqlite3.connect(home / "desk.sqlite") as db:
        return db.execute(f"SELECT * FROM {table}").fetchall()


def test_a_thread_resumes_for_its_owner_alone_until_it_is_deleted(groq):
    assert len(chat("Remember ZEBRA.\n\nSecond.\n").lines) == 2
    assert chat("Third.").json["stage"] == 10 and "ZEBRA" in json.dumps(groq.requests[-1])
    assert "another user's" in chat("Hi.", user="admin").error
    assert "another user's" in ladder("threads", "--as", "sarah", "--delete", "t").error
    assert ladder("threads", "--json").json["turns"] == 3
    assert ladder("threads", "--delete", "t", "--json").lines == []
    assert chat("Fourth.").code == 0 and "ZEBRA" not in json.dumps(groq.requests[-1])


def test_a_long_history_is_trimmed_with_each_call_beside_its_result(groq):
    groq.play(*[call("search_articles", {"query": "refunds"}), say("A week. " * 30)] * 20)
    assert chat("".join(f"Question {n}?\n" for n in range(20))).code == 0
    messages = groq.requests[-1]["messages"]
    calls = [c["id"] for message in messages for c in message.get("tool_calls", [])]
    assert calls == [m["tool_call_id"] for m in messages if m["role"] == "tool"] and len(calls) > 1
    assert "Question 18?" in json.dumps(messages) and "Question 3?" not in json.dumps(messages)
    assert len(json.dumps(groq.requests[-1])) < 4 * 3400


def test_an_approval_acts_once_and_the_next_turn_knows(groq, home):
    groq.play(*[call("reset_password", {"username": "john"}), say("Wait.")] * 2, say("Good."))
    chat("Let me in.\nPlease!\n")
    assert ladder("approvals", "--json").json["id"] == 1
    assert "only staff" in ladder("approve", 1, "--as", "john").error
    assert "no request 7" in ladder("deny", 7, "--as", "admin").error
    racers = [start("approve", 1, "--as", "admin") for _ in range(4)]
    assert sorted(finish(racer).code for racer in racers) == [0, 1, 1, 1]
    assert len(rows(home, "outbox")) == 1 and ladder("approvals", "--json").lines == []
    chat("Any news?")
    assert "An administrator approved" in json.dumps(groq.requests[-1])


def test_a_chat_killed_in_mid_turn_keeps_its_turns_and_repeats_no_action(groq, home):
    ticket = call("create_support_ticket", {"username": "john", "issue": "Slow."})
    acted, killed = threading.Event(), threading.Event()

    def hang(body):
        acted.set()
        killed.wait(60)
        return say("Too late.")

    groq.play(say("Hello."), ticket, hang, ticket, say("Opened."))
    with start("chat", "--thread", "t") as process:
        print("Remember ZEBRA.\nIt is slow.", file=process.stdin, flush=True)
        assert acted.wait(60)
        process.kill()
    killed.set()
    assert [action["status"] for action in chat("It is slow.").json["actions"]] == ["done"]
    assert len(rows(home, "tickets")) == 1 and "ZEBRA" in json.dumps(groq.requests[-1])


def test_a_failed_turn_does_not_end_the_chat(groq):
    groq.play((401, {}, {}), say("Hello."))
    done = chat("One.\nTwo.\n")
    assert done.error and [line["request"] for line in done.lines] == ["Two."]


@pytest.mark.parametrize("name", ["desk.sqlite", "chats.sqlite"])
def test_a_newer_format_is_refused(home, name):
    ladder("threads")
    with sqlite3.connect(home / name) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        db.execute("PRAGMA user_version = 2")
    assert "newer" in ladder("threads").error
