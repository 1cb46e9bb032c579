"""Crossing between ordinary code and an event loop, in both directions."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial, wraps

from shared.base import trace


async def in_thread[Value](job: Callable[[], Value]) -> Value:
    """Await blocking work while the loop goes on. If cancelled, it stops at its next event."""
    unwanted = threading.Event()
    try:
        return await asyncio.wrap_future(_start(job, unwanted))
    finally:
        unwanted.set()


def notebook_safe[**Arguments, Value](
    function: Callable[Arguments, Value],
) -> Callable[Arguments, Value]:
    """Let a function start an event loop even where one is already running, as in Jupyter."""

    @wraps(function)
    def anywhere(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        if not _loop_is_running():
            return function(*args, **kwargs)
        unwanted = threading.Event()
        try:
            return _start(partial(function, *args, **kwargs), unwanted).result()
        finally:
            unwanted.set()

    return anywhere


def _loop_is_running() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _start[Value](job: Callable[[], Value], unwanted: threading.Event) -> Future[Value]:
    """A daemon thread, because a pool's threads would keep the process alive after Ctrl-C."""
    future: Future[Value] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            with trace.until(unwanted.is_set):
                future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    return future
