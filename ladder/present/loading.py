"""Loading the stages from several threads. Their libraries can't be imported by two at once."""

import threading
from contextlib import suppress
from functools import cache

from ladder import stages
from shared.harness import catalogue, runner
from shared.harness.catalogue import Stage

importing = threading.Lock()


@cache
def load(stage: Stage) -> runner.Handler:
    with importing:
        return stages.handler(stage)


def warm_up() -> None:
    for stage in catalogue.LADDER:
        with suppress(Exception):  # The page reports a broken stage when it is opened.
            load(stage)
