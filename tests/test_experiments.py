"""A learner changes an article or a prompt in their copy, and is told what to do next."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import Done, ladder

from shared import new_ticket, trace
from shared.base.settings import ROOT
from shared.llm import changes, models
from stages.s02_llm_classify import classify

REFUND = ["run", "8", "How long does a refund take?", "--as", "sarah"]
ARTICLE = "data/articles/refunds.md"


class Copy:
    """The course in a folder of its own, as a download with no git would leave it."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("data", "ladder", "shared", "stages", "tests"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "pyproject.toml", folder)
        self.python("-c", "from shared.llm import changes; changes.save(changes.digests())")

    def python(self, *arguments):
        environment = {name: value for name, value in os.environ.items() if name != "CI"}
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.folder,
            env=environment | {"PYTHONPATH": str(self.folder)},
            capture_output=True,
            text=True,
        )
        return Done(done.returncode, done.stdout, done.stderr)

    def ladder(self, *arguments):
        return self.python("-m", "ladder", *arguments)

    def edit(self, name, old, new):
        path = self.folder / name
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.fixture
def copy(home, tmp_path):
    return Copy(tmp_path / "course")


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course of two files, for this process."""
    for name in (ARTICLE, "stages/s08_rag.py"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(b"One.\nTwo.\n")
    monkeypatch.setattr(changes, "DIGESTS", tmp_path / "digests.json")
    where = {"ROOT": tmp_path, "DATA": tmp_path / "data"}
    monkeypatch.setattr(changes, "settings", type("Settings", (), where))
    changes.save(changes.digests())
    changes.mention_going_live.cache_clear()
    return tmp_path


def test_an_edited_article_is_named_until_it_is_put_back(copy):
    copy.edit(ARTICLE, "5 to 10", "2 to 3")
    run, score = copy.ladder(*REFUND).error, copy.ladder("eval", "--stages", "5").error
    for error in (run, score):
        assert f"You have edited {ARTICLE}." in error and "ladder record" not in error
        assert f"copy {ARTICLE} from a fresh download" in error
    assert "LADDER_LLM=auto" in run and "unset LADDER_LLM and add `--stages 5 --live`" in score
    shutil.copy(ROOT / ARTICLE, copy.folder / ARTICLE)
    assert copy.ladder(*REFUND).code == 0


def test_the_tour_goes_past_an_edited_prompt_and_explains_it_once(copy):
    copy.edit("stages/s02_llm_classify.py", "Sort a message", "File a message")
    done = copy.ladder("tour", "--json")
    assert [line["stage"] for line in done.lines if "error" in line] == [2, 9]
    assert len(done.lines) == 10 and done.notices.count("You have edited") == 1
    assert "stages/s02_llm_classify.py" in done.error


def test_an_eval_names_a_deleted_article_that_a_case_needs(copy):
    (copy.folder / ARTICLE).unlink()
    assert f"You have deleted {ARTICLE}." in copy.ladder("eval").error


def test_plain_pytest_fails_once_and_chosen_tests_fail_as_usual(copy):
    for path in copy.folder.glob("tests/test_*.py"):
        path.unlink()
    tests = [f"def test_{n}():\n    assert {n} == 0\n" for n in range(4)]
    (copy.folder / "tests/test_four.py").write_text("".join(tests))
    assert "3 failed, 1 passed" in copy.python("-m", "pytest").out
    (copy.folder / "data/articles/parking.md").write_text("Parking is free.")
    done = copy.python("-m", "pytest")
    assert done.code == 1 and "1 failed, 1 passed, 2 skipped" in done.out
    assert "You have added data/articles/parking.md." in done.out and "assert" not in done.out
    assert "3 failed, 1 passed" in copy.python("-m", "pytest", "tests").out


def test_going_live_is_explained_once_before_any_download(course, monkeypatch):
    def declined(model, ask):
        raise trace.Abandoned

    (course / ARTICLE).write_text("Changed.")
    monkeypatch.setenv("LADDER_LLM", "auto")
    monkeypatch.setattr("shared.llm.embedded.weights.fetch", declined)
    events = []
    for _ in range(2):
        with trace.watching(events.append), pytest.raises(trace.Abandoned):
            classify(new_ticket("A request that nobody has recorded.", "john"))
    [notice] = events
    assert f"You have edited {ARTICLE}." in notice.text and "To undo" in notice.text


def test_a_clone_is_told_the_git_command(course):
    (course / ".git").mkdir()
    (course / ARTICLE).rename(course / "data/articles/money.md")
    (course / "stages/s08_rag.py").write_text("Changed.")
    undo = f"delete data/articles/money.md, and run `git restore stages/s08_rag.py {ARTICLE}`"
    assert undo in changes.found().explain("")


def test_line_endings_backups_and_a_stage_of_ones_own_are_no_change(course):
    (course / ARTICLE).write_bytes(b"One.\r\nTwo.\r\n")
    for name in (f"{ARTICLE}~", "data/articles/.refunds.md.swp", "stages/mine.py"):
        (course / name).write_text("Mine.")
    assert changes.found() is None


def test_only_a_full_recording_notes_what_it_was_made_from(course, monkeypatch):
    monkeypatch.setattr(models, "SHIPPED", course / "recordings")
    monkeypatch.setattr("ladder.record._record", lambda *job: set())
    (course / ARTICLE).write_text("Changed.")
    assert ladder("record", "--shipped", "--stages", "8").code == 0 and changes.found()
    assert ladder("record", "--shipped").code == 0 and changes.found() is None


@pytest.mark.skipif(not os.environ.get("CI"), reason="A learner may be in mid-experiment.")
def test_a_fresh_clone_has_no_changes():
    assert json.loads(changes.DIGESTS.read_bytes()) == changes.digests(), "ladder record --shipped"
