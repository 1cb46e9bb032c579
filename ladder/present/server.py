"""The page's server. It listens on loopback, and answers its own page alone."""

import asyncio
import signal
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from typing import Literal

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from ladder import loopback
from ladder.present import content, loading
from ladder.present.download import Download
from ladder.present.jobs import Job, Json
from ladder.present.runs import Asked, StageRun
from ladder.present.scoreboard import Scoreboard
from shared.base.errors import LadderError
from shared.llm import models

POLICY = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
}
MAX_BODY_BYTES = 200_000
MAX_KEPT = 300
POLL_SECONDS = 0.03
kept: dict[Asked | str, Job] = {}  # Only the event loop's thread touches it.


class Order(BaseModel, strict=True):
    """The body of every POST. It names a job, and may say what to do with it."""

    job: Literal["run", "scoreboard", "download"] = "run"
    stage: str = ""
    request: str = ""
    user: str = ""
    mode: Literal[models.MODES] = "recorded"  # type: ignore[valid-type]
    # Only looking is safe for any link to do: it asks no live model, and downloads nothing.
    only_look: bool = False
    number: int = 0  # Of the held call to approve or deny.

    @property
    def asked(self) -> Asked:
        return Asked(self.stage, self.request, self.user, self.mode)

    @property
    def key(self) -> Asked | str:
        return self.asked if self.job == "run" else self.job


async def file(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    if name == "course.js":
        return Response(content.script(content.course(live=True)), 200, POLICY, "text/javascript")
    if name not in content.FILES:
        raise HTTPException(404, "There is no such file.")
    return FileResponse(content.FILES[name], headers=POLICY)


async def run(request: Request) -> Response:
    """Start a job, or look at the one that is kept, and report on it until it ends."""
    order = await _order(request)
    if not (job := _job_for(order)):
        return Response(status_code=204)
    return StreamingResponse(_changes(job), media_type="application/x-ndjson")


async def stop(request: Request) -> Response:
    if job := kept.get((await _order(request)).key):
        job.stop()
    return Response(status_code=204)


async def decide(request: Request) -> Response:
    order = await _order(request)
    job = kept.get(order.key)
    if not isinstance(job, StageRun) or job.state == "running":
        raise HTTPException(409, "That run has nothing waiting for approval.")
    try:
        await asyncio.to_thread(job.decide, order.number, request.url.path == "/approve")
    except LadderError as error:
        raise HTTPException(409, str(error)) from error
    return Response(status_code=204)


async def _order(request: Request) -> Order:
    try:
        return Order.model_validate_json(await loopback.body_of(request, MAX_BODY_BYTES))
    except loopback.TooLong:
        raise HTTPException(413, "The request is too long. Shorten it.") from None
    except ValidationError:
        raise HTTPException(400, "Send JSON with a stage, a request, a user and a mode.") from None


def _job_for(order: Order) -> Job | None:
    job = kept.get(order.key)
    if order.job == "download":
        if job and job.state == "running":
            return job
        return None if order.only_look else _keep(order, Download())
    if job and order.only_look and job.state != "undownloaded":  # The model may be here by now.
        return job
    if order.job == "scoreboard":
        return _keep(order, Scoreboard())
    return _keep(order, StageRun(order.asked, may_ask=not order.only_look))


def _keep(order: Order, job: Job) -> Job:
    if earlier := kept.pop(order.key, None):
        earlier.stop()
    ended = [key for key, other in kept.items() if other.state != "running"]
    for key in ended[:-MAX_KEPT]:
        del kept[key]
    kept[order.key] = job
    job.start()
    return job


async def _changes(job: Job) -> AsyncIterator[str]:
    """A line of JSON whenever the job changes, with only the fields that did."""
    sent: Json = {}
    while True:
        now = job.as_json()
        if changed := [field for field in now.items() if field not in sent.items()]:
            yield content.encoded(dict(changed)) + "\n"
        if now["state"] != "running":
            return
        sent = now
        await asyncio.sleep(POLL_SECONDS)


def application(port: int) -> ASGIApp:
    actions = {"/run": run, "/stop": stop, "/approve": decide, "/deny": decide}
    routes = [Route(path, action, methods=["POST"]) for path, action in actions.items()]
    app = Starlette(routes=[*routes, Route("/", file), Route("/{name}", file)])
    refusal = "This server answers its own page only."
    return loopback.guarded(app, port, lambda: PlainTextResponse(refusal, 403))


def listen(port: int) -> socket.socket:
    models.current()  # A bad setting should stop us here, in the terminal.
    return loopback.listen(port)


def serve(listener: socket.socket, browser: bool) -> None:
    # Nothing here needs saving, so Ctrl-C ends the process, whatever its threads are doing.
    # Uvicorn would wait for them, but leaves signals alone outside the main thread.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    port = listener.getsockname()[1]
    server = threading.Thread(target=loopback.run, args=[application(port), listener])
    server.start()
    address = f"http://127.0.0.1:{port}/"
    print(f"Presenting at {address} (Ctrl-C stops it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    loading.warm_up()
    server.join()
