"""`ladder serve`, through the plain SDK and Pydantic AI, on a scripted engine."""

import threading
from contextlib import suppress

import groq as sdk
import httpx
import pytest
import uvicorn
from conftest import wait_for_port
from pydantic import BaseModel
from pydantic_ai import Agent
from standins.engine import ENDS, writes

from ladder import loopback, serve
from shared.llm import models

HELLO = {"model": "openai/gpt-oss-120b", "messages": [{"role": "user", "content": "Hello."}]}


@pytest.fixture
def url(fake_engine, groq):
    """The settings choose Groq, with a key, and the server must take no notice."""
    listener = loopback.listen(0)
    port = listener.getsockname()[1]
    app = serve.application(port, models.EMBEDDED_MODEL)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    wait_for_port(port)
    yield f"http://127.0.0.1:{port}"
    server.should_exit = True
    thread.join(20)
    assert groq.requests == []


@pytest.fixture
def http(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=20) as client:
        yield client


def test_whatever_is_asked_for_the_response_names_the_model_that_answered(url, fake_engine):
    fake_engine("Hi.")
    client = sdk.Groq(base_url=url, api_key="any")
    completion = client.chat.completions.create(**HELLO)
    assert (completion.model, completion.choices[0].message.content) == ("fake", "Hi.")
    assert [model.id for model in client.models.list().data] == [models.EMBEDDED_MODEL]


def test_a_stream_arrives_as_it_is_written(url, fake_engine):
    first_read = threading.Event()

    def slowly():
        yield "One. "
        yield "Two." if first_read.wait(10) else "The first piece was held back."

    fake_engine(slowly)
    text = ""
    for chunk in sdk.Groq(base_url=url, api_key="any").chat.completions.create(
        **HELLO, stream=True
    ):
        text += chunk.choices[0].delta.content or ""
        first_read.set()
    assert (text, chunk.choices[0].finish_reason) == ("One. Two.", "stop")


def test_an_unchanged_agent_with_a_tool_and_an_output_type(url, fake_engine, monkeypatch):
    class Total(BaseModel):
        amount: int

    def double(number: int) -> int:
        return 2 * number

    monkeypatch.setenv("GROQ_BASE_URL", url)
    doubling = writes("double", number=4)
    fake_engine(doubling, ENDS, doubling, writes("final_result", amount=8), ENDS)
    agent = Agent("groq:openai/gpt-oss-120b", tools=[double], output_type=Total)
    assert agent.run_sync("Double 4.").output == Total(amount=8)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ({"json": HELLO, "headers": {"Origin": "https://other.example"}}, 403, "Other sites"),
        ({"json": HELLO, "headers": {"Host": "other.example"}}, 403, "Other sites"),
        ({"content": "{"}, 400, "JSON"),
        ({"content": "[" * 100_000}, 400, "JSON"),
        ({"json": {"messages": []}}, 400, "messages"),
        ({"json": HELLO | {"n": 2}}, 400, "n:"),
        ({"json": HELLO | {"tools": [{"function": {}}]}}, 400, "tools.0.function.name"),
        ({"json": {"messages": [{"role": "user", "content": "a " * 20_000}]}}, 400, "too long"),
        ({"content": (b" " * 100_000 for _ in range(11))}, 413, "at most"),
    ],
)
def test_a_bad_request_gets_an_error_in_the_apis_shape(http, options, status, message):
    response = http.post("/v1/chat/completions", **options)
    assert response.status_code == status and message in response.json()["error"]["message"]


def test_another_path_is_not_found_in_that_shape_too(http):
    assert "chat/completions" in http.post("/v1/embeddings").json()["error"]["message"]


@pytest.mark.parametrize("stream", [False, True])
def test_the_work_of_a_client_that_has_gone_is_dropped(http, fake_engine, stream):
    dropped = threading.Event()

    def on_and_on():
        try:
            for _ in range(2000):
                yield "and "
                threading.Event().wait(0.01)
        except GeneratorExit:
            dropped.set()

    fake_engine(on_and_on)
    asked = {"json": HELLO | {"stream": stream}, "timeout": 0.5}
    with suppress(httpx.ReadTimeout), http.stream("POST", "/v1/chat/completions", **asked):
        pass
    assert dropped.wait(10)
