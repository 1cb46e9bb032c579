"""Gives each check the learner's file or, with --solutions, ours."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


def pytest_addoption(parser):
    parser.addoption("--solutions", action="store_true", help="Check exercises/solutions instead.")


def pytest_configure(config):
    if config.option.tbstyle == "auto":
        config.option.tbstyle = "short"  # The hint matters more than the check's own source.


@pytest.fixture
def yours(request):
    folder = Path(__file__).parent / ("solutions" if request.config.getoption("solutions") else "")
    [file] = folder.glob(request.node.name.removeprefix("test_") + "_*.py")
    return SimpleNamespace(**runpy.run_path(str(file)))
