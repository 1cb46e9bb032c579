"""The docs' code and output are the real thing, and their links lead somewhere."""

import doctest
import re
import runpy

import pytest
from conftest import needs

from shared.base.settings import ROOT

refresh = runpy.run_path(str(ROOT / "docs/refresh.py"))


def steady(text):
    """Without what differs between machines: times, and the last digit of a score."""
    return re.sub(r"[\d.]+ s\b|(?<=0\.\d)\d\b", "", text).split()


@pytest.mark.parametrize("page", refresh["PAGES"], ids=lambda page: page.name)
def test_a_page_is_current(page, unused_home):
    needs(page.stem)
    text = page.read_text(encoding="utf-8")
    assert steady(refresh["refreshed"](text)) == steady(text), "Run python docs/refresh.py"
    prose = refresh["BLOCK"].sub("", text)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", prose):
        target = (page.parent / link).read_text(encoding="utf-8") if link else text
        headings = re.findall(r"(?m)^#+ (.+)", target.lower())
        assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_drafts_in_lesson_4_are_judged_as_shown():
    lesson = ROOT / "docs" / "lessons" / "04-execution.md"
    failed, tried = doctest.testfile(str(lesson), module_relative=False, encoding="utf-8")
    assert tried and not failed
