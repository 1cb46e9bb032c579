"""A completion as a stream of chunks, and a stream as a completion."""

import json
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing

from shared.llm import wire
from shared.llm.failures import ServiceError
from shared.llm.wire import Json

DONE = b"data: [DONE]\n\n"


def event(chunk: Json) -> bytes:
    return f"data: {json.dumps(chunk)}\n\n".encode()


def _lines(pieces: Iterable[bytes]) -> Iterator[str]:
    """httpx's own `iter_lines` also breaks at characters that JSON may hold, such as U+2028."""
    rest = b""
    for piece in pieces:
        *whole, rest = (rest + piece).split(b"\n")
        yield from (line.decode(errors="replace") for line in whole)
    yield rest.decode(errors="replace")


def read(pieces: Iterable[bytes]) -> Iterator[Json]:
    """The chunks in a service's server-sent events."""
    for line in _lines(pieces):
        chunk = wire.parse(line.removeprefix("data:")) if line.startswith("data:") else {}
        if error := chunk.get("error"):
            said = error.get("message") if isinstance(error, dict) else error
            raise ServiceError(f"The service failed in the middle of a reply ({said}). Try again.")
        if chunk:
            yield chunk


def split(completion: Json, already_sent: str = "") -> Generator[Json]:
    """A finished completion, as the chunks in which Groq would have sent it."""
    choice = completion["choices"][0]
    text = wire.text_of(choice["message"]).removeprefix(already_sent)
    deltas: list[Json] = [] if already_sent else [{"role": "assistant"}]
    deltas += [{"content": word} for word in re.findall(r"\S+\s*|\s+", text)]
    calls = choice["message"].get("tool_calls") or []
    deltas += [{"tool_calls": [{**call, "index": n}]} for n, call in enumerate(calls)]
    for delta in deltas:
        yield _chunk(completion, delta)
    usage = {"usage": completion.get("usage")}
    yield _chunk(completion, {}, choice["finish_reason"]) | usage | {"x_groq": usage}


def as_written(
    writing: Generator[str, None, Json], heading: Json, check: Callable[[Json], Json]
) -> Generator[Json]:
    """The embedded model's text as it comes, and then the rest of its checked completion."""
    sent = ""
    with closing(writing):
        while True:
            try:
                piece = next(writing)
            except StopIteration as end:
                yield from split(check(end.value), already_sent=sent)
                return
            yield _chunk(heading, {"content": piece} | ({} if sent else {"role": "assistant"}))
            sent += piece


def begun(chunks: Generator[Json]) -> Generator[Json]:
    """Wait for the first chunk now, so that a request which can't start gets an error status."""
    first = next(chunks)

    def all_of_them() -> Generator[Json]:
        with closing(chunks):
            yield first
            yield from chunks

    return all_of_them()


def _chunk(like: Json, delta: Json, finish: str | None = None) -> Json:
    return {
        **{name: like.get(name) for name in ("id", "created", "model")},
        "object": "chat.completion.chunk",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
    }


def relay(chunks: Iterable[Json], request: Json, check: Callable[[Json], Json]) -> Generator[Json]:
    """Pass a live stream on as it arrives, and `check` the whole of it before its last chunk.

    Text that starts like thinking or like a tool call is held back, until `check` has seen it all.
    """
    suspect = "<{[`" if request.get("tools") else "<["
    seen: list[Json] = []
    ending: list[Json] = []
    held, released = "", False
    for chunk in chunks:
        seen.append(chunk)
        choice = _choice(chunk)
        delta = dict(choice.get("delta") or {})
        if not released:
            held += delta.pop("content", None) or ""
            if released := held.lstrip()[:1] not in suspect:
                delta["content"] = held
        if choice.get("finish_reason") or ending:
            ending.append(chunk | {"choices": [choice | {"delta": delta}]} if choice else chunk)
        elif delta:
            yield chunk | {"choices": [choice | {"delta": delta}]}
    if not ending:
        raise ServiceError("The service's reply stopped before its end. Try again.")
    text = wire.text_of(check(join(seen))["choices"][0]["message"])
    if text and not released:
        yield _chunk(ending[0], {"content": text})
    yield from ending


def _choice(chunk: Json) -> Json:
    first: Json = (chunk.get("choices") or [{}])[0]
    return first


def join(chunks: list[Json]) -> Json:
    """The completion that these chunks add up to."""
    deltas = [_choice(chunk).get("delta") or {} for chunk in chunks]
    message: Json = {"role": "assistant", "content": "".join(map(wire.text_of, deltas))}
    calls: dict[int, Json] = {}
    for piece in (piece for delta in deltas for piece in delta.get("tool_calls") or []):
        empty = {
            "id": piece.get("id"),
            "type": "function",
            "function": {"name": "", "arguments": ""},
        }
        function = calls.setdefault(piece.get("index", len(calls)), empty)["function"]
        for name in function:
            function[name] += (piece.get("function") or {}).get(name) or ""
    if calls:
        message["tool_calls"] = list(calls.values())
    finish = next(filter(None, (_choice(chunk).get("finish_reason") for chunk in chunks)))
    usages = [chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage") for chunk in chunks]
    return {
        **{name: chunks[-1][name] for name in ("id", "created", "model") if name in chunks[-1]},
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": next(filter(None, reversed(usages)), None),
    }
