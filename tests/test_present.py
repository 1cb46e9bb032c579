"""`ladder present` without a browser: its server, its runs, and the lines behind each step."""

import json
import signal
import threading
from xml.etree import ElementTree

import httpx
import pytest
from conftest import KEY, finish, ladder, needs, start
from standins.groq import call, say

from ladder import charts
from ladder.present import runs
from ladder.scoring import cases
from shared.base.settings import ROOT
from shared.harness import catalogue
from shared.harness.catalogue import JOHN

ORDER = {"stage": "1", "request": "slow", "user": "john", "mode": "recorded"}
ELSEWHERE = [
    {"Origin": "https://other.example"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
    {"Host": "other.example"},
    {"Sec-Fetch-Site": "cross-site"},
]


@pytest.fixture
def present(groq, monkeypatch, tmp_path):
    """The server's process and a client. It has no model, and its hub is a stand-in."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("HF_ENDPOINT", groq.url)
    with start("present", "--port", 0, "--no-browser") as server:
        url = server.stdout.readline().split()[2]
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
                yield server, http
        finally:
            server.kill()


def outcome(response):
    return {k: v for line in response.text.splitlines() for k, v in json.loads(line).items()}


def test_the_server_answers_its_own_page_alone(present, groq):
    _, http = present
    assert outcome(http.post("/run", json=ORDER))["steps"][-1]["text"] == "Performance"
    for path in ("/run", "/stop", "/approve", "/deny"):
        for header in ELSEWHERE:
            for order in (ORDER, {"job": "download"}):
                assert http.post(path, json=order, headers=header).status_code == 403
        assert http.get(path).status_code == 404
        for body in ("[", '{"mode": "other"}', '{"job": "other"}', '{"number": "1"}'):
            assert http.post(path, content=body).status_code == 400
        assert http.post(path, content=" " * 300_000).status_code == 413
    assert groq.paths == []
    for path in ("/server.py", "/..%2fserver.py", "/%2e%2e/cli.py", "/.env"):
        assert http.get(path).status_code == 404
    for order in (ORDER, ORDER | {"stage": "2"}, {"job": "scoreboard"}):
        assert http.post("/approve", json=order | {"number": 1}).status_code == 409
    assert "no user" in outcome(http.post("/run", json=ORDER | {"user": "x"}))["message"]
    assert KEY not in http.post("/run", json=ORDER | {"request": KEY}).text
    assert "is in use" in ladder("present", "--port", http.base_url.port).error


def test_ctrl_c_stops_the_server_while_a_model_is_still_answering(present, groq):
    server, http = present
    asked, released = threading.Event(), threading.Event()
    groq.play(lambda request: (asked.set(), released.wait(), say("Late."))[-1])
    try:
        with http.stream("POST", "/run", json=ORDER | {"stage": "10", "mode": "groq"}):
            assert asked.wait(60)
            server.send_signal(signal.SIGINT)
            server.wait(20)  # The model never answers, so a server that waited would not end.
    finally:
        released.set()
    assert finish(server).err == ""


def played(stage, request=JOHN, mode="groq", may_ask=True):
    run = runs.StageRun(runs.Asked(str(stage), request, "john", mode), may_ask)
    run.run()
    return run


def code(step):
    """The text of each of a step's places."""
    return [
        "\n".join((ROOT / file).read_text().splitlines()[first - 1 : last])
        for file, first, last in step["places"]
    ]


@pytest.mark.parametrize("stage", [stage.id for stage in catalogue.STAGES])
def test_every_step_has_its_lines(stage, groq):
    groq.play(call("reset_password", {"username": "john"}), say("It waits for approval."))
    run = played(needs(stage))
    assert run.state == "done", run.message
    for step in run.steps:
        cause = code(step)[0]
        wanted = {"request": "def handle", "reply": "return", "category": "return"}
        assert wanted.get(step["kind"], "") in cause
        if step["kind"] == "model":
            assert any(call in cause for call in ("completions.create", "run_sync", ".invoke"))


@pytest.mark.parametrize(
    ("request_text", "cause"), [("It is slow", "if any(keyword"), ("Hello", "categories[-1]")]
)
def test_the_lines_are_those_of_the_branch_that_ran(request_text, cause):
    assert cause in code(played(1, request_text, "recorded").steps[-1])[0]


def test_a_search_shows_the_query_that_the_store_ran():
    [search] = [step for step in played(6, mode="recorded").steps if step["kind"] == "search"]
    assert any("collection.query" in text for text in code(search))


def test_by_default_a_new_request_waits_to_be_asked(fake_engine, monkeypatch, tmp_path):
    engine, model = fake_engine('{"category": "Other"}'), tmp_path / "mine.gguf"
    model.touch()
    monkeypatch.setenv("LADDER_MODEL", str(model))
    assert played(2, "Something new", "auto", may_ask=False).state == "unasked"
    assert engine.prompts == []
    assert played(2, "Something new", "auto").steps[-1]["text"] == "Other"


def test_a_mistake_in_a_stage_ends_its_run(monkeypatch, capsys):
    monkeypatch.setattr("stages.s01_rules.classify", lambda ticket: 1 / 0)
    run = played(1, mode="recorded")
    assert run.state == "failed" and "ZeroDivisionError" in run.message
    assert "Traceback" in capsys.readouterr().err


def test_an_export_leaves_another_site_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "another site" in ladder("present", "--export", tmp_path).error
    assert (tmp_path / "index.html").read_text() == "mine"


def test_the_scoreboard_picture_explains_every_kind_of_case(tmp_path):
    kinds = {case.kind for case in cases.read(cases.BUNDLED_CASES)}
    assert kinds == set(charts.KINDS)
    assert ladder("eval", "--stages", 1, "--svg", tmp_path / "a.svg").code == 0
    texts = {node.text for node in ElementTree.parse(tmp_path / "a.svg").iter()}
    assert texts >= kinds | set(charts.KINDS.values())
    assert charts.meanings(["email", "billing"]) == {"email": "", "billing": ""}
