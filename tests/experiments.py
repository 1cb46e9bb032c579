"""A plain `pytest` after a learner's experiment fails once, and says which file they changed.

Many tests replay recordings or quote the articles, so one edit can fail dozens. `pytest tests`,
any other choice of tests, and CI all report each failure as usual.
"""

import os
import textwrap

import pytest

from shared.llm import changes

TO_GO_ON = (
    "The tests expect the course as it came, so those that your change upsets are skipped, and "
    "`pytest tests` shows them all. The exercises still work, and so does your experiment on a "
    f"live model, {changes.LIVE_MODEL}."
)


class OneFailure:
    def __init__(self, explanation):
        self.explanation, self.told = explanation, False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item):
        report = yield
        if report.failed and self.told:
            report.outcome = "skipped"
            report.longrepr = str(item.path), 0, "It expects the course as it came."
        elif report.failed:
            report.longrepr, report.sections, self.told = self.explanation, [], True
        return report


def allow_for(config):
    chose_tests = config.args_source == pytest.Config.ArgsSource.ARGS or config.option.keyword
    if not (chose_tests or os.environ.get("CI")) and (changed := changes.found()):
        explanation = textwrap.fill(changed.explain(TO_GO_ON), 80, break_on_hyphens=False)
        config.pluginmanager.register(OneFailure(explanation))
