"""Each solution passes, each starter fails with a hint, and so does each usual mistake."""

import os
import shutil
import subprocess
import sys

import pytest

from shared.base.settings import ROOT

EXERCISES = ROOT / "exercises"
COUNT = len(list(EXERCISES.glob("e[0-9][0-9]_*.py")))
# What a solution has, what a learner might write instead, and part of what they are then told.
MISTAKES = {
    "e00": ("usage.total_tokens", "usage.prompt_tokens", "in, out and in total"),
    "e02": ('Literal["high", "normal", "low"]', "str", "make a label up"),
    "e04": ('"tool_call_id": call.id, ', "", "its call's id"),
    "e05": (" if owner == username", "", "filter before the prompt"),
    "e06": ('collection.delete(where={"article": name})', "", "old chunks behind"),
    "e08": (" if name in passages", "", "hallucinate a citation"),
    "e09": ("The desk: {result}", "", "the message and the result"),
    "e10": ("for _ in range(MAX_STEPS)", "while True", "a loop needs a limit"),
    "e11": (" and not ticket.approved", "", "ticket.approved is true"),
    "e12": ("not paid|", "not paid|overdue|", "fails a good agent"),
}


def check(*options, folder=ROOT):
    command = [sys.executable, "-m", "pytest", "exercises", "-q", "-rN", "-p", "no:cacheprovider"]
    return subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True).stdout


def test_each_solution_passes():
    assert check("--solutions").splitlines()[-1].startswith(f"{COUNT} passed")


@pytest.mark.skipif(not os.environ.get("CI"), reason="A learner's starters may be solved by now.")
def test_each_starter_fails_with_a_hint():
    output = check()
    assert output.splitlines()[-1].startswith(f"{COUNT} failed")
    assert output.count("\nHint: ") == COUNT


def test_a_usual_mistake_gets_the_hint_that_fits_it(tmp_path):
    shutil.copytree(EXERCISES, tmp_path / "exercises")
    for name, (right, wrong, _) in MISTAKES.items():
        [file] = tmp_path.glob(f"exercises/solutions/{name}_*.py")
        file.write_text(file.read_text("utf-8").replace(right, wrong), "utf-8")
    output = check("--solutions", folder=tmp_path)
    assert output.splitlines()[-1].startswith(f"{len(MISTAKES)} failed")
    assert [hint for *_, hint in MISTAKES.values() if hint not in output] == []
