"""The one httpx transport under every SDK. A service's status and headers come back unchanged."""

import json
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any

import httpx

from shared.base import settings
from shared.llm import backends, failures, hosted, streams
from shared.llm.wire import Json

# Who answers can change between requests, so the real key and address are added to each one.
CONNECTION: dict[str, Any] = {
    "api_key": "none",
    "base_url": "http://transport",
    "timeout": hosted.UNCHOSEN_TIMEOUT,
}
EVENT_STREAM = {"content-type": "text/event-stream"}


class Transport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    def __init__(self, caller_repairs_calls: bool = False) -> None:
        """Pydantic AI repairs calls: it shows the model a rejected one, and asks again."""
        self.caller_repairs_calls = caller_repairs_calls

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            if not request.url.path.endswith("/chat/completions"):
                return backends.pass_on(request)
            reply = backends.answer(request, self.caller_repairs_calls)
        except Exception as error:
            return _failed(request, error)
        if isinstance(reply.content, dict):
            headers = {**reply.headers, "content-type": "application/json"}
            return httpx.Response(200, headers=headers, text=json.dumps(reply.content))
        headers = {**reply.headers, **EVENT_STREAM}
        return httpx.Response(200, headers=headers, stream=Events(request, reply.content))

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        from shared.base.loops import in_thread

        try:
            await request.aread()
            backends.prepare(request)  # It may put a question, which needs this thread's Ctrl-C.
        except Exception as error:
            return _failed(request, error)
        return await in_thread(partial(self.handle_request, request))


def _failed(request: httpx.Request, error: Exception) -> httpx.Response:
    """The SDK retries whatever is raised here as a lost connection, so only that is raised."""
    request.extensions["failure"] = error
    if isinstance(error, failures.Unreachable):
        raise error.reason from None
    return failures.as_response(error)


class Events(httpx.SyncByteStream, httpx.AsyncByteStream):
    """A completion's chunks as server-sent events."""

    def __init__(self, request: httpx.Request, chunks: Generator[Json]) -> None:
        self._lines = self._encode(request, chunks)

    @staticmethod
    def _encode(request: httpx.Request, chunks: Generator[Json]) -> Generator[bytes]:
        try:
            with closing(chunks):
                yield from map(streams.event, chunks)
        except Exception as error:  # The status has gone, so the failure is the last event.
            request.extensions["failure"] = error
            yield streams.event({"error": {"message": settings.redact(str(error))}})
        else:
            yield streams.DONE

    def __iter__(self) -> Iterator[bytes]:
        return self._lines

    async def __aiter__(self) -> AsyncIterator[bytes]:
        from shared.base.loops import in_thread

        while line := await in_thread(partial(next, self._lines, b"")):
            yield line

    def close(self) -> None:
        with suppress(ValueError):  # A cancelled thread is still reading, and will stop by itself.
            self._lines.close()

    async def aclose(self) -> None:
        self.close()
