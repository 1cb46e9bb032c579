"""The page in a real Chromium. One browser, one server and one export serve all of the tests.

The server keeps its runs, so a test that needs a new one has a request of its own.
"""

import math
import re
import shutil
import threading
import time
from urllib.parse import urlencode

import pytest
from conftest import KEY, finish, start
from filelock import FileLock
from standins import StandIn
from standins.groq import GroqStandIn, call, fail, say

from shared.base import settings
from shared.domain import BUNDLED
from shared.harness.catalogue import JOHN
from shared.kb import embedder
from shared.kb.index import folder_of

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=alert(this)><b>bold</b>"
CONDITIONAL = "Check my invoice. If it is overdue, open a ticket."
RESET = call("reset_password", {"username": "john"}), say("It is waiting for approval.")
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll('body *')]
    .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.data?.trim()))
    .map((e) => parseFloat(getComputedStyle(e).fontSize)))"""


class SlowHub(StandIn):
    """Each of its files is 60 MB, of which it sends half and then only a trickle."""

    def __init__(self):
        self.asked, self.left = threading.Event(), threading.Event()

    def answer(self, method, path, headers, body):
        self.asked.set()
        if "/resolve/" not in path:
            return 404, "", {}
        about = {"etag": '"abc"', "x-repo-commit": "a" * 40, "content-length": 60_000_000}
        return 200, self.trickle(), about

    def trickle(self):
        try:
            yield "x" * 32_000_000
            while True:
                time.sleep(0.05)
                yield "x"
        finally:
            self.left.set()


@pytest.fixture(scope="module")
def services():
    with GroqStandIn() as groq, SlowHub() as hub:
        yield groq, hub


@pytest.fixture
def groq(services):
    services[0].requests.clear()
    services[0].play(say("Hello."))
    return services[0]


@pytest.fixture
def held(groq):
    """Groq holds its answers back until this is set."""
    released = threading.Event()
    groq.play(lambda request: (released.wait(), say("At last."))[-1])
    yield released
    released.set()


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """It has the embedder, and no chat model."""
    folder = tmp_path_factory.mktemp("cache")
    ours = embedder.fetch("tokenizer.json").parent
    (folder / settings.cache_folder().name).mkdir()
    (folder / settings.cache_folder().name / ours.name).symlink_to(ours)
    return folder


@pytest.fixture(scope="module")
def url(services, cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GROQ_API_KEY", KEY)
        patch.setenv("GROQ_BASE_URL", services[0].url)
        patch.setenv("HF_ENDPOINT", services[1].url)
        patch.setenv("HF_HUB_CACHE", str(cache / "hub"))
        patch.setenv("XDG_CACHE_HOME", str(cache))
        server = start("present", "--port", 0, "--no-browser")
    with server:
        yield server.stdout.readline().split()[2]
        server.kill()


@pytest.fixture(scope="module", autouse=True)
def exporting(tmp_path_factory):
    """It is slow, so it is written while the server's tests run."""
    folder = tmp_path_factory.mktemp("export")
    with start("present", "--export", folder) as process:
        yield folder, process
        process.kill()


@pytest.fixture(scope="module")
def export(exporting):
    folder, process = exporting
    done = finish(process)
    assert done.code == 0, done.err
    return (folder / "index.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


def watched(browser, **options):
    from playwright.sync_api import expect

    page, errors, fetched = browser.new_page(**options), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: fetched.append(request.url))
    page.expect = lambda selector: expect(page.locator(selector))
    yield page
    page.close()
    assert not errors and all(u.startswith(("http://127.0.0.1", "file:", "data:")) for u in fetched)


@pytest.fixture
def page(browser):
    yield from watched(browser, viewport={"width": 1280, "height": 720})


@pytest.fixture
def phone(browser):
    yield from watched(browser, viewport={"width": 390, "height": 780}, has_touch=True)


def visit(page, url, stage, **view):
    page.goto(f"{url}#{stage}?{urlencode(view)}")
    at_rest(page, stage)


def at_rest(page, stage):
    page.expect("#ladder [aria-current=true] b").to_have_text(str(stage))
    page.expect("main .working").to_have_count(0)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click(page, name):
    page.get_by_role("button", name=name).click()


def type_request(page, text):
    press(page, "/")
    page.keyboard.type(text)


def test_a_run_matches_the_controls(url, page, groq):
    visit(page, url, 1, mode="groq")
    page.select_option("#mode", "recorded")
    click(page, "A model classifies")
    at_rest(page, 2)
    press(page, "End")
    page.expect("li.model").to_contain_text("(recorded")
    assert groq.requests == []

    page.select_option("#mode", "groq")
    page.select_option("#user", "sarah")
    type_request(page, "Typed, with no Enter")
    click(page, "Tool schemas")
    click(page, "Ask Groq")
    page.expect("li.model").to_contain_text("(groq)")
    [sent] = groq.requests
    assert sent["messages"][-1]["content"] == "From: sarah\n\nTyped, with no Enter"


def test_typing_an_example_keeps_the_user_and_choosing_one_names_them(url, page):
    visit(page, url, 10, user="sarah")
    type_request(page, CONDITIONAL)
    press(page, "Enter")
    page.expect("li.request").to_contain_text(f"sarah: {CONDITIONAL}")
    page.expect("#user").to_have_value("sarah")
    for user, request in [("priya", CONDITIONAL), ("john", JOHN)]:
        page.select_option("#examples", label=f"{user}: {request}")
        page.expect("li.request").to_contain_text(f"{user}: {request}")
        page.expect("#user").to_have_value(user)
        page.expect("#request").to_have_value(request)


def test_a_live_run_shows_a_clock_blocks_nothing_and_is_kept(url, page, groq, held):
    visit(page, url, 10, mode="groq", request="A slow one")
    press(page, "End")
    page.expect(".working").to_contain_text("asking openai/")
    page.expect(".clock").to_have_text(re.compile("0:0[1-9]"))
    page.expect("progress").to_be_in_viewport()
    click(page, "Rules")
    press(page, "End")
    page.expect("li.category").to_contain_text("Performance")

    held.set()
    page.go_back()
    page.expect("li.reply").to_contain_text("At last.")
    page.reload()
    page.expect("li.reply").to_contain_text("At last.")
    assert len(groq.requests) == 1


def test_a_live_run_can_be_stopped(url, page, groq, held):
    visit(page, url, 4, mode="groq", request="Never mind")
    press(page, "End")
    click(page, "Stop")
    page.expect(".question").to_contain_text("You stopped this")
    held.set()
    click(page, "Start again")
    page.expect("li.reply").to_contain_text("At last.")


def test_passing_through_a_stage_or_following_a_link_asks_no_model(url, page, groq):
    visit(page, url, 2, mode="groq", request="Only passing", step="last")
    for stage in (3, 4, 5):
        press(page, "ArrowDown")
        at_rest(page, stage)
    press(page, "ArrowUp", "ArrowUp")
    at_rest(page, 3)
    assert groq.requests == []
    press(page, "PageDown")
    page.expect("li.model").to_be_visible()
    assert len(groq.requests) == 1


@pytest.mark.parametrize(("verb", "mails"), [("Approve", 1), ("Deny", 0)])
def test_an_administrator_decides_on_the_page(url, page, groq, verb, mails):
    groq.play(*RESET)
    visit(page, url, 10, mode="groq", request=f"Let me in, or {verb}")
    press(page, "End")
    click(page, verb)
    page.expect("li.decision").to_contain_text("is approved" if mails else "is denied")
    page.reload()
    page.expect("li.decision").to_be_in_viewport()
    page.expect(".approval").to_have_count(0)
    page.expect("li.mail").to_have_count(mails)
    if mails:
        page.expect("li.mail").to_contain_text(re.compile("To john@.*/reset/…"))


def test_a_download_is_asked_for_shows_progress_and_can_be_cancelled(url, page, services, cache):
    hub = services[1]
    visit(page, url, 2, mode="embedded", request="With no model")
    type_request(page, "Still with no model")
    press(page, "Enter")
    page.expect(".question").to_contain_text("6.2 GB")
    assert not hub.asked.is_set()
    click(page, "Download it")
    page.expect("#download").to_contain_text(re.compile(r"3\d of 60 MB"))
    assert 0.5 < page.locator("#download progress").evaluate("bar => bar.value") < 0.6

    click(page, "Go to the recorded tour")
    press(page, "End")
    page.expect("li.category").to_be_visible()
    page.reload()
    assert list(cache.rglob("*.incomplete"))
    click(page, "Cancel")
    page.expect("#download").to_be_hidden()
    assert hub.left.wait(20)
    assert not list(cache.rglob("*.incomplete"))


def test_a_missing_recording_and_a_failed_service_each_have_a_remedy(url, page, groq):
    groq.play(fail(503, None, headers={"x-should-retry": "false"}), everything=True)
    visit(page, url, 2, request="Nobody recorded this", user="chen")
    page.expect(".question p").to_have_text(
        "This stage has no recording of this request from chen."
    )
    click(page, "Ask Groq")
    page.expect(".failure").to_contain_text("Groq has a fault")
    page.expect(".failure").not_to_contain_text("LADDER_")
    page.expect("#mode").to_have_value("groq")
    groq.play(say('{"category": "Payment"}'), everything=True)
    click(page, "Try again")
    page.expect("li.category").to_contain_text("Payment")

    page.go_back()
    click(page, "Go to the recorded tour")
    press(page, "End")
    page.expect("li.request").to_contain_text(f"john: {JOHN}")
    page.expect("li.model").to_contain_text("(recorded")


def test_left_on_a_first_step_goes_to_the_last_step_before_it(url, page):
    visit(page, url, 2)
    press(page, "ArrowLeft")
    page.expect(".trace h2").to_have_text("1. Rules2 of 2")
    press(page, "ArrowLeft")
    page.expect(".trace h2").to_have_text("1. Rules1 of 2")
    press(page, "ArrowRight", "ArrowRight")
    page.expect(".trace h2").to_contain_text("2. A model classifies1 of")


@pytest.mark.parametrize("key", ["PageDown", "ArrowRight"])
def test_the_clicker_works_wherever_the_focus_is(url, page, key):
    visit(page, url, 10)
    for step, control in enumerate(["#user", "#mode", "#beside", "#examples"], 2):
        page.focus(control)
        press(page, key)
        page.expect("li").to_have_count(step)
    page.click(".whole")
    press(page, key)
    page.expect("li").to_have_count(6)
    assert page.url == f"{url}#10?step=6"
    page.expect("#user").to_have_value("john")


def test_the_address_holds_the_whole_view(url, page):
    def check():
        page.expect(".trace h2").to_contain_text(["7. Retrieval2 of", "6. A vector database2 of"])
        page.expect(".trace:last-child li.request").to_contain_text("sarah: Refunds & 100% #1?")
        for name, value in {"user": "sarah", "beside": "7", "request": request}.items():
            page.expect(f"#{name}").to_have_value(value)

    request = "Refunds & 100% #1?"
    visit(page, url, 6, beside="7")
    page.select_option("#user", "sarah")
    type_request(page, request)
    press(page, "PageDown")
    check()
    address = page.url
    page.reload()
    check()
    page.select_option("#user", "chen")
    page.go_back()
    check()
    page.goto(f"{url}#nowhere?user=nobody&step=-3&mode=x&beside=99&pin=z")
    page.expect("li").to_have_text([f"requestjohn: {JOHN}"])
    page.goto(address)
    check()


def test_the_source_follows_each_step(url, page, groq):
    def marked(text):
        page.expect(f".marked:has-text('{text}')").to_be_in_viewport(ratio=0.9)

    groq.play(*RESET)
    visit(page, url, 10, mode="groq", request="Follow me", step="last")
    press(page, "PageDown")
    marked("agent.run_sync(")
    page.expect(".related .line:has-text('agent = Agent(')").to_be_in_viewport(ratio=0.9)
    press(page, "PageDown")
    marked("tools.reset_password(")
    press(page, "Home", "PageDown")
    page.expect(".source h2").to_contain_text("s07_semantic_retrieval.py")
    marked("records_about(")

    visit(page, url, 3, step=2)
    marked("completions.create(")
    page.expect(".related .line:has-text('Email a reset link')").to_be_in_viewport(ratio=0.9)
    lines = (settings.ROOT / "stages/s03_tool_schemas.py").read_text().splitlines()
    shown = page.locator(".whole .line").all_text_contents()
    assert shown == [f"{number}{line}" for number, line in enumerate(lines, 1)]
    first, *_, later = page.locator(".whole code", has_text="The model answers with").evaluate(
        """(code) => [...code.querySelector('.sd').getClientRects()].map((row) => row.left)"""
    )
    assert later >= first


def test_the_map_is_true_to_distance_and_a_click_pins_a_passage(url, page):
    def centre(element):
        box = element.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    visit(page, url, 6, step="last")
    query, dots = centre(page.locator(".query")), page.locator(".map button").all()
    away = sorted((math.dist(query, centre(dot)), dot.inner_text()) for dot in dots)
    assert [rank for _, rank in away[:4]] == ["1", "2", "3", ""]
    listed = [float(n) for n in re.findall(r"distance ([\d.]+)", page.inner_text("li.search"))]
    unit = page.locator(".ring").nth(1).bounding_box()["width"] / 2
    assert [pixels / unit for pixels, _ in away[:3]] == pytest.approx(listed, abs=0.01)

    dots[9].click()
    dots[1].hover()
    page.expect(".passage b").to_contain_text(dots[9].get_attribute("aria-label"))

    visit(page, url, 7, step="last", request="What is the capital of Peru?")
    page.expect(".passage").to_contain_text("No passage is near enough")
    page.expect(".map .near").to_have_count(0)


def test_side_by_side_shows_where_two_stages_part(url, page, groq):
    invoice = call("get_invoice", {"username": "priya"})
    ticket = call("create_support_ticket", {"username": "priya", "issue": "It is overdue."})
    view = {"mode": "groq", "user": "priya", "request": "Part ways"}
    for stage, script in [(9, [invoice]), (10, [invoice, ticket, invoice, invoice])]:
        groq.play(*script, say("Done."))
        visit(page, url, stage, **view)
        press(page, "End")
        page.expect("li.audit").to_be_visible()
    page.select_option("#beside", "9")
    page.expect("li.parts").to_contain_text(["reply", "create_support_ticket"])
    for side in (".trace:first-child", ".trace:last-child"):
        steps = page.locator(f"{side} li").count()
        page.expect(f"{side} small").to_have_text(f"{steps} of {steps}")
        page.expect(f"{side} li.parts").to_be_in_viewport(ratio=0.9)
        page.expect(f"{side} li.audit").to_be_in_viewport(ratio=0.9)


def test_the_raw_request_is_read_by_clicker(url, page):
    visit(page, url, 10, step="last")
    press(page, "b")
    page.expect("#sheet .entry >> nth=0").to_contain_text("systemYou work on")
    assert '\\"' not in page.inner_text("#sheet") and "\\n" not in page.inner_text("#sheet")
    page.expect(".entry:has-text('tool schemareset_password')").to_contain_text('"username": {')
    press(page, "PageDown")
    page.expect("#sheet h3 >> nth=0").not_to_be_in_viewport()
    press(page, "Escape")
    page.locator("li.model button").first.click()
    page.expect("#sheet h3 >> nth=0").to_be_in_viewport()
    assert page.evaluate(SMALLEST_TEXT) >= 16
    address = page.url
    for _ in range(10):
        if page.is_visible("#sheet"):
            press(page, "PageDown")
    assert page.is_hidden("#sheet") and page.url == address


def test_markup_stays_text(url, page, groq):
    groq.play(call("create_support_ticket", {"username": "john", "issue": MARKUP}), say(MARKUP))
    visit(page, url, 4, mode="groq")
    type_request(page, MARKUP)
    press(page, "Enter")
    page.expect("li.audit").to_be_visible()
    press(page, "r")
    for place in ("li.request", "li.tool", ".gist >> nth=-1", "#sheet-body"):
        page.expect(place).to_contain_text(MARKUP)
    page.expect("img").to_have_count(0)


@pytest.mark.parametrize("stage", range(1, 11))
def test_the_room_can_read_a_stage(url, page, stage):
    visit(page, url, stage, step="last")
    page.expect(".trace small").to_have_text(re.compile(r"^(\d+) of \1$"))
    assert page.evaluate(SMALLEST_TEXT) >= 16
    assert page.evaluate("document.body.scrollWidth") <= 1280


def test_the_scoreboard_blocks_nothing_and_its_cases_can_be_stepped_through(url, page):
    with FileLock(folder_of(BUNDLED) / "lock"):  # Without the index, it can't finish.
        page.goto(f"{url}#score")
        page.expect("main .working").to_contain_text(re.compile("scoring stage|waiting for"))
        click(page, "Rules")
        press(page, "End")
        page.expect("li.category").to_be_visible()
        click(page, "The scoreboard")
        page.expect("#cell-1-all").to_be_visible()
        click(page, "Stop")
    page.click("#cell-1-all")
    asked = page.inner_text("#sheet .entry p >> nth=0")
    page.get_by_role("button", name="Step through it").first.click()
    page.expect("li.request").to_contain_text(asked)


def test_the_scoreboard_is_legible_and_a_cell_opens_its_cases(export, page):
    page.goto(f"{export}#score")
    page.expect("tr:has-text('conditional')").to_contain_text("one result decides the next step")
    page.expect("tr >> nth=-1").to_be_in_viewport(ratio=1)
    assert page.evaluate(SMALLEST_TEXT) >= 16
    right, cases = map(int, page.inner_text("#cell-9-conditional").split("/"))
    page.click("#cell-9-conditional")
    page.expect("#sheet .entry").to_have_count(cases)
    page.expect("#sheet .right").to_have_count(right)


def test_an_example_in_the_export_breaks_no_other_stage(export, page):
    visit(page, export, 4)
    page.select_option("#examples", index=2)
    page.expect("li.request").not_to_contain_text(JOHN)
    press(page, "ArrowDown", "End")
    page.expect("#request").to_have_value(JOHN)
    page.wait_for_function("document.querySelector('.chart img').naturalWidth > 0")
    page.expect(".question").to_have_count(0)


def test_the_export_works_on_a_phone(export, phone):
    visit(phone, export, 9, step="last")
    phone.tap("#next")
    phone.tap("#next")
    phone.expect(".trace h2").to_contain_text("10. An agent2 of")
    phone.tap("#previous")
    phone.expect("li").to_have_count(1)
    for pane in phone.locator("main > section").all():
        assert pane.bounding_box()["width"] > 360
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    visit(phone, export, 10, step="last")
    phone.get_by_role("button", name="Approve").tap()
    phone.expect("li.mail").to_be_in_viewport()
