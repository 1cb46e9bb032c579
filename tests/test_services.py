"""Each way that a hosted model fails, under the plain SDK (stage 3) and Pydantic AI (stage 10)."""

import json
import os
import subprocess
import sys
import time

import pytest
from conftest import KEY, ladder
from standins.groq import BLOCKED_NETWORK, NO_CAPACITY, call, fail, say

from shared.llm import hosted

DAILY = "Rate limit reached on tokens per day (TPD): Limit 200000"
FAILURES = {
    "bad key": (fail(401, "invalid_api_key", f"Invalid API Key {KEY}"), "GROQ_API_KEY", 1),
    "retired 400": (fail(400, "model_decommissioned"), "LADDER_MODEL", 1),
    "retired 404": (fail(404, "model_not_found"), "retired", 1),
    "too large": (fail(413, "rate_limit_exceeded"), "waiting won't help", 1),
    "long 429": (fail(429, "rate_limit_exceeded", headers={"retry-after": 900}), "900 s", 3),
    "daily 429": (fail(429, "rate_limit_exceeded", DAILY, {"retry-after": 900}), "daily", 3),
    "endless 429": (fail(429, "rate_limit_exceeded", headers={"retry-after": 0}), "limit", 3),
    "5xx": (fail(503, None, "Over capacity"), "fault on its side (HTTP 503: Over capacity)", 3),
    "blocked network": (BLOCKED_NETWORK, "VPN", 1),
    "no capacity": (NO_CAPACITY, "no capacity", 1),
    "cut off": (say("Your acc", finish="length"), "cut off", 1),
    "a sign-in page": ((200, "<html>Join our Wi-Fi</html>", {}), "not a chat completion", 1),
    "an echoed key": (fail(400, None, f"Bad header {KEY}"), "<GROQ_API_KEY>", 1),
}
RESET = call("reset_password", {"username": "dewmal"})
both = pytest.mark.parametrize("stage", [3, 10])


@both
@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_gets_its_cause_and_remedy(groq, stage, name):
    response, expected, attempts = FAILURES[name]
    groq.play(response)
    done = ladder("run", stage, "--json", "--wire")
    assert expected in done.error and done.out == ""
    assert len(groq.requests) == attempts


@both
def test_a_short_rate_limit_is_waited_out(groq, stage):
    groq.play(fail(429, "rate_limit_exceeded", headers={"retry-after": 1}), RESET, say("Sent."))
    done = ladder("run", stage, "--as", "dewmal", "--json")
    assert "Waiting 1 s" in done.err and len(done.json["actions"]) == 1


@both
def test_a_time_out(groq, stage, monkeypatch):
    monkeypatch.setitem(hosted.TIMEOUTS, "groq", 0.05)
    groq.play(lambda body: time.sleep(0.5) or say("Late."))
    assert "timed out" in ladder("run", stage).error


@both
def test_no_network(groq, stage):
    groq.__exit__()
    assert "can't be reached" in ladder("run", stage).error


@pytest.mark.parametrize("stage", [9, 10])
def test_what_was_done_is_shown_when_the_model_then_fails(groq, stage):
    script = [say('{"category": "Other"}'), RESET, say("Ready.")] if stage == 9 else [RESET]
    groq.play(*script, fail(500, None), everything=True)
    done = ladder("run", stage, "--as", "dewmal", "--json")
    assert "A reset link was emailed" in done.error
    assert [action["status"] for action in done.lines[0]["actions"]] == ["done"]


def test_a_tour_fits_the_free_tier(groq):
    reset = call("reset_password", {"username": "john"})
    search, told = call("search_articles", {"query": "locked"}), say("It waits for approval.")
    groq.play(reset, reset, told, reset, say("Ready."), search, reset, told)
    done = ladder("tour", "--json", "--wire")
    assert [line["stage"] for line in done.lines] == list(range(1, 11))
    assert KEY not in done.out + done.err and groq.headers[0]["authorization"] == f"Bearer {KEY}"
    assert {request["reasoning_effort"] for request in groq.requests} == {"low"}
    prompts = [len(json.dumps([r["messages"], r.get("tools")])) // 4 for r in groq.requests]
    allowances = [request["max_completion_tokens"] for request in groq.requests]
    assert max(prompts) + max(allowances) < 4000
    assert sum(prompts) + sum(allowances) < 2 * 8000  # One wait, even if no allowance comes back.


def test_a_rehearsal_stands_in_for_the_same_model_only(groq, home, monkeypatch):
    groq.play(say("Hello."))
    assert ladder("run", 4, "Ordinary runs record nothing.").code == 0
    assert not list(home.glob("recordings/*"))
    assert ladder("record", "--stages", "4").code == 0
    assert ladder("record", "--stages", "4").code == 0
    [recording] = home.glob("recordings/*")
    assert len(groq.requests) == 2 and KEY not in recording.read_text()

    groq.play(fail(503, None))
    done = ladder("run", 4, "--json")
    assert "Going on from" in " ".join(done.err.split())
    assert done.json["model"]["name"] == "openai/gpt-oss-120b"
    assert done.json["model"]["source"] == "recorded"
    assert "503" in ladder("run", 4, "Another request.").error
    monkeypatch.setenv("LADDER_MODEL", "openai/gpt-oss-20b")
    assert "503" in ladder("run", 4).error


def test_a_rehearsal_takes_a_list_of_requests(groq, home, tmp_path):
    (tmp_path / "mine.txt").write_text("One\n\nTwo\n")
    assert "2 are new" in " ".join(
        ladder("record", tmp_path / "mine.txt", "--stages", "2").out.split()
    )


def test_doctor_says_who_answers_and_what_is_wrong(groq):
    done = ladder("doctor")
    assert done.code == 0 and "because GROQ_API_KEY is set" in " ".join(done.out.split())
    groq.play(fail(401, "invalid_api_key"), everything=True)
    done = ladder("doctor")
    assert done.code == 1 and "FAILED: Groq rejected your key" in done.out


@pytest.mark.skipif(os.name == "nt", reason="It needs a pseudo-terminal.")
def test_pydantic_ais_banner_stays_off_a_terminal():
    import pty

    def shown(code):
        """The library is quiet in a pipe, under pytest and in CI, so this is none of them."""
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "CI"))}
        ours, theirs = pty.openpty()
        environment = kept | {"PYDANTIC_AI_NO_VERSION_CHECK": "1"}
        command = [sys.executable, "-c", code]
        subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment, check=True
        )
        os.write(theirs, b".")
        text = os.read(ours, 100_000).decode().lower()
        os.close(ours), os.close(theirs)
        return "pydantic" in text

    run = "import pydantic_ai; pydantic_ai.Agent('test').run_sync('Hi')"
    assert shown(run) and not shown(f"import shared.llm.agents; {run}")


@pytest.mark.live
@pytest.mark.parametrize("store", ["chroma", "pinecone"])
def test_live(session_home, home, monkeypatch, store):
    keys = session_home[1]
    if not keys["GROQ_API_KEY"] or (store == "pinecone" and not keys["PINECONE_API_KEY"]):
        pytest.skip("This needs real keys, in the environment or .env.")
    for name, value in {**keys, "LADDER_LLM": "groq", "LADDER_STORE": store}.items():
        monkeypatch.setenv(name, value)
    done = ladder("tour", "--json")
    assert done.code == 0, done.err
    assert done.lines[1]["category"] == "Authentication"
    assert "locked-accounts" in done.lines[6]["sources"]
    assert done.lines[8]["actions"][0]["status"] == "pending_approval"
