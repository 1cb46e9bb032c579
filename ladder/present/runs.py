"""One request through one stage, and an administrator's decision on what it left waiting."""

from typing import NamedTuple

from ladder.present import lines, pictures
from ladder.present.jobs import Job, Json
from ladder.present.loading import load
from shared import rules
from shared.base import settings, trace
from shared.harness import catalogue, runner
from shared.helpdesk import approvals
from shared.helpdesk.records import Desk
from shared.llm import models, recordings
from shared.llm.embedded import weights
from shared.tools import TOOLS


class Asked(NamedTuple):
    """All that the page's controls choose. It is also the name under which the run is kept."""

    stage: str
    request: str
    user: str
    mode: str


def answerer(mode: str) -> models.Answerer:
    """The switch's choice. LADDER_MODEL applies only where that model can run."""
    model = settings.get("LADDER_MODEL")
    fits = mode == "recorded" or models.is_local(model) == (mode in ("auto", "embedded"))
    return models.for_mode(mode, model if fits else "")._replace(at_a_terminal=False)


class StageRun(Job):
    def __init__(self, asked: Asked, may_ask: bool = False) -> None:
        """Unless it `may_ask` a live model, it goes only as far as the recordings do."""
        super().__init__()
        self.asked, self.may_ask = asked, may_ask
        self.desk = Desk()

    def work(self) -> None:
        stage, who = catalogue.find(self.asked.stage), answerer(self.asked.mode)
        ticket = runner.new_ticket(self.asked.request, self.asked.user, desk=self.desk)
        handle = load(stage)
        self._follower = lines.Follower(stage, handle)
        runner.announce(stage, ticket)
        download = weights.download_needed(who.live_model) if who.live == "embedded" else ""
        allowed = who if self.may_ask and not download else who._replace(live=None)
        try:
            with models.answering(allowed), self._follower.following():
                run = runner.run(stage, handle, ticket)
        except runner.RunError as error:
            if not isinstance(error.cause, recordings.Missing):
                raise
            if download:
                self.end("undownloaded", download)
            else:
                self.end("unasked" if who.live else "unrecorded")
        else:
            pictures.draw(run)

    def add(self, event: trace.Event) -> None:
        if event.kind != "stage":
            self.steps.append(event._asdict() | {"places": self._follower.places(event)})

    def as_json(self) -> Json:
        job = super().as_json()
        held = [] if job["state"] == "running" else approvals.pending(self.desk)
        return job | {"pending": {r["id"]: rules.describe(r["tool"], r["arguments"]) for r in held}}

    def decide(self, number: int, approve: bool) -> None:
        """Decide as admin, on this run's own desk, and add what came of it to the steps."""
        sent = len(self.desk.mail())
        result = approvals.decide(self.desk, number, self.desk.user("admin"), approve, TOOLS)
        events = [trace.Event("decision", result, ["by admin: a person, not a model"], {})]
        for mail in self.desk.mail()[sent:]:
            without_token = f"{mail['link'].rpartition('/')[0]}/…"
            details = [without_token, "Its secret part reaches no model and no screen."]
            events.append(trace.Event("mail", f"To {mail['email']}", details, {}))
        self.steps += [event._asdict() for event in events]
