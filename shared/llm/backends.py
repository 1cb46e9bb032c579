"""Answer one request: from a recording, a service or the embedded model. Each answer is traced."""

import json
import os
import time
from collections.abc import Generator
from datetime import date
from pathlib import Path
from typing import NamedTuple

import httpx

from shared.base import trace
from shared.base.errors import CaseError, LadderError
from shared.llm import changes, completions, failures, hosted, models, recordings, streams, wire
from shared.llm.failures import ServiceError, Slip, Unacceptable
from shared.llm.recordings import Recording
from shared.llm.wire import Json

EMBEDDED_OUTPUT_TOKENS = 600  # A minute of writing on two cores. Past that, it is rambling.


class Reply(NamedTuple):
    content: Json | Generator[Json]  # A completion, or its chunks.
    headers: dict[str, str]


def answer(request: httpx.Request, caller_repairs_calls: bool = False) -> Reply:
    try:
        return _answer(Exchange(request), caller_repairs_calls)
    except Slip as slip:
        if caller_repairs_calls and not slip.is_a_whole_call:
            # Shown what the model wrote, Pydantic AI would hand that back as the reply.
            slip.response = failures.error_response(400, slip.code, slip.problem)
        raise


def _answer(exchange: Exchange, caller_repairs_calls: bool) -> Reply:
    who = exchange.who
    if recording := exchange.recording():
        return exchange.reply(exchange.deliver(recording, "recorded"))
    if who.live is None:
        raise recordings.miss(exchange.key, who.model, who.replay)
    if who.live == "embedded":
        return exchange.ask_embedded()
    try:
        return exchange.ask_twice(caller_repairs_calls)
    except ServiceError as failure:
        return exchange.rehearsed(failure)


def prepare(request: httpx.Request) -> None:
    """Fetch the embedded model now, if this request is going to need it."""
    if request.url.path.endswith("/chat/completions"):
        exchange = Exchange(request)
        if exchange.who.live == "embedded" and not exchange.recording():
            exchange.fetch_embedded()


def pass_on(request: httpx.Request) -> httpx.Response:
    """The rest of the API, such as the list of models, which only a service has."""
    live = models.current().live
    if live not in ("groq", "server"):
        raise LadderError(f"{request.url.path} needs GROQ_API_KEY or LADDER_SERVER_URL.")
    response = hosted.send(hosted.service(live), request, "")
    return httpx.Response(200, headers=hosted.passed_on(response.headers), content=response.content)


class Exchange:
    """One chat completion request, and the ways to get it answered."""

    def __init__(self, request: httpx.Request) -> None:
        self.request = request
        self.body: Json = json.loads(request.read())
        self.key = recordings.normalise(self.body)
        self.who = models.current().asked_for(self.body.get("model") or models.MODEL)
        self.model = ""  # The live model's name, once it is known.
        self.file = ""  # The name of the recording that answered, if one did.

    def recording(self) -> Recording | None:
        fresh = bool(self.who.record) and self.who.live == "embedded"
        return self._load(recordings.find(self.key, self.who.model, self.who.replay, fresh))

    def _load(self, path: Path | None) -> Recording | None:
        self.file = path.name if path else ""
        return recordings.load(path) if path else None

    def _file_for(self, answer: Recording) -> str:
        adapter = recordings.ADAPTER if self.who.live == "embedded" else 0
        return self.file or recordings.file_name(self.key, answer.model, adapter)

    def fetch_embedded(self) -> None:
        from shared.llm.embedded import weights

        self.model = self.who.live_model
        # Five characters a token is a low guess: it refuses only what certainly can't fit.
        if (tokens := len(json.dumps(self.key, ensure_ascii=False)) // 5) > models.EMBEDDED_CONTEXT:
            raise failures.too_long(f"at least {tokens:,}", models.EMBEDDED_CONTEXT)
        if models.SHIPPED in self.who.replay and not self.who.record:
            changes.mention_going_live()
        weights.fetch(self.model, ask=self.who.at_a_terminal)

    def ask_embedded(self) -> Reply:
        self.fetch_embedded()
        from shared.llm.embedded import adapter, engine, prompts

        loaded = engine.load(self.model)
        limit = wire.limit_of(self.key) or EMBEDDED_OUTPUT_TOKENS
        sent = {"max_completion_tokens": limit, **self.key}
        trace.emit("waiting", f"{loaded.name} is reading and writing, on this machine")
        started = time.perf_counter()
        heading = {"id": f"chatcmpl-{os.urandom(8).hex()}", "created": int(time.time())}
        heading |= {"model": loaded.name}

        def check(completion: Json) -> Json:
            made = _made(loaded.name, started, sent, completion | heading)
            self._keep(made)  # Even a failure: this model would only fail in the same way again.
            return self.deliver(made, "embedded")

        writing = adapter.complete(loaded, sent)
        if not self.body.get("stream"):
            return Reply(check(prompts.finished(writing)), {})
        return Reply(streams.begun(streams.as_written(writing, heading, check)), {})

    def ask_twice(self, caller_repairs_calls: bool) -> Reply:
        """Ask the service, and once more if its model slips. Other retries are the SDK's."""
        try:
            return self._ask_service()
        except Slip as slip:
            if caller_repairs_calls and slip.is_a_whole_call:
                raise
            trace.emit("notice", f"{slip.problem} Trying once more.")
        return self._ask_service()

    def _ask_service(self) -> Reply:
        service = hosted.service(str(self.who.live))
        self.model = self.who.live_model
        sent = hosted.fitted(self.body, service, self.model)
        trace.emit("waiting", f"asking {self.model}")
        started = time.perf_counter()
        try:
            response = hosted.send(service, self.request, self.model, sent, self.who.patience)
        except (Slip, Unacceptable) as refusal:  # It is this request's answer, as much as any.
            made = _made(self.model, started, sent, wire.parse(failures.as_response(refusal).text))
            self._show(made, service.kind)
            self._keep(made, failed=True)
            raise
        if not sent.get("stream"):  # Leave out any wait for a rate limit.
            started = time.perf_counter() - response.elapsed.total_seconds()

        def check(completion: Json) -> Json:
            made = _made(self.model, started, sent, completion)
            try:
                delivered = self.deliver(made, service.kind)
            except CaseError:
                self._keep(made, failed=True)
                raise
            self._keep(made)
            return delivered

        headers = hosted.passed_on(response.headers)
        if sent.get("stream"):
            return Reply(streams.relay(hosted.chunks(service, response), sent, check), headers)
        return Reply(check(wire.parse(response.text)), headers)

    def rehearsed(self, failure: ServiceError) -> Reply:
        """The same model's answer to the same request, from `ladder record`. No other will do."""
        folders = [models.own_recordings()] if self.model and not self.who.record else []
        recording = self._load(recordings.find(self.key, self.model, folders))
        if recording is None:
            raise failure
        trace.emit("notice", f"{failure} Going on from this model's recording of {recording.date}.")
        return self.reply(self.deliver(recording, "recorded"))

    def deliver(self, answer: Recording, source: str) -> Json:
        """Trace what the model really sent, and return what the caller may use of it."""
        response = answer.response
        if source == "recorded" and "error" in response:
            self._show(answer, source)
            raise failures.recorded_refusal(answer.model, response)
        if response.get("choices"):
            self._show(answer, source)
        # Groq and the embedded model never cut a prompt short, but another server may.
        if source != "groq" and not models.is_local(answer.model):
            completions.require_whole_prompt(response, answer.request)
        return completions.usable(answer.response, self.body, answer.model)

    def reply(self, completion: Json) -> Reply:
        return Reply(streams.split(completion) if self.body.get("stream") else completion, {})

    def _keep(self, answer: Recording, failed: bool = False) -> None:
        if self.who.record and (self.who.records_failures or not failed):
            recordings.save(answer, self.who.record / self._file_for(answer))

    def _show(self, answer: Recording, source: str) -> None:
        usage = answer.response.get("usage") or {}
        tokens = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        where = f"recorded {answer.date}" if source == "recorded" else source
        details = [
            f"{tokens[0]:,} tokens in, {tokens[1]:,} out, {answer.seconds:.1f} s when it ran"
        ]
        trace.emit(
            "model",
            f"{answer.model} ({where})",
            details,
            name=answer.model,
            source=source,
            date=answer.date,
            seconds=answer.seconds,
            tokens=tokens,
            recording=self._file_for(answer),
            request=wire.parse(json.dumps(answer.request)),
            response=answer.response,
        )


def _made(model: str, started: float, request: Json, response: Json) -> Recording:
    seconds = round(time.perf_counter() - started, 2)
    return Recording(model, date.today().isoformat(), seconds, request, response)
