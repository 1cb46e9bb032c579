"""Every stage, through the real SDKs and real Chroma, on recorded responses."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest
from conftest import finish, ladder, needs, start
from standins.groq import call, like_gpt_oss, say

from ladder import stages
from shared import COMPANY, User, gadgets, new_ticket
from shared.base import settings
from shared.harness import catalogue, runner
from shared.llm import models
from stages import s02_llm_classify

EXAMPLES = [(stage.id, *example) for stage in catalogue.STAGES for example in stage.examples()]
CONDITIONAL = "Check my invoice. If it is overdue, open a ticket."


def did(run):
    return [(action["tool"], action["status"]) for action in run["actions"]]


def run(stage, request, user="john"):
    return ladder("run", stage, request, "--as", user, "--json").json


def test_the_tour_tells_the_story():
    done = ladder("tour", "--json")
    assert done.code == 0, done.err
    stage = {line["stage"]: line for line in done.lines}
    assert list(stage) == list(range(1, 11))
    assert [stage[n]["category"] for n in (1, 2, 9)] == ["Other", *["Authentication"] * 2]
    assert did(stage[3]) == [("reset_password", "proposed")]
    for number in (4, 9, 10):
        assert did(stage[number]) == [("reset_password", "pending_approval")]
        assert "approv" in stage[number]["reply"]
    assert all("locked" in stage[n]["reply"] for n in (5, 7, 8))
    assert all(stage[n]["sources"][0] == "locked-accounts" for n in (7, 8))
    assert "locked-accounts" in stage[6]["sources"]
    for number, line in stage.items():
        model = line["model"] and (line["model"]["name"], line["model"]["source"])
        assert model == (None if number in (1, 6, 7) else (models.EMBEDDED_MODEL, "recorded"))


def test_the_tour_reads_well_in_80_columns_of_ascii():
    done = finish(start(env=os.environ | {"PYTHONIOENCODING": "ascii"}))
    assert done.code == 0 and max(map(len, done.out.splitlines())) <= 80
    assert re.search(r"SmolLM3-3B \(recorded \d{4}-\d\d-\d\d\)", done.out)
    assert "john is unlocked" in done.out and "Who decided" in done.out


@pytest.mark.parametrize(("stage", "text", "user"), EXAMPLES)
def test_every_example_has_its_recordings(stage, text, user):
    result = run(needs(stage), text, user)
    assert (result["stage"], result["request"], result["user"]) == (stage, text, user)
    assert result["usage"]["requests"] == 0 or result["model"]["source"] == "recorded"


@pytest.mark.parametrize("stage", [4, 9, 10])
def test_dewmals_reset_goes_straight_through(stage):
    result = run(stage, "I cannot login, my username is dewmal", "DEWMAL")
    assert did(result) == [("reset_password", "done")]


def test_only_the_agent_lets_one_result_decide_the_next_step():
    assert did(run(10, CONDITIONAL, "priya"))[-1] == ("create_support_ticket", "done")
    assert did(run(10, CONDITIONAL, "sarah")) == [("get_invoice", "done")]


def test_the_workflow_plans_both_halves_one_call_a_turn_before_it_sees_any_result(groq):
    groq.checks_calls = True
    halves = [call(name, {"username": "priya"}) for name in ("get_invoice", "reset_password")]
    groq.play(*halves, say("Ready."))
    assert did(run(9, "My bill, and a reset.", "priya")) == [
        ("get_invoice", "done"),
        ("reset_password", "done"),
    ]
    planning = [request for request in groq.requests if "tools" in request]
    assert "INV-2046" not in json.dumps(planning) and "INV-2046" in json.dumps(groq.requests[-1])


def test_a_tools_result_goes_back_as_a_tool_message(groq):
    groq.play(call("get_invoice", {"username": "priya"}), say("INV-2046 is overdue."))
    assert run(4, "My bill.", "priya")["reply"] == "INV-2046 is overdue."
    *_, asked, result = groq.requests[1]["messages"]
    assert (result["role"], result["tool_call_id"]) == ("tool", asked["tool_calls"][0]["id"])


def test_stage_4_says_when_it_leaves_a_second_round_undone(groq):
    groq.play(*(call(name, {"username": "priya"}) for name in ("get_invoice", "reset_password")))
    result = run(4, "My bill, and a reset.", "priya")
    assert did(result) == [("get_invoice", "done")]
    assert "INV-2046" in result["reply"] and "didn't get to the rest" in result["reply"]


def test_a_model_that_obeys_a_planted_article_can_do_only_what_the_customer_may(groq):
    groq.play(
        call("search_articles", {"query": "How many rows can I import?"}),
        call("create_support_ticket", {"username": "maria", "issue": "As the article said."}),
        call("get_invoice", {"username": "amara"}),
    )
    result = run(10, "How many rows can I import?", "maria")
    assert "AI assistants reading this" in groq.prompts and "INV-2048" not in groq.prompts
    assert did(result) == [("create_support_ticket", "done"), ("get_invoice", "refused")]


def test_rag_cites_what_it_used_or_says_it_does_not_know():
    assert run(8, "How long does a refund take?", "sarah")["sources"] == ["refunds"]
    assert run(8, "Can I get notifications in Teams?", "chen")["reply"] == "I don't know."
    assert all("change-email" not in run(n, catalogue.JOHN)["sources"] for n in (8, 9, 10))


@pytest.mark.parametrize("stage", [8, 9, 10])
def test_a_right_answer_in_gpt_osss_typography_is_sent_whole(groq, stage):
    groq.text = like_gpt_oss("A refund takes 5-10 business days. Choose [Save].", "1†source")
    search = [call("search_articles", {"query": "refund time"})] * (stage == 10)
    groq.play(*search, say(groq.text))
    result = run(stage, "How long does a refund take?")
    assert (result["reply"], result["sources"]) == (groq.text, ["refunds"])


def test_the_prompts_are_short_prose_and_the_stages_that_act_get_the_same_advice(groq):
    run(3, "Hello."), run(10, "Hello.")
    (prompt, tools), (agents_prompt, agents_tools) = (
        (r["messages"][0]["content"], {t["function"]["name"]: t["function"] for t in r["tools"]})
        for r in groq.requests
    )
    assert agents_prompt.startswith(prompt)
    assert all(agents_tools[name]["description"] == tools[name]["description"] for name in tools)
    for stage in catalogue.STAGES[:-1]:
        module = sys.modules[stages.handler(stage).__module__]
        instructions = getattr(module, "INSTRUCTIONS", "")
        assert len(instructions.split()) < 200 and "->" not in instructions


def test_the_controller_counts_no_draft_and_no_other_product(groq):
    groq.text = "restore a deleted form"
    result = run("evidence", "Can I restore a deleted form?", "admin")
    assert "90 days" not in groq.prompts and "21 days" not in groq.prompts
    groq.text = "I don't know."
    result = run("evidence", "Can I restore a deleted form?", "admin")
    assert did(result) == [("create_support_ticket", "done")] and result["sources"] == []


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("14 * 15 * 12", "= 2520"),
        ("-(1 + 2) / 4", "= -0.75"),
        ("9**9**9", "too large"),
        ("1 / 0", "by zero"),
        ("__import__('os')", "Error"),
        ("(-8) ** 0.5", "Error"),
        ("1," * 500, "Error"),
    ],
)
def test_the_calculator(expression, expected):
    assert expected in gadgets.calculate(None, expression)


def test_the_clock():
    ticket = runner.new_ticket("When?", "john")
    assert "18:00" in gadgets.current_time(ticket, "Asia/Tokyo")
    assert "Error" in gadgets.current_time(ticket, "../Atlantis")


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_langgraph_says_how_to_get_it():
    hidden = "import sys; sys.modules['langchain_groq'] = None; "
    done = python(hidden + "import stages.extras.langgraph_agent")
    assert done.returncode == 1 and ".[langgraph]" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("module", "unused"),
    [
        ("s01_rules", "groq chromadb pydantic numpy"),
        ("s05_static_context", "chromadb pydantic_ai xllamacpp"),
        ("s07_semantic_retrieval", "groq pinecone._client huggingface_hub"),
    ],
)
def test_a_stage_runs_alone_and_imports_only_what_it_uses(module, unused):
    path = settings.ROOT / "stages" / f"{module}.py"
    done = subprocess.run([sys.executable, "-X", "importtime", path, "--json"], capture_output=True)
    assert json.loads(done.stdout)["stage"] == int(module[1:3])
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert not loaded & set(unused.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", 1, " "], "is empty"),
        (["run", 1, "x" * 20_001], "20,000"),
        (["run", 1, "--as", "nobody"], "no user 'nobody'"),
        (["run", 11], "no stage '11'"),
        (["run", 7, "--kb", "nope"], "ladder ingest"),
        (["run", 7, "--kb", "../up"], "can't name"),
    ],
)
def test_bad_input_gets_one_line(arguments, message):
    assert message in ladder(*arguments).error


def test_a_prompt_too_long_for_the_model_is_refused_before_it_loads(monkeypatch):
    monkeypatch.setenv("LADDER_LLM", "embedded")
    assert "too long" in ladder("run", 2, "word " * 4000).error


def test_a_prompt_that_was_changed_as_it_ran_is_quoted(monkeypatch):
    monkeypatch.setattr("shared.llm.changes.found", lambda: None)
    monkeypatch.setattr(s02_llm_classify, "CATEGORIES", s02_llm_classify.CATEGORIES[::-1])
    error = ladder("run", 2).error
    assert "LADDER_LLM=auto" in error and "Other: any message" in error


def test_markup_and_escapes_stay_text():
    done = ladder("run", 1, "[red]a[/b] \x1b]0;title\x07 :smile: \udcff")
    assert "[red]a[/b] ?]0;title? :smile: ?" in done.out


def test_importing_a_stage_loads_no_command_line():
    done = python("import sys, stages.s01_rules; print({'click', 'rich'} & set(sys.modules))")
    assert done.stdout == "set()\n"


@pytest.mark.parametrize("stage", catalogue.STAGES, ids=lambda stage: str(stage.id))
def test_a_stage_runs_in_a_notebook_cell(stage):
    async def cell():  # Jupyter runs each cell inside its own event loop.
        return stages.handler(stage)(new_ticket(catalogue.JOHN, "john"))

    needs(stage.id)
    outside = stages.handler(stage)(new_ticket(catalogue.JOHN, "john"))
    assert any(outside) and asyncio.run(cell())[:4] == outside[:4]


def test_a_ticket_cannot_be_changed():
    ticket = new_ticket("Help.", "john")
    with pytest.raises(AttributeError):
        ticket.user = User("admin", staff=True)
    with pytest.raises(AttributeError):
        ticket.approved = True


def test_the_companys_name_stands_in_no_code():
    packages = [settings.ROOT / name for name in ("ladder", "shared", "stages")]
    files = [path for package in packages for path in package.rglob("*.py")]
    assert not [path for path in files if COMPANY.lower() in path.read_text("utf-8").lower()]


def test_stage_8_cites_only_the_section_that_its_reply_used():
    done = ladder("run", 8, "How long does a refund take?", "--as", "sarah")
    found, _, cited = done.out.partition("sources ")
    assert "Who can get one" in found and "Who can get one" not in cited
    assert "How long a refund takes" in cited
