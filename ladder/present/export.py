"""The recorded tour, with each stage's examples, as a site that opens from disk."""

import shutil
from pathlib import Path

from ladder.present import content
from ladder.present.jobs import Job, Json
from ladder.present.runs import Asked, StageRun
from ladder.present.scoreboard import Scoreboard
from shared.base import trace
from shared.base.errors import LadderError
from shared.harness import catalogue


def write_site(folder: Path) -> Path:
    taken = any((folder / name).exists() for name in content.FILES)
    if taken and not (folder / "course.js").exists():
        raise LadderError(f"{folder} holds another site's files. Export to an empty folder.")
    course = content.course(live=False)
    with trace.only("notice", "waiting"):
        course["runs"] = {
            f"{stage.id}/{user}/{request}": _run(Asked(str(stage.id), request, user, "recorded"))
            for stage in catalogue.LADDER
            for request, user in stage.examples()
        }
        course["scoreboard"] = _finished(Scoreboard(), "The scoreboard")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "course.js").write_text(content.script(course), encoding="utf-8")
    for name, path in content.FILES.items():
        shutil.copyfile(path, folder / name)
    return folder / "index.html"


def _run(asked: Asked) -> Json:
    """A run, with the steps that approving or denying each of its held calls would add."""
    name = f"Stage {asked.stage}'s example '{asked.request}'"
    run = _finished(StageRun(asked), name)
    run["decisions"] = {}
    for number in run["pending"]:
        for verb in ("approve", "deny"):
            again = StageRun(asked)
            again.run()
            before = len(again.steps)
            again.decide(number, approve=verb == "approve")
            run["decisions"][f"{verb} {number}"] = again.steps[before:]
    return run


def _finished(job: Job, name: str) -> Json:
    job.run()
    if job.state != "done":
        reason = job.message or "It has no recording. Run `ladder record --shipped`."
        raise LadderError(f"{name} can't be exported. {reason}")
    # A notice is about this machine, such as its first download of the embedder.
    return job.as_json() | {"steps": [step for step in job.steps if step["kind"] != "notice"]}
