"""A real Ollama on loopback, which imports the GGUF file that we convert. It must be on PATH."""

import os
import subprocess

import pytest
from conftest import free_port, ladder, wait_for_port

from shared.llm import MODEL, client, user
from shared.tools import TOOLS
from stages.s02_llm_classify import CATEGORIES

pytestmark = pytest.mark.ollama
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Ollama offers tools only to a model whose template shows them. This model is too small to choose
# one, so the template also shows it a call three times, for it to copy the form.
EXAMPLE = """<|im_start|>user
From: john

I can't sign in to my account. My username is john.<|im_end|>
<|im_start|>assistant
{"name": "reset_password", "arguments": {"username": "john"}}<|im_end|>
"""
WITH_TOOLS = (
    "{{- if .Tools }}<|im_start|>system\n{{ range .Tools }}{{ .Function.Name }}\n{{ end }}"
    f"<|im_end|>\n{EXAMPLE * 3}{{{{ end }}}}"
    '{{- range .Messages }}{{ if ne .Role "system" }}<|im_start|>{{ .Role }}\n{{ .Content }}'
    '{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}'
    "{{ end }}<|im_end|>\n{{ end }}{{ end }}<|im_start|>assistant\n"
)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    from shared.llm.embedded import weights

    folder, port = tmp_path_factory.mktemp("ollama"), free_port()
    source = f"FROM {weights.fetch(SMALL, ask=False)}\n"
    own = {"HOME": str(folder), "OLLAMA_MODELS": str(folder), "OLLAMA_HOST": f"127.0.0.1:{port}"}
    own |= {"OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": "2048"}
    options = {"env": os.environ | own, "cwd": folder, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["ollama", "serve"], stdout=subprocess.DEVNULL, **options) as server:
        try:
            wait_for_port(port)
            for name, more in {"plain": "", "tools": f'TEMPLATE """{WITH_TOOLS}"""'}.items():
                (folder / "Modelfile").write_text(source + more)
                subprocess.run(["ollama", "create", name], check=True, **options)
            yield own["OLLAMA_HOST"]
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def chosen(address, monkeypatch):
    monkeypatch.setenv("LADDER_LLM", "auto")
    monkeypatch.setenv("LADDER_SERVER_URL", address)
    monkeypatch.setenv("LADDER_MODEL", "plain")


def test_stage_2_gets_a_category():
    result = ladder("run", 2, "--json").json
    assert result["category"] in [category.name for category in CATEGORIES]  # Its form, at least.
    assert result["model"]["source"] == "server"


def test_stage_3_needs_a_template_with_tools(monkeypatch):
    assert "a model with tool calling" in ladder("run", 3).error
    monkeypatch.setenv("LADDER_MODEL", "tools")
    [action] = ladder("run", 3, "--json").json["actions"]
    assert action["tool"] in TOOLS and action["arguments"]["username"] == "john"


def test_a_missing_model(monkeypatch):
    monkeypatch.setenv("LADDER_MODEL", "absent")
    assert "`ollama pull absent`" in ladder("run", 2).error


@pytest.mark.parametrize("sentences", [272, 600])
def test_a_prompt_that_it_cuts_is_an_error(sentences):
    assert "cut the prompt" in ladder("run", 2, "My board will not open at all. " * sentences).error


def test_a_stream_stops_at_the_callers_limit():
    story = [user("Tell me a long story.")]
    chunks = list(
        client.chat.completions.create(
            model=MODEL, messages=story, max_completion_tokens=6, temperature=0, stream=True
        )
    )
    choices = [choice for chunk in chunks for choice in chunk.choices]
    assert sum(bool(choice.delta.content) for choice in choices) == 6
    assert choices[-1].finish_reason == "length"
