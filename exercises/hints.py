"""How a check fails: with what went wrong, and a hint."""

import traceback
from contextlib import contextmanager
from pathlib import Path

import pytest


def require(condition, problem, hint):
    if not condition:
        raise pytest.fail.Exception(f"{problem}\nHint: {hint}", pytrace=False) from None


def expect(got, wanted, hint):
    require(got == wanted, f"Expected {wanted!r}, and got {got!r}.", hint)


@contextmanager
def without_raising(hint):
    """An exception is reported with the learner's own line, and not the SDK's traceback."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if Path(frame.filename).match("e[0-9][0-9]_*.py")]
        where = f"Line {theirs[-1].lineno}, `{theirs[-1].line}`," if theirs else "It"
        require(False, f"{where} raised {error!r}.", hint)
