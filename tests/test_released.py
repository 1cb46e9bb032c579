"""What version 0.1.0 stored, and the stage files that people copied from it.

The archive holds that version's stage files, and a LADDER_HOME that its own commands wrote. The
rehearsal in it is the embedded model's; the threads "lockout" and "sums" had a scripted model.
"""

import json
import sqlite3
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import ladder, needs
from standins.chat import call, fail, say

from shared import catalogue
from shared.helpdesk.records import Desk
from stages.s06_vector_db import open_index


@pytest.fixture
def released(tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).parent / "released/0.1.0.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.setenv("LADDER_HOME", str(tmp_path / "home"))
    open_index.cache_clear()
    yield tmp_path
    open_index.cache_clear()


def test_its_index_answers(released):
    assert ladder("run", 7, "--json").json["sources"][0] == "locked-accounts"
    assert len(open_index("fernway").passages(["public", "staff"])) == 49


def test_its_pending_approval_is_decided(released):
    waiting = ladder("approvals", "--json").json
    assert (waiting["tool"], waiting["arguments"]) == ("reset_password", {"username": "john"})
    assert "john is unlocked" in ladder("approve", 1, "--as", "admin").out
    desk = Desk.on_disk()
    assert [mail["username"] for mail in desk.mail()] == ["dewmal", "john"]
    [(run,)] = desk.rows("SELECT run FROM audit WHERE status = 'pending_approval'")
    assert [action.status for action in desk.actions(run)] == ["done"]


def test_a_request_that_another_tool_made_is_not_taken_for_a_reset(released):
    arguments = {"plan": "Premium", "username": "john"}
    with sqlite3.connect(released / "home/desk.sqlite") as db:
        sql = "UPDATE audit SET tool = 'change_plan', arguments = ? WHERE actor = 'john'"
        db.execute(sql, [json.dumps(arguments)])
    waiting = ladder("approvals", "--json").json
    assert (waiting["tool"], waiting["arguments"]) == ("change_plan", arguments)


def test_its_chat_goes_on(released, groq):
    assert ladder("threads", "--as", "dewmal", "--json").json["turns"] == 1
    assert ladder("chat", "--as", "dewmal", "--thread", "login", input="And now?").code == 0
    assert "I cannot login" in groq.prompts and "A reset link was emailed" in groq.prompts


def test_its_langgraph_thread_goes_on(released, groq):
    assert ladder("threads", "--as", "yuki", "--json").json["turns"] == 1
    groq.play(call("calculate", {"expression": "42/2"}), say("21."))
    for _ in range(2):
        assert (
            ladder("run", needs("langgraph"), "Half?", "--as", "yuki", "--thread", "sums").code == 0
        )
        assert "6*7 = 42" in json.dumps(groq.requests[-1])
    assert ladder("threads", "--as", "yuki", "--json").json["turns"] == 3


def run_its_own(released, file, *arguments):
    """One of its stage files, on today's code for everything that the file imports."""
    copy = released / "mine.py"
    copy.write_bytes((released / "stages" / file).read_bytes())
    done = subprocess.run([sys.executable, copy, *arguments, "--json"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout), " ".join(done.stderr.decode().split())


def test_its_rehearsal_replays_and_stands_in(released, request):
    rehearsed = (released, "s05_static_context.py", "Which plan am I on?", "--as", "maria")
    reply = run_its_own(*rehearsed)[0]["reply"]
    server = request.getfixturevalue("server")
    server.models = ["HuggingFaceTB/SmolLM3-3B"]
    server.play(fail(503, None), everything=True)
    result, notices = run_its_own(*rehearsed)
    assert "Premium" in reply and result["reply"] == reply and "Going on" in notices


def test_its_tickets_are_read(released):
    with sqlite3.connect(released / "home/desk.sqlite") as db:
        db.execute("INSERT INTO tickets (username, issue, run) VALUES ('chen', 'Slow.', 'r')")
    ticket = ladder("tickets", "--as", "admin", "--json").json
    assert (ticket["id"], ticket["issue"], ticket["transcript"]) == (1001, "Slow.", "")


# CHANGELOG.md gives the step for stages 9 and 10 and the two agents among the side trips.
@pytest.mark.parametrize("name", [*range(1, 9), "evidence"])
def test_a_copied_stage_file_still_runs(released, groq, name):
    groq.text = "Your account is locked."
    groq.play(call("reset_password", {"username": "john"}), say("It waits for approval."))
    stage = catalogue.find(name)
    theirs, _ = run_its_own(released, f"{stage.module.replace('.', '/')}.py")
    groq.play(call("reset_password", {"username": "john"}), say("It waits for approval."))
    ours = ladder("run", name, "--json").json
    if name == 8:  # The copy has its own, narrower cut, so today's stage keeps one passage more.
        assert ours["sources"].pop() == "data-and-privacy"
    assert [theirs[key] for key in ("category", "sources", "actions")] == [
        ours[key] for key in ("category", "sources", "actions")
    ]
