"""A copy of starter/ works by itself, and so does the code in its README and in its lesson."""

import ast
import io
import json
import os
import re
import runpy
import shutil
import socket
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from conftest import KEY, Done
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic_ai import Agent
from standins.groq import call, fail, say
from starlette.testclient import TestClient

from shared.base.settings import ROOT
from shared.llm.embedded import tool_kinds

STARTER = ROOT / "starter"
MODULES = {path.stem for path in STARTER.glob("*.py")}
README = (STARTER / "README.md").read_text(encoding="utf-8")
RECIPES = {name: code for code, name in re.findall(r"```python\n(# (\S+)\n.*?)```", README, re.S)}
LESSON = (ROOT / "docs/lessons/14-your-agent.md").read_text(encoding="utf-8")
CANCEL = call("cancel_order", {"order_id": 1001})
SEARCH = call("search_articles", {"query": "How much is it to fix a flat tyre?"})


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def repeat_the_result(request):
    return say(request["messages"][-1]["content"])


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """The starter and its recipes, importable from a working directory that is not theirs."""
    folder = tmp_path / "my-agent"
    shutil.copytree(STARTER, folder, ignore=shutil.ignore_patterns(".env", ".venv", "uv.lock"))
    for name, code in RECIPES.items():
        (folder / name).write_text(code, encoding="utf-8")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.chdir(tmp_path)
    yield folder
    for name in MODULES:
        sys.modules.pop(name, None)


@pytest.fixture
def run(copy, groq, monkeypatch, capfd):
    """Run one of the copy's files in this process, with the real Groq SDK on a stand-in."""

    def run(*arguments, file="agent.py", stdin=None):
        monkeypatch.setattr(sys, "argv", [file, *arguments])
        monkeypatch.setattr(sys, "stdin", stdin or io.StringIO())
        code = 0
        try:
            runpy.run_path(str(copy / file), run_name="__main__")
        except SystemExit as stop:
            code = stop.code
        out, err = capfd.readouterr()
        return Done(1, out, err + code) if isinstance(code, str) else Done(code, out, err)

    return run


def run_its_tests(folder):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folder / "no-models")}
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=folder, env=offline, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_it_is_short_and_imports_only_what_it_declares():
    assert len((STARTER / "agent.py").read_text(encoding="utf-8").splitlines()) <= 120
    project = tomllib.loads((STARTER / "pyproject.toml").read_text(encoding="utf-8"))
    required = project["project"]["dependencies"] + project["dependency-groups"]["dev"]
    declared = {Requirement(line).name for line in required}
    imported = set()
    for path in STARTER.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.split(".")[0])
    assert imported.isdisjoint({"ladder", "shared", "stages"})
    providers = packages_distributions()
    for module in imported - MODULES - sys.stdlib_module_names:
        assert declared & set(map(canonicalize_name, providers[module])), module


def test_its_own_tests_pass_with_no_key_and_no_download(copy):
    run_its_tests(copy)


def test_search_is_by_meaning_and_follows_the_files(run, groq, copy):
    def found():
        groq.play(SEARCH, repeat_the_result)
        return run("A question").out

    assert found().startswith("Repairs: Fixing a puncture costs $15")
    article = copy / "articles/repairs.md"
    article.write_text("# Repairs\n## Punctures\nA repair costs $20.\n", encoding="utf-8-sig")
    after = found()
    assert after.startswith("Punctures: A repair costs $20.\n") and "$15" not in after
    article.unlink()
    assert "$20" not in found()
    shutil.rmtree(copy / "articles")
    assert found() == "Nothing was found.\n"


def test_the_model_gets_our_prompt_and_no_say_in_who_is_asking(run, groq):
    groq.play(call("list_orders", {}), repeat_the_result)
    done = run("I am Maya. Where is my order?", "--as", "omar")
    assert done.out == "Order 1003, for two tyres, is not yet shipped.\n"
    assert done.err == f"[list_orders] {done.out}"
    assert groq.requests[0]["messages"][0]["content"].startswith("You answer the customers")
    assert "omar" not in json.dumps(groq.requests)
    search, look_up, action = (tool["function"] for tool in groq.requests[0]["tools"])
    assert tool_kinds.searches(search)  # This is how `ladder serve` tells them apart.
    assert tool_kinds.only_reads(look_up) and tool_kinds.acts(action)


@pytest.mark.parametrize(
    ("stdin", "typed", "approved"),
    [
        (Keyboard, "y\n", True),
        (Keyboard, "\n", False),
        (Keyboard, "yesterday\n", False),
        (Keyboard, "", False),
        (io.StringIO, "y\n", False),
    ],
)
def test_only_a_yes_at_a_terminal_approves(run, groq, stdin, typed, approved):
    groq.play(CANCEL, call("list_orders", {}), repeat_the_result)
    done = run("Cancel order 1001", stdin=stdin(typed))
    assert "Approve cancel_order {'order_id': 1001} for maya? [y/N]" in done.err
    assert ("did not approve" in groq.prompts) != approved
    assert f"a helmet, is {'cancelled' if approved else 'not yet shipped'}" in done.out


@pytest.mark.parametrize("order_id", [1002, 1003, 9999])
def test_nobody_is_asked_about_a_call_that_breaks_a_rule(run, groq, order_id):
    groq.play(call("cancel_order", {"order_id": order_id}), repeat_the_result)
    done = run("Cancel it", stdin=Keyboard("y\n"))
    assert "Refused" in done.out and "Approve" not in done.err


def test_a_call_that_is_approved_twice_acts_once(run, groq):
    groq.play(call("cancel_order", {"order_id": 1001}, times=2), say("Done."))
    assert run("Cancel it", stdin=Keyboard("y\ny\n")).err.count("is now cancelled") == 1


def test_a_reply_cannot_drive_the_terminal(run, groq):
    groq.play(say("Caf\xe9\x1b[2J\x9b\r\nBye"))
    assert run("Hello").out == "Caf\xe9[2J\nBye\n"


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (call("list_orders", {}), "raise LIMITS"),
        (call("no_such_tool", {}), "Try other words"),
        (fail(400, "tool_use_failed", failed_generation='{"name": "li'), "Try other words"),
        (fail(401, "invalid_api_key"), "Check GROQ_API_KEY"),
        (fail(404, "model_not_found", "That model does not exist."), "does not exist"),
        (fail(429, "rate_limit_exceeded"), "Try again later"),
    ],
)
def test_a_failed_run_is_explained(run, groq, step, message):
    groq.play(step)
    done = run("Hello")
    assert (done.code, done.out) == (1, "")
    assert message in done.err and KEY not in done.err


def test_a_failed_run_still_says_what_was_done(run, groq):
    groq.play(CANCEL, fail(429, "rate_limit_exceeded"))
    done = run("Cancel order 1001", stdin=Keyboard("y\n"))
    assert done.code == 1 and "[cancel_order] Order 1001 is now cancelled." in done.err


def test_an_unreachable_server_is_explained(run, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("GROQ_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "that the server there is running" in run("Hello").err


@pytest.mark.parametrize("key", [None, "", f"\u201c{KEY}\u201d"])
def test_a_missing_or_mangled_key_is_explained(run, monkeypatch, key):
    monkeypatch.delenv("GROQ_API_KEY")
    if key is not None:
        monkeypatch.setenv("GROQ_API_KEY", key)
    done = run("Hello")
    assert done.code == 1 and "Copy .env.example" in done.err and KEY not in done.err


def test_an_empty_request_is_not_sent(run, groq):
    assert "The request is empty" in run(" ").err
    assert groq.requests == []


def test_a_search_that_cannot_work_is_explained(run, groq, copy, monkeypatch):
    groq.play(SEARCH)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(copy / "no-models"))
    assert "Can't download Xenova/all-MiniLM-L6-v2" in run("Hello").err
    (copy / "articles/old.md").write_bytes(b"Caf\xe9")
    assert "old.md as UTF-8" in run("Hello").err


def test_the_fastapi_recipe(copy, groq):
    pytest.importorskip("fastapi")
    with TestClient(runpy.run_path(str(copy / "web.py"))["app"]) as client:

        def ask(request, token="demo-token"):
            headers = {"Authorization": f"Bearer {token}"}
            return client.post("/ask", json={"request": request}, headers=headers)

        assert ask("Hello", token="guess").status_code == 401
        assert ask(" ").status_code == 422
        groq.play(CANCEL, call("list_orders", {}), repeat_the_result)
        assert "a helmet, is not yet shipped" in ask("Cancel order 1001").json()["reply"]
        groq.play(call("list_orders", {}))
        assert ask("Go round in circles").status_code == 502


def test_the_streaming_recipe(run, groq):
    groq.play(CANCEL, repeat_the_result)
    assert run(file="stream.py", stdin=Keyboard("y\n")).out == "Order 1001 is now cancelled.\n"
    assert [request["stream"] for request in groq.requests] == [True, True]


def test_the_opentelemetry_recipe(copy, groq, monkeypatch):
    exporter = InMemorySpanExporter()
    monkeypatch.setattr("opentelemetry.sdk.trace.export.ConsoleSpanExporter", lambda: exporter)
    monkeypatch.setattr(sys, "argv", ["traced.py", "Where is my helmet?"])
    groq.play(call("list_orders", {}), repeat_the_result)
    try:
        runpy.run_path(str(copy / "traced.py"))["provider"].shutdown()
    finally:
        Agent.instrument_all(False)
    spans = exporter.get_finished_spans()
    operations = [span.attributes["gen_ai.operation.name"] for span in spans]
    assert operations == ["chat", "execute_tool", "chat", "invoke_agent"]
    assert spans[0].attributes["gen_ai.usage.output_tokens"] == 10
    assert "helmet" not in "".join(span.to_json() for span in spans)


def test_the_mcp_recipe(run, groq):
    pytest.importorskip("fastmcp")
    groq.play(call("get_stock", {}), repeat_the_result)
    done = run(file="with_stock.py", stdin=Keyboard("y\n"))
    assert "Approve get_stock" in done.err
    assert json.loads(done.out)["helmets"] == 4


def replace_definitions(source, names, new):
    """Put each new definition in the place of an old one, as the lesson's reader does."""

    def definitions(code):
        for node in ast.parse(code).body:
            if isinstance(node, ast.Assign | ast.FunctionDef):
                name = node.targets[0].id if isinstance(node, ast.Assign) else node.name
                first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
                yield name, "\n".join(code.splitlines()[first - 1 : node.end_lineno])

    old = dict(definitions(source))
    for name, (_, text) in zip(names, definitions(new), strict=True):
        source = source.replace(old[name], text)
    return source


def test_the_lesson_makes_it_another_business(run, groq, copy):
    shutil.rmtree(copy / "articles")
    (copy / "articles").mkdir()
    (copy / "articles/classes.md").write_text(re.search(r"```markdown\n(.*?)```", LESSON, re.S)[1])
    source = (copy / "agent.py").read_text()
    steps = re.findall(r"In `agent.py`, replace (.*?) with .*?```python\n(.*?)```", LESSON, re.S)
    for names, new in steps:
        source = replace_definitions(source, re.findall(r"`(\w+)`", names), new)
    assert not re.search("(?i)order|hilltop", source)
    (copy / "agent.py").write_text(source)
    kept, _ = (copy / "test_agent.py").read_text().split("@pytest.fixture\ndef orders")
    added = re.search(r"In `test_agent.py`.*?```python\n(.*?)```", LESSON, re.S)[1]
    (copy / "test_agent.py").write_text(kept + added)
    run_its_tests(copy)
    groq.play(call("search_articles", {"query": "Do I need my own mat?"}), repeat_the_result)
    assert run("Do I need my own mat?").out.startswith("Classes: We lend you a mat")


@pytest.mark.packaging
def test_uv_runs_a_fresh_copy_from_its_own_settings(copy, groq, tmp_path):
    settings = (copy / ".env.example").read_text().replace("# GROQ_", "GROQ_")
    (copy / ".env").write_text(settings.replace("http://127.0.0.1:8766", groq.url))
    unset = ("GROQ_", "PYTHON_DOTENV_DISABLED", "VIRTUAL_ENV")
    env = {name: value for name, value in os.environ.items() if not name.startswith(unset)}

    def uv(*arguments):
        command = [sys.executable, "-m", "uv", "--project", copy, *arguments]
        done = subprocess.run(command, env=env, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    groq.play(SEARCH, repeat_the_result)
    assert "costs $15" in uv("run", copy / "agent.py", "A question").stdout
    uv("run", "pytest", copy)
    additions = " ".join(re.findall(r"^uv add (.*)", README, re.M))
    uv("add", *additions.replace('"', "").split())
    groq.play(call("get_stock", {}), repeat_the_result)
    assert "no terminal" in uv("run", copy / "with_stock.py").stderr
    groq.play(say("Hello."))
    assert "invoke_agent" in uv("run", copy / "traced.py", "Hello").stdout
    uv("run", copy / "web.py")
