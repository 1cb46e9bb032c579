"""Fetching the embedded model, in a process of its own: only Ctrl-C can stop the hub's client.

That process prints its events as JSON, and gives itself a Ctrl-C when its standard input closes.
So it also ends, and clears away what it had half written, when the server does.
"""

import json
import os
import signal
import subprocess
import sys
import threading

from ladder.present.jobs import Job
from shared.base import trace
from shared.base.errors import LadderError
from shared.llm import models
from shared.llm.embedded import weights


class Download(Job):
    def __init__(self) -> None:
        super().__init__()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"HF_HUB_DISABLE_PROGRESS_BARS": "1"},
            start_new_session=True,  # A second Ctrl-C, from the terminal, would cut it short.
        )

    def work(self) -> None:
        with self._process as process:
            for line in process.stdout or ():
                event = trace.Event(*json.loads(line))
                if event.kind == "error":
                    raise LadderError(event.text)
                trace.emit("waiting", event.text, share=event.data.get("share"))
        if process.returncode:
            raise LadderError("The download ended early. The terminal may say why.")

    def stop(self) -> None:
        super().stop()
        if self._process.stdin:
            self._process.stdin.close()


def _interrupt_when_input_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGINT)


def _fetch() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_interrupt_when_input_closes, daemon=True).start()
    with trace.watching(lambda event: print(json.dumps(event), flush=True)):
        try:
            weights.fetch(models.embedded_model(), ask=False)
        except (LadderError, OSError) as error:
            trace.emit("error", str(error))


if __name__ == "__main__":
    try:
        _fetch()
    except KeyboardInterrupt, BrokenPipeError:
        os._exit(1)  # Nobody is reading, so there is nothing to flush or to explain.
