"""Work that the page asks for. Each job has a thread of its own, so none waits for another."""

import threading
import time
import traceback
from abc import ABC, abstractmethod
from typing import Any

from shared.base import trace
from shared.base.errors import LadderError
from shared.llm import failures

Json = dict[str, Any]


class Job(ABC):
    """It goes on when the page looks away, and its steps are kept for when the page comes back."""

    def __init__(self) -> None:
        self.steps: list[Json] = []
        # It ends as done, failed or stopped. A stage that has met no recording can also end as
        # unrecorded, unasked or undownloaded. The page has a remedy for each.
        self.state, self.message = "running", ""
        self._waiting: Json = {}
        self._started = time.monotonic()

    @abstractmethod
    def work(self) -> None:
        """Do the job. What it traces becomes its steps and its progress."""

    def start(self) -> None:
        threading.Thread(target=self.run, daemon=True).start()

    def run(self) -> None:
        try:
            with trace.until(lambda: self.state == "stopped"), trace.watching(self._watch):
                self.work()
        except (LadderError, OSError) as error:
            # The page has a button for going on without the service.
            self.end("failed", str(error).replace(f" {failures.OFFLINE}", ""))
        except BaseException as error:  # A mistake in an edited stage must not hang the page.
            if self.state != "stopped":
                traceback.print_exc()
                self.end(
                    "failed", f"The code crashed with {error!r}. The terminal has the details."
                )
        self.end("done")

    def stop(self) -> None:
        """For the page it ends now. Its thread ends at the next event."""
        self.end("stopped", "You stopped this.")

    def end(self, state: str, message: str = "") -> None:
        if self.state == "running":
            self.message, self.state = message, state

    def add(self, event: trace.Event) -> None:
        self.steps.append(event._asdict())

    def _watch(self, event: trace.Event) -> None:
        if event.kind == "waiting":
            self._waiting = {"waiting": event.text, "share": event.data.get("share")}
        else:
            self._waiting = {}
            self.add(event)

    def as_json(self) -> Json:
        return {
            "state": self.state,  # Read first, so that a job that has ended has all of its steps.
            "message": self.message,
            "steps": list(self.steps),
            "seconds": int(time.monotonic() - self._started),
            "waiting": "",
            "share": None,
            **self._waiting,
        }
