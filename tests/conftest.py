"""Every test runs with no key, no `.env` and no chat model, in a home folder of its own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from typing import NamedTuple

import experiments
import pytest
from click.testing import CliRunner
from standins.engine import FakeEngine
from standins.groq import GroqStandIn
from standins.server import ServerStandIn

from ladder.cli import main
from shared.base import settings
from shared.llm import hosted
from stages.s06_vector_db import open_index

KEY = "gsk_test_0123456789abcdef"


def pytest_configure(config):
    experiments.allow_for(config)


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """The bundled articles are indexed once, and the real keys are set aside for `-m live`."""
    keys = {name: settings.get(name) for name in ("GROQ_API_KEY", "PINECONE_API_KEY")}
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("LADDER_", "GROQ_", "PINECONE_", "CHROMA_", "FORCE_COLOR")):
                patch.delenv(name)
        home = tmp_path_factory.mktemp("home")
        patch.setenv("LADDER_HOME", str(home))
        patch.setenv("LADDER_LLM", "recorded")
        patch.setenv("PYTHON_DOTENV_DISABLED", "1")
        patch.setenv("COLUMNS", "80")
        open_index("fernway")
        yield home, keys


@pytest.fixture
def home(session_home, tmp_path, monkeypatch):
    """A home that this test may change, with the bundled index already in it."""
    folder = tmp_path / "home"
    shutil.copytree(session_home[0], folder)
    monkeypatch.setenv("LADDER_HOME", str(folder))
    open_index.cache_clear()
    yield folder
    open_index.cache_clear()


@pytest.fixture
def unused_home(home):
    """Without any desk or thread that other tests have left."""
    for used in home.glob("*.sqlite*"):
        used.unlink()


@pytest.fixture
def groq(monkeypatch):
    """A scripted stand-in for Groq on loopback, which the real SDKs reach through our transport."""
    with GroqStandIn() as server:
        monkeypatch.setenv("LADDER_LLM", "auto")
        monkeypatch.setenv("GROQ_API_KEY", KEY)
        monkeypatch.setenv("GROQ_BASE_URL", server.url)
        yield server


@pytest.fixture
def server(monkeypatch):
    """The same for Ollama, chosen by its address alone."""
    with ServerStandIn() as stand_in:
        monkeypatch.setenv("LADDER_LLM", "auto")
        monkeypatch.setenv("LADDER_SERVER_URL", stand_in.url)
        hosted.only_model.cache_clear()
        yield stand_in


@pytest.fixture
def fake_engine(monkeypatch):
    """Call it with a script, which the embedded model then writes, a text for each prompt."""

    def install(*script):
        engine = FakeEngine(*script)
        monkeypatch.setattr("shared.llm.embedded.engine.load", lambda model: engine)
        return engine

    monkeypatch.setenv("LADDER_LLM", "embedded")
    monkeypatch.setattr("shared.llm.embedded.weights.fetch", lambda model, ask: None)
    return install


@pytest.fixture(autouse=True)
def no_backing_off(monkeypatch):
    """The SDK still retries, without its pause between tries."""
    monkeypatch.setattr("groq._base_client.INITIAL_RETRY_DELAY", 0)


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def json(self):
        assert self.code == 0, self.err
        [only] = self.lines
        return only

    @property
    def notices(self):
        return " ".join(self.err.split())

    @property
    def error(self):
        """The one-line message of a run that failed cleanly."""
        assert self.code != 0, self.out
        assert "Traceback" not in self.err and KEY not in self.out + self.err
        [line] = [line for line in self.err.splitlines() if line.startswith("Error: ")]
        assert self.err.endswith(line + "\n")
        return line


def ladder(*arguments, input=None):
    """The command, in this process."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
    return Done(result.exit_code, result.stdout, result.stderr)


def start(*arguments, **options):
    """The command, in a process of its own."""
    command = [sys.executable, "-m", "ladder", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A shell's background job ignores Ctrl-C, and would hand that down.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen(command, text=True, **pipes, **options)
    finally:
        signal.signal(signal.SIGINT, inherited)


def finish(process, input=None):
    out, err = process.communicate(input, timeout=300)
    return Done(process.returncode, out, err)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port):
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail(f"Nothing is listening on port {port}.")


def needs(stage):
    if stage == "langgraph":
        pytest.importorskip("langgraph")
    return stage
