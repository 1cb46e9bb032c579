"""`shared.llm.client` behaves as Groq's docs say that the SDK does."""

import asyncio
import threading

import groq as sdk
import pytest
from conftest import KEY
from pydantic_ai import Agent
from standins.groq import call, fail, say

from shared import new_ticket, trace
from shared.llm import MODEL, agents, async_client, client, user
from stages import s03_tool_schemas

HELLO = [user("Hello.")]


def ask(using=client, **options):
    return using.chat.completions.create(**{"model": MODEL, "messages": HELLO, **options})


def text_in(stream):
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream)


def test_the_request_is_the_callers_own(groq):
    messages = [{"role": "user", "content": "Hi.", "name": "kim"}]
    options = {"model": "x", "messages": messages, "seed": 7, "max_tokens": 9, "stop": ["."]}
    assert ask(**options, extra_headers={"x-trace": "1"}).model == "x"
    assert groq.requests == [options] and groq.headers[0]["x-trace"] == "1"


def test_model_stands_for_the_one_in_the_settings(groq, monkeypatch):
    assert ask().model == "openai/gpt-oss-120b"
    monkeypatch.setenv("LADDER_MODEL", "openai/gpt-oss-20b")
    assert ask().model == "openai/gpt-oss-20b"


def test_with_no_key_another_model_is_not_found(monkeypatch):
    monkeypatch.setenv("LADDER_LLM", "auto")
    with pytest.raises(sdk.NotFoundError, match="GROQ_API_KEY"):
        ask(model="openai/gpt-oss-20b")


@pytest.mark.parametrize(
    ("status", "kind", "tries"),
    [
        (400, sdk.BadRequestError, 1),
        (401, sdk.AuthenticationError, 1),
        (403, sdk.PermissionDeniedError, 1),
        (404, sdk.NotFoundError, 1),
        (429, sdk.RateLimitError, 3),
        (503, sdk.InternalServerError, 3),
    ],
)
@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_status_raises_its_own_class(groq, status, kind, tries, asynchronous):
    groq.play(fail(status, "why", f"Not with {KEY}.", {"x-request-id": "r1"}), everything=True)
    with pytest.raises(kind) as caught:
        asyncio.run(ask(async_client)) if asynchronous else ask()
    assert caught.value.body["error"]["code"] == "why" and KEY not in str(caught.value)
    assert caught.value.response.headers["x-request-id"] == "r1" and len(groq.requests) == tries


def test_retries_and_time_outs_are_the_callers_to_set(groq):
    groq.play(*[fail(500, None)] * 5, say("At last."), everything=True)
    with pytest.raises(sdk.InternalServerError):
        ask(client.with_options(max_retries=0))
    assert ask(client.with_options(max_retries=4)).choices[0].message.content == "At last."
    released = threading.Event()
    groq.play(lambda request: released.wait(20) and say("Late."), everything=True)
    with pytest.raises(sdk.APITimeoutError):
        ask(client.with_options(max_retries=0), timeout=0.05)
    released.set()
    groq.__exit__()
    with pytest.raises(sdk.APIConnectionError):
        ask()


def test_rate_limit_headers_and_the_rest_of_the_api_come_through(groq):
    def counted(request):
        return *say("Hi.")(request)[:2], {"x-ratelimit-remaining-tokens": 5}

    groq.play(counted, everything=True)
    raw = client.chat.completions.with_raw_response.create(model=MODEL, messages=HELLO)
    assert raw.headers["x-ratelimit-remaining-tokens"] == "5"
    assert [model.id for model in client.models.list().data] == ["local"]


def test_a_limit_that_the_caller_set_is_reported_as_groq_reports_it(groq):
    groq.play(say("Your acc", finish="length"), everything=True)
    assert ask(max_completion_tokens=2).choices[0].finish_reason == "length"
    with pytest.raises(sdk.BadRequestError, match="cut off"):
        ask()


def test_a_stream_arrives_before_it_has_ended_and_is_traced(groq):
    first_word_read, waits, events = threading.Event(), [], []
    groq.text = "One two three."
    groq.between_chunks = lambda: waits.append(first_word_read.wait(10))
    pieces = []
    with trace.watching(events.append):
        for chunk in ask(stream=True):
            if piece := chunk.choices[0].delta.content:
                pieces.append(piece)
                first_word_read.set()
    assert "".join(pieces) == groq.text and waits == [True] * 4
    [model] = [event for event in events if event.kind == "model"]
    assert model.data["tokens"][1] == 10


def test_a_stream_that_breaks_off_is_an_error(groq):
    chunk = 'data: {"choices": [{"index": 0, "delta": {"content": "Half"}}]}\n\n'
    for ending in ("", 'data: {"error": {"message": "Overloaded"}}\n\n'):
        groq.play((200, iter([chunk, ending]), {}), everything=True)
        with pytest.raises(sdk.APIError, match="Overloaded" if ending else "before its end"):
            text_in(ask(stream=True))


def test_a_stream_keeps_a_character_that_python_takes_for_a_line_break(groq):
    chunk = 'data: {"choices": [{"delta": {"content": "a\u2028b"}, "finish_reason": "stop"}]}\n\n'
    groq.play((200, iter([chunk]), {}), everything=True)
    assert text_in(ask(stream=True)) == "a\u2028b"


def test_a_recording_streams_too():
    ticket = new_ticket("How long does a refund take?", "sarah")
    messages, tools = s03_tool_schemas.opening(ticket), s03_tool_schemas.SCHEMAS
    stream = ask(messages=messages, tools=tools, temperature=0, stream=True)
    assert text_in(stream) == s03_tool_schemas.ask(messages).content


def test_an_agent_streams_through_a_tool_call(groq):
    async def streamed():
        async with Agent(agents.model, tools=[double]).run_stream("Double 4.") as result:
            return [piece async for piece in result.stream_text(delta=True, debounce_by=None)]

    def double(number: int) -> int:
        return 2 * number

    groq.play(call("double", {"number": 4}), say("It makes eight."))
    pieces = asyncio.run(streamed())
    assert "".join(pieces) == "It makes eight." and len(pieces) > 1
    assert groq.requests[-1]["messages"][-1]["content"] == "8"


def test_five_async_requests_overlap(groq):
    all_five = threading.Barrier(5)

    def when_all_have_come(request):
        all_five.wait(20)
        return say("Together.")

    async def five():
        return await asyncio.gather(*(ask(async_client) for _ in range(5)))

    groq.play(when_all_have_come, everything=True)
    assert [reply.choices[0].message.content for reply in asyncio.run(five())] == ["Together."] * 5


def test_a_cancelled_request_leaves_no_trace(groq):
    arrived, released, events = threading.Event(), threading.Event(), []
    groq.play(
        lambda request: arrived.set() or (released.wait(20) and say("Late.")), everything=True
    )

    async def give_up():
        before = set(threading.enumerate())
        task = asyncio.create_task(ask(async_client))
        await asyncio.to_thread(arrived.wait, 20)
        task.cancel()
        await asyncio.wait([task])
        return [thread for thread in set(threading.enumerate()) - before if thread.daemon]

    with trace.watching(events.append):
        workers = asyncio.run(give_up())
        released.set()
        for worker in workers:
            worker.join(20)
    assert workers and [event.kind for event in events] == ["waiting"]
