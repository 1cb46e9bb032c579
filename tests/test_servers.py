"""Any OpenAI-compatible service: on this machine like Ollama, or a provider with a key."""

import json
import os

import pytest
from conftest import KEY, finish, ladder, needs, start
from standins.chat import call, fail, say
from standins.groq import GroqStandIn

from shared.llm import hosted

SERVER_KEY = "sk-provider-0123456789"


def test_its_address_alone_chooses_it_unless_there_is_a_groq_key(server, monkeypatch):
    model = ladder("run", 2, "--json").json["model"]
    assert (model["source"], model["name"]) == ("server", "local")
    assert "because LADDER_SERVER_URL is set" in " ".join(ladder("doctor").out.split())
    with GroqStandIn() as groq:
        monkeypatch.setenv("GROQ_API_KEY", KEY)
        monkeypatch.setenv("GROQ_BASE_URL", groq.url)
        assert ladder("run", 2, "--json").json["model"]["source"] == "groq"
    monkeypatch.setenv("LADDER_LLM", "server")
    assert ladder("run", 2, "--json").json["model"]["source"] == "server"
    assert not any("authorization" in headers for headers in server.headers)


@pytest.mark.parametrize(
    ("written", "base"),
    [
        ("{}/", "/v1"),
        ("{}/v1/", "/v1"),
        ("{}/v1/chat/completions", "/v1"),
        ("{}/v1beta/openai/", "/v1beta/openai"),
        ("{}/api/paas/v4?api-version=7", "/api/paas/v4"),
    ],
)
def test_a_providers_key_and_base_path(server, monkeypatch, written, base):
    server.base, server.key = base, SERVER_KEY
    monkeypatch.setenv("LADDER_SERVER_URL", written.format(server.url.removeprefix("http://")))
    assert "Set LADDER_SERVER_KEY" in ladder("run", 2).error
    monkeypatch.setenv("LADDER_SERVER_KEY", SERVER_KEY + "-wrong")
    assert SERVER_KEY not in ladder("run", 2).error
    monkeypatch.setenv("LADDER_SERVER_KEY", SERVER_KEY)
    done = ladder("run", 2, "--wire")
    assert done.code == 0 and SERVER_KEY not in done.out + done.err
    assert ("api-version=7" in server.paths[-1]) == ("?" in written)


def test_a_key_goes_to_another_machine_over_https_unless_told_otherwise(monkeypatch):
    monkeypatch.setenv("LADDER_SERVER_URL", "provider.example/v1")
    assert hosted.service("server").url.scheme == "http"
    monkeypatch.setenv("LADDER_SERVER_KEY", SERVER_KEY)
    assert hosted.service("server").url.scheme == "https"


@pytest.mark.parametrize("address", ["ftp://x", "http://", "localhost:port", "localhost:99999"])
def test_an_address_that_is_not_one(server, monkeypatch, address):
    monkeypatch.setenv("LADDER_SERVER_URL", address)
    assert "not a web address" in ladder("run", 2).error


@pytest.mark.parametrize("stage", [3, 10, "langgraph"])
def test_a_thinking_model_has_room_to_think(server, stage):
    server.play(call("reset_password", {"username": "john"}), say("Wait."))
    assert ladder("run", needs(stage), "--json").json["actions"]
    assert not {"max_tokens", "max_completion_tokens", "service_tier"} & server.requests[0].keys()


@pytest.mark.parametrize(
    "body", [{"error": {"message": "out of memory"}}, {"error": "out of memory"}, "out of memory"]
)
def test_its_own_reason_is_shown_on_a_5xx(server, body):
    server.play((500, body, {}), everything=True)
    assert "out of memory" in ladder("run", 2).error


def test_a_missing_or_unchosen_model(server, monkeypatch):
    server.models = []
    assert "ollama pull" in ladder("run", 2).error
    server.models = ["a", "b"]
    assert "offers a, b. Set LADDER_MODEL" in ladder("run", 2).error
    monkeypatch.setenv("LADDER_MODEL", "qwen3")
    assert "`ollama pull qwen3`" in ladder("run", 2).error


@pytest.mark.parametrize("context", [4096, 3000, 2048])
def test_a_prompt_that_was_cut_gives_an_error_and_no_answer(server, context):
    server.context = context
    assert ladder("run", 2, "My board will not open at all. " * 200, "--json").json["category"]
    done = ladder("run", 2, "My board will not open at all. " * 520, "--json")
    assert f"cut the prompt to {context:,}" in done.error and done.out == ""


def test_text_that_takes_few_tokens_is_not_taken_for_a_cut_prompt(server):
    server.play(say('{"category": "Other"}', prompt_tokens=300), everything=True)
    assert ladder("run", 2, "Look:\n" + ("-" * 80 + " " * 80 + "\n") * 100).code == 0


def test_a_prompt_that_the_server_refuses_fails_that_case_alone(server):
    server.play(fail(400, None, "the request exceeds the available context size"))
    assert "too long" in ladder("tour", "--json").lines[2]["error"]


def test_loopback_skips_a_proxy(server):
    with GroqStandIn() as proxy:
        proxied = dict.fromkeys(["HTTP_PROXY", "http_proxy", "ALL_PROXY"], proxy.url)
        unexempt = {"NO_PROXY": "", "no_proxy": ""}
        assert finish(start("run", 2, env=os.environ | proxied | unexempt)).code == 0
    assert proxy.paths == [] and "Sort a message" in json.dumps(server.requests)


def test_an_error_under_status_200_keeps_its_reason(server):
    server.play((200, '{"error": {"message": "No credit left"}}', {}), everything=True)
    assert "No credit left" in ladder("run", 2).error


def test_a_placeholder_key_is_not_hidden_in_what_people_write(server, monkeypatch):
    monkeypatch.setenv("LADDER_SERVER_KEY", "anything")
    assert ladder("run", 2, "Do I owe anything?").code == 0 and "owe anything" in server.prompts
