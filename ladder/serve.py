"""`ladder serve`: the embedded model behind Groq's and OpenAI's API, for any program's use."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator
from typing import Any, Literal

import httpx
from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from ladder import loopback
from shared.harness.terminal import Terminal
from shared.llm import failures, models, wire
from shared.llm.embedded import engine, plans, weights
from shared.llm.recordings import model_label
from shared.llm.transport import Transport

MAX_BODY_BYTES = 1_000_000
OUTPUT_TOKENS = 1024  # Unless the request sets its own limit.


class Function(BaseModel):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    arguments: str = ""


class Tool(BaseModel):
    """A tool that is offered, chosen or called."""

    function: Function


class Call(Tool):
    id: str


class Part(BaseModel):
    type: Literal["text"]  # The model can't see or hear.
    text: str


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Part] | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None


class Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: dict[str, Any] | None = None


class ChatRequest(BaseModel):
    """The part of the API that the embedded model honours. Other fields are ignored."""

    messages: list[Message] = Field(min_length=1)
    tools: list[Tool] | None = None
    tool_choice: Literal["auto", "none", "required"] | Tool | None = None
    parallel_tool_calls: bool | None = None
    response_format: Format | None = None
    max_completion_tokens: int | None = Field(None, gt=0)
    max_tokens: int | None = Field(None, gt=0)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    seed: int | None = None
    stop: str | list[str] | None = None
    stream: bool | None = None
    n: Literal[1] | None = None


def prepare(terminal: Terminal, port: int) -> tuple[ASGIApp, socket.socket]:
    """Take the port, load the model, and say how to reach it."""
    model = models.embedded_model()
    listener = loopback.listen(port)
    weights.fetch(model, ask=True)
    engine.load(model).read_ahead(plans.examples())  # Or a first request could time out.
    port = listener.getsockname()[1]
    terminal.stop_waiting()
    terminal.out.out(
        f"Serving {model_label(model)} at http://127.0.0.1:{port} (Ctrl-C stops it)\n"
        "Give your program these settings:\n\n"
        f"  GROQ_BASE_URL=http://127.0.0.1:{port}\n  GROQ_API_KEY=any\n\n"
        f"Or, for the OpenAI SDK, OPENAI_BASE_URL=http://127.0.0.1:{port}/v1 and any key."
    )
    return application(port, model), listener


def application(port: int, model: str) -> ASGIApp:
    # Whatever the settings and the request say, this model answers: no key is ever used.
    who = models.Answerer("embedded", model, at_a_terminal=False)
    listed = {"id": model_label(model), "object": "model", "created": 0, "owned_by": "local"}

    async def list_models(request: Request) -> Response:
        return JSONResponse({"object": "list", "data": [listed]})

    async def complete(request: Request) -> Response:
        try:
            body = await loopback.body_of(request, MAX_BODY_BYTES)
            asked = ChatRequest.model_validate_json(body).model_dump(exclude_unset=True)
        except loopback.TooLong:
            return _error(413, "request_too_large", f"Send at most {MAX_BODY_BYTES:,} bytes.")
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"])) or "The body"
            return _error(400, "invalid_request", f"{place}: {problem['msg']}.")
        except ClientDisconnect:
            return Response(status_code=499)
        asked["max_completion_tokens"] = wire.limit_of(asked) or OUTPUT_TOKENS
        return await _answer(request, who, asked)

    routes = [
        Route(f"{base}/{path}", endpoint, methods=[method])
        for base in ("/openai/v1", "/v1")
        for method, path, endpoint in [
            ("GET", "models", list_models),
            ("POST", "chat/completions", complete),
        ]
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _no_such_route})
    return loopback.guarded(app, port, lambda: _error(403, "forbidden", "Other sites are refused."))


async def _answer(request: Request, who: models.Answerer, asked: wire.Json) -> Response:
    """Hand the request to the transport that the stages use, unless its sender leaves first."""
    forwarded = httpx.Request("POST", "/chat/completions", content=json.dumps(asked))
    with models.answering(who):
        work = asyncio.create_task(Transport().handle_async_request(forwarded))
    # The body has been read, so the only message that can still arrive is a disconnect.
    gone = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            return Response(status_code=499)
    finally:
        work.cancel()
        gone.cancel()
    answer = work.result()
    if answer.is_closed:
        return Response(answer.content, answer.status_code, answer.headers)
    return StreamingResponse(_events(answer), headers=answer.headers)


async def _events(answer: httpx.Response) -> AsyncIterator[bytes]:
    try:
        async for piece in answer.aiter_bytes():
            yield piece
    finally:
        await answer.aclose()


def _no_such_route(request: Request, error: Exception) -> Response:
    status = error.status_code if isinstance(error, HTTPException) else 500
    served = "POST /v1/chat/completions and GET /v1/models, also under /openai"
    return _error(status, "unknown_url", f"This server has only {served}.")


def _error(status: int, code: str, message: str) -> Response:
    response = failures.error_response(status, code, message)
    return Response(response.content, status, response.headers)
