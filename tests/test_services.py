"""Each way that a hosted model fails, under the plain SDK (stage 3) and Pydantic AI (stage 10)."""

import json
import time

import pytest
from conftest import KEY, ladder
from standins.groq import call, fail, say

from shared.llm import hosted

DAILY = "Rate limit reached on tokens per day (TPD): Limit 200000"
FAILURES = {
    "bad key": (fail(401, "invalid_api_key", f"Invalid API Key {KEY}"), "GROQ_API_KEY", 1),
    "retired 400": (fail(400, "model_decommissioned"), "LADDER_MODEL", 1),
    "retired 404": (fail(404, "model_not_found"), "retired", 1),
    "too large": (fail(413, "rate_limit_exceeded"), "waiting won't help", 1),
    "long 429": (fail(429, "rate_limit_exceeded", headers={"retry-after": 900}), "900 s", 1),
    "daily 429": (fail(429, "rate_limit_exceeded", DAILY, {"retry-after": 2}), "daily", 1),
    "endless 429": (fail(429, "rate_limit_exceeded", headers={"retry-after": 0}), "limit", 4),
    "5xx": (fail(503, None), "fault on its side", 3),
    "cut off": (say("Your acc", finish="length"), "cut off", 1),
    "tool_use_failed": (fail(400, "tool_use_failed", failed_generation="Done!"), "did not run", 1),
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
    first = [say('{"category": "Other"}')] * (stage == 9)
    groq.play(*first, RESET, fail(500, None), everything=True)
    done = ladder("run", stage, "--as", "dewmal", "--json")
    assert "A reset link was emailed" in done.error
    assert [action["status"] for action in done.lines[0]["actions"]] == ["done"]


def test_a_tour_fits_the_free_tier(groq):
    reset = call("reset_password", {"username": "john"})
    groq.play(
        reset, reset, reset, call("search_articles", {"query": "locked"}), reset, say("Wait.")
    )
    done = ladder("tour", "--json", "--wire")
    assert [line["stage"] for line in done.lines] == list(range(1, 11))
    assert KEY not in done.out + done.err and groq.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert {request["reasoning_effort"] for request in groq.requests} == {"low"}
    prompts = [len(json.dumps([r["messages"], r.get("tools")])) // 4 for r in groq.requests]
    allowances = [request["max_completion_tokens"] for request in groq.requests]
    assert max(prompts) + max(allowances) < 4000
    assert sum(prompts) + sum(allowances) < 2 * 8000  # One wait, even if no allowance comes back.


def test_a_rehearsal_stands_in_for_the_same_model_only(groq, home, monkeypatch):
    groq.play(call("reset_password", {"username": "john"}))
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


def test_a_server_never_gets_the_groq_key_and_must_call_a_required_tool(groq, monkeypatch):
    monkeypatch.setenv("LADDER_LLM", "server")
    monkeypatch.setenv("LADDER_SERVER_URL", groq.url + "/v1/")
    assert ladder("run", 2, "--json").json["model"]["source"] == "server"
    assert "ignored the required tool call" in ladder("run", 3).error
    assert KEY not in json.dumps(groq.headers) and groq.paths[-1] == "/v1/chat/completions"


def test_doctor_says_who_answers_and_what_is_wrong(groq):
    done = ladder("doctor")
    assert done.code == 0 and "because GROQ_API_KEY is set" in " ".join(done.out.split())
    groq.play(fail(401, "invalid_api_key"), everything=True)
    done = ladder("doctor")
    assert done.code == 1 and "FAILED: Groq rejected your key" in done.out


def test_pydantic_ais_banner_is_off():
    import pydantic_ai

    import stages.s10_agent  # noqa: F401

    assert pydantic_ai.BANNER_ENABLED is False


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
