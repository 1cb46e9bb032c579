"""Which of the course's files a learner has changed since its recordings were made.

It compares digests that `ladder record --shipped` saved, so it needs no git.
"""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from shared.base import settings, trace
from shared.base.files import replacing

DIGESTS = settings.DATA / "recorded-from.json"
MOST_NAMED = 5
LIVE_MODEL = "which needs a free GROQ_API_KEY in .env or else the embedded model's download"


class Changes(NamedTuple):
    edited: list[str]
    added: list[str]
    deleted: list[str]

    def explain(self, to_go_on: str) -> str:
        """What the learner did, how they can go on with it, and how they can take it back."""
        done = [f"{verb} {_short_list(names)}" for verb, names in self._asdict().items() if names]
        return f"You have {' and '.join(done)}. {to_go_on} To undo your change, {self._undo()}."

    def _undo(self) -> str:
        steps = [f"delete {_short_list(self.added)}"] if self.added else []
        altered = self.edited + self.deleted
        if altered and not (settings.ROOT / ".git").exists():
            steps.append(f"copy {_short_list(altered)} from a fresh download of the course")
        elif len(altered) > MOST_NAMED:
            steps.append("run `git restore` on the files that `git status` lists")
        elif altered:
            steps.append(f"run `git restore {' '.join(altered)}` in the project's folder")
        return ", and ".join(steps)


def found() -> Changes | None:
    try:
        then = dict(json.loads(DIGESTS.read_bytes()))
    except OSError, ValueError, TypeError:
        return None  # This only explains another failure, so it must not become one.
    now = digests()
    changes = Changes(
        edited=[name for name in then if name in now and now[name] != then[name]],
        # A new article is searched. A new file anywhere else reaches no recorded prompt.
        added=[name for name in now if name not in then and name.startswith("data/articles/")],
        deleted=[name for name in then if name not in now],
    )
    return changes if any(changes) else None


def digests() -> dict[str, str]:
    """Of each file that the lessons invite a change to, and whose words can reach a prompt."""
    data, root = settings.DATA, settings.ROOT
    texts = [*data.glob("articles/**/*"), *data.glob("*.csv"), data / "company.toml"]
    code = [*root.glob("stages/**/*.py"), root / "shared/tools.py"]
    files = {f"data/{path.relative_to(data).as_posix()}": path for path in texts}
    files |= {path.relative_to(root).as_posix(): path for path in code}
    return {name: _digest(path) for name, path in sorted(files.items()) if _is_course_file(path)}


def save(recorded_from: dict[str, str]) -> None:
    with replacing(DIGESTS) as draft:
        draft.write_text(json.dumps(recorded_from, indent=1) + "\n", encoding="utf-8")


@cache  # A run asks the model several times, and once is enough to be told.
def mention_going_live() -> None:
    if changes := found():
        to_go_on = "To see what that does, let the embedded model answer, or set GROQ_API_KEY."
        trace.emit("notice", f"No recording fits this prompt. {changes.explain(to_go_on)}")


def _is_course_file(path: Path) -> bool:
    """An editor's swap file or backup is no change."""
    return path.is_file() and not path.name.startswith((".", "#")) and not path.name.endswith("~")


def _digest(path: Path) -> str:
    """Git may check a file out with Windows line endings, which changes no prompt."""
    try:
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
    except OSError:
        return "unreadable"


def _short_list(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else ""
    return ", ".join(names[:MOST_NAMED]) + more
