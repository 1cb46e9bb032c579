"""`ladder present`: its server, and its page in a real Chromium."""

import json
import shutil

import httpx
import pytest
from conftest import finish, ladder, start
from standins.groq import fail, say

MARKUP = "<img src=x onerror=alert(this)><b>bold</b>"


@pytest.fixture
def url(groq, monkeypatch):
    monkeypatch.setenv("LADDER_LLM", "recorded")
    with start("present", "--port", 0, "--no-browser") as server:
        yield server.stdout.readline().split()[2]
        server.kill()


def test_the_server_answers_its_own_page_alone(url):
    asked = {"stage": "1", "request": "slow", "user": "john", "mode": "recorded"}
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        last = json.loads(http.post("/run", json=asked).text.splitlines()[-1])
        assert (last["kind"], last["text"]) == ("category", "Performance")
        for header in (
            {"Origin": "https://other.example"},
            {"Origin": "null"},
            {"Host": "other.example"},
        ):
            assert http.post("/run", json=asked, headers=header).status_code == 403
        for path in ("/server.py", "/..%2fserver.py", "/%2e%2e/cli.py", "/.env"):
            assert http.get(path).status_code == 404
        assert http.post("/run", content="[").status_code == 400
    assert "is in use" in ladder("present", "--port", httpx.URL(url).port).error


@pytest.fixture
def page():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, errors, fetched = browser.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: fetched.append(request.url))
        page.expect = lambda selector: expect(page.locator(selector))
        yield page
    assert not errors and all(u.startswith(("http://127.0.0.1", "file:", "data:")) for u in fetched)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@pytest.mark.browser
def test_the_page_works_by_keyboard(url, page):
    page.goto(url)
    page.expect("li").to_have_count(2)
    page.expect("li.category").to_be_hidden()
    press(page, "ArrowRight")
    page.expect("li.category:visible").to_contain_text("Other")
    press(page, "ArrowDown", "End")
    page.expect("li.category:visible").to_contain_text("Authentication")
    page.locator("li.model button").press("Enter")
    page.expect("#sent").to_contain_text("json_schema")
    press(page, "Escape", *["ArrowDown"] * 4, "End")
    page.expect(".map .near:visible").to_have_count(3)
    page.locator(".map .near").nth(1).focus()
    page.expect(".passage").to_contain_text("five failed")
    page.locator("#beside").select_option("10")
    page.expect("li.reply:visible").to_contain_text("approv")
    page.expect("ol").to_have_count(2)


@pytest.mark.browser
def test_a_failure_is_shown_and_markup_stays_text(url, page, groq):
    groq.play(fail(401, None), say(MARKUP), everything=True)
    page.goto(f"{url}#5")
    page.locator("#mode").select_option("groq")
    press(page, "/")
    page.keyboard.type(MARKUP)
    press(page, "Enter")
    page.expect("li.error").to_contain_text("rejected your key")
    press(page, "/", "Enter")
    page.expect("li.reply").to_contain_text(MARKUP)
    page.expect("li.request").to_contain_text(MARKUP)
    page.expect("li img").to_have_count(0)


@pytest.mark.browser
def test_the_export_opens_from_disk(page, tmp_path):
    assert finish(start("present", "--export", tmp_path)).code == 0
    page.goto(f"{(tmp_path / 'index.html').as_uri()}#10")
    press(page, "End")
    page.expect("li.audit:visible").to_contain_text("pending_approval")
    press(page, "ArrowDown")
    page.wait_for_function("document.querySelector('img').naturalWidth > 0")
