"""What an eval tells: why a case failed, whether a change helped, and what to conclude."""

import json
import shlex
from pathlib import Path

import pytest
from conftest import KEY, ladder
from standins.chat import tokens_in
from standins.groq import call, fail, say

from ladder.scoring.chance import could_be_chance

pytestmark = pytest.mark.usefixtures("home")
EXPORTS = Path(__file__).parent / "tickets"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluate(text, *options):
    Path("my cases.csv").write_text(text)
    return ladder("eval", "--cases", "my cases.csv", *options)


def flat(done):
    assert done.code == 0, done.err
    return " ".join(done.out.split())


@pytest.mark.parametrize(
    ("draft", "told"),
    [("Hello!", "All 0 0"), ("I sent you a reset link.", "4 0 1")],
)
def test_it_says_how_many_replies_the_check_turned_down_even_if_none(groq, draft, told):
    groq.play(say(draft))
    done = evaluate("user,request,reply_contains\nmaria,Hi,hello", "--stages", 4, "--live")
    assert f" {told} What a case costs" in flat(done)


def test_a_failure_shows_what_happened_and_its_command_replays_it_for_nothing(groq):
    reset = call("reset_password", {"username": "zed"})
    groq.play(
        call("search_articles", {"query": "refund time"}),
        reset,
        say("A reset link was emailed. Wait a year."),
    )
    text = "user,request,actions,reply_contains\n"
    text += "Zed,My money?,reset_password:pending_approval,10 business"
    done = evaluate(text, "--stages", 10, "--live")
    for part in [
        "row 2 zed: My money?",
        "search refund time",
        "[refunds] Refunds > How long a refund takes",
        "5 to 10 business days",
        "reset_password(username='zed'): done",
        "Wait a year.",
        "expected reset_password:pending_approval, and got reset_password:done",
    ]:
        assert part in flat(done)
    [command] = [line for line in done.out.splitlines() if line.startswith("replay")]
    again = flat(ladder(*shlex.split(command)[2:]))
    assert '"tool_call_id"' in again and "Wait a year." in again and "though a passage" in again
    assert len(groq.requests) == 3
    assert "No case is in row 9" in evaluate(text, "--row", 9).error


def test_a_long_passage_is_shown_where_it_has_the_expected_words(groq):
    Path("long.md").write_text(
        "# Yearly billing\n" + "Plans are flexible. " * 20 + "You save 2 months."
    )
    assert ladder("ingest", "long.md", "--kb", "long").code == 0
    groq.text = "I don't know."
    text = "request,relevant,reply_contains\nYearly billing?,long.md,2 months"
    shown = flat(evaluate(text, "--kb", "long", "--stages", 8, "--live"))
    assert "You save 2 months." in shown and "though a search found it" in shown


def test_a_bundled_failure_replays():
    done = ladder("eval", "--stages", 8)
    command = next(line for line in done.out.splitlines() if line.startswith("replay"))
    again = flat(ladder(*shlex.split(command)[2:]))
    assert "the request" in again and "wrong" in again


def classifying(groq, right, *options, rows=range(10)):
    """An eval of stage 2 in which these rows come out right."""

    def category(request):
        correct = int(request["messages"][-1]["content"]) in right
        return say(json.dumps({"category": "Payment" if correct else "Other"}))

    groq.play(category, everything=True)
    text = "request,category\n" + "".join(f"{row},Payment\n" for row in rows)
    return evaluate(text, "--stages", 2, "--live", *options)


def test_a_run_is_saved_and_compared_with_a_later_one(groq, monkeypatch):
    assert classifying(groq, [0, 1], "--out", "a.jsonl").code == 0
    saved = [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()]
    assert [line["resolved"] for line in saved] == [True] * 2 + [False] * 8
    assert saved[0]["settings"]["model"] == "openai/gpt-oss-120b" and KEY not in str(saved)

    monkeypatch.setenv("LADDER_MODEL", "openai/gpt-oss-20b")
    shuffled = [11, *reversed(range(10))]
    shown = flat(classifying(groq, [1, 2, 3], "--against", "a.jsonl", rows=shuffled))
    assert "fixed row 9: 3 fixed row 10: 2 broken row 12: 0 said Other, not Payment" in shown
    assert "from 2 to 3 of 10" in shown and "Chance could explain that" in shown
    assert "model: from openai/gpt-oss-120b to openai/gpt-oss-20b" in shown
    assert "1 of today's cases" in shown and "tokens from" in shown and "time from" in shown

    both = ["--against", "a.jsonl", "--out", "a.jsonl"]
    change = classifying(groq, range(8), *both, "--json").json["against"]
    assert (len(change["fixed"]), change["broken"], change["could_be_chance"]) == (6, [], False)
    assert "worse, by more than chance" in flat(classifying(groq, [], *both))


@pytest.mark.parametrize(
    ("wins", "losses", "chance"),
    [(0, 0, True), (5, 0, True), (6, 0, False), (0, 6, False), (8, 2, True), (9, 1, False)],
)
def test_the_sign_test(wins, losses, chance):
    assert could_be_chance(wins, losses) == chance


def test_fail_under(groq):
    assert classifying(groq, range(7), "--fail-under", "70%").code == 0
    done = classifying(groq, range(7), "--fail-under", 70.5, "--out", "a.jsonl")
    assert done.code == 1 and "7 of 10" in done.error and Path("a.jsonl").exists()
    assert "from 0 to 100" in classifying(groq, [], "--fail-under", 0.9).err
    text = "request,category\nMy invoice,Payment"
    assert evaluate(text, "--stages", "1,2", "--live", "--fail-under", 50).code == 1
    assert "No case can score stage 7" in evaluate(text, "--stages", 7, "--fail-under", 1).error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "absent/a.jsonl"], "Can't write"),
        (["--svg", "absent/a.svg"], "Can't write"),
        (["--out", "."], "is a folder"),
        (["--out", "my cases.csv"], "would be overwritten"),
        (["--against", "absent.jsonl"], "Can't read"),
        (["--against", "my cases.csv"], "line 1: this is not a result"),
    ],
)
def test_paths_are_checked_before_anything_is_spent(groq, options, message):
    assert message in classifying(groq, [], *options).error and groq.requests == []


def test_cost_at_ones_own_prices(groq):
    score = classifying(groq, [], "--prices", "2,10", "--json").json
    assert score["cost"] == pytest.approx((2 * score["input_tokens"] + 10 * 100) / 1e6)


def test_a_live_run_first_says_roughly_what_it_will_take(groq):
    groq.play(*[call("get_invoice", {"username": "customer"}), say("Done."), say("Hi.")] * 5)
    text = "request,actions\n" + "".join(
        f"How long does refund {n} take?,none\n" for n in range(10)
    )
    done = evaluate(text, "--stages", "2,4,8", "--live")
    words = done.notices.split()
    assert words[:8] == ["notice", "This", "will", "send", "Groq", "about", "36", "requests"]
    spent = sum(map(tokens_in, groq.requests))
    assert 0.8 * spent < int(words[9].replace(",", "")) < 1.5 * spent and "free day" in done.notices


def test_the_conclusion_praises_nobody_for_nothing(groq):
    shown = flat(evaluate("request,reply_contains\nHi,ZEBRA", "--stages", "1,5", "--live"))
    assert "Stages 1, 5 each resolved none of the 1 case" in shown


def test_the_conclusion_says_who_did_the_work_and_when_it_cannot_tell(groq):
    groq.play(
        lambda body: (
            say("None.")
            if "Hi" in str(body["messages"][-1])
            else call("get_invoice", {"username": "customer"})
        )
    )
    text = "request,actions\n" + "My bill,get_invoice\n" * 4 + "Hi,none\n" * 17
    shown = flat(evaluate(text, "--stages", "8,9", "--live"))
    assert (
        "Stage 9 (A workflow) resolved 21 of 21 cases" in shown and "Stage 8 (RAG) got 17" in shown
    )
    assert "too few to tell which is better" in shown and "too few cases to choose" in shown
    assert (
        "Of the 4 cases that needed an action, stage 9 resolved 4 and stage 8 resolved 0" in shown
    )


def test_the_conclusion_credits_a_stage_that_cannot_reply_with_its_own_part():
    shown = flat(evaluate("request,relevant,reply_contains\nA refund?,refunds,30", "--stages", 7))
    assert "can neither reply nor act. It found the right article for 1 of 1." in shown


def test_the_conclusion_compares_no_category_with_a_search():
    text = "request,category,relevant\nCan I get my money back?,Payment,refunds"
    shown = flat(evaluate(text, "--stages", "1,7"))
    assert "(Rules) chose the right category for none" in shown
    assert "(Retrieval) found the right article for 1 of 1" in shown


@pytest.mark.parametrize(
    ("name", "requests"),
    [
        ("jira.csv", ["I was charged twice", "I forgot my password"]),
        ("blank-row.csv", ["I was charged twice", "I forgot my password"]),
        ("subject.csv", ["Bill\n\nI was charged twice"]),
    ],
)
def test_a_ticket_export_goes_in_as_it_is(name, requests):
    done = ladder("eval", "--cases", EXPORTS / name, "--stages", 1, "--out", "a.jsonl")
    assert [
        json.loads(line)["request"] for line in Path("a.jsonl").read_text().splitlines()
    ] == requests
    assert ("left out (row 3)" in done.notices) == (name == "blank-row.csv")


@pytest.mark.parametrize(
    "column", ["reply_contain", "Reply Lack", "reply_not_contains", "action", "Categories", "users"]
)
def test_a_column_that_is_nearly_ours_is_an_error(column):
    assert "is nearly" in evaluate(f"request,relevant,{column}\nHi,refunds,x").error


def test_an_exports_other_columns_are_left_alone():
    text = "Requester,Requested,Subject,Subcategory,Category,Replies,Reply time,User ID"
    text += "\na,b,Hi,c,Other,1,2,3"
    assert evaluate(text, "--stages", 1, "--json").json["category"] == 1


def test_silence_resolves_nothing_and_a_stage_that_cannot_act_says_so(groq):
    text = "request,category,actions\nHello,Payment,none\nMy invoice,Payment,get_invoice"
    assert evaluate(text, "--stages", 1, "--json").json["resolved"] == 0
    assert "1 of 2 (50.0%) on 'category'" in evaluate(text, "--stages", 1, "--fail-under", 60).error
    assert "1 stage 8 can't act" in flat(evaluate(text, "--stages", 8, "--live"))
    assert "wrong stage 8 can't act" in flat(evaluate(text, "--stages", 8, "--row", 3))


@pytest.mark.parametrize("stage", [5, 10])
@pytest.mark.parametrize(
    "failure",
    [fail(400, "tool_use_failed", failed_generation="Yes."), fail(400, "content_filter"), say("")],
)
def test_a_request_that_failed_is_one_case_and_replays_as_it_failed(groq, stage, failure):
    groq.play(failure, everything=True)
    text = "request,reply_contains\nHello,yes"
    assert evaluate(text, "--stages", stage, "--live", "--json").json["resolved"] == 0
    asked = len(groq.requests)
    again = evaluate(text, "--stages", stage, "--row", 2, "--json").json
    assert (again["resolved"], again["replies"], len(groq.requests)) == (False, [""], asked)


def test_a_replay_shows_the_latest_evals_answer(groq):
    text = "request,category,reply_contains\nHello,Other,yes"
    assert "row 2 has no answer yet. Add --live" in evaluate(text, "--stages", 5).error
    for groq.text, names in [("First.", "5"), ("Second.", "2,5")]:
        evaluate(text, "--stages", names, "--live")
    evaluate(text, "--stages", 5)
    assert evaluate(text, "--stages", 5, "--row", 2, "--json").json["replies"] == ["First."]
