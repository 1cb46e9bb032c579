"""One failed generation is tried again, and then fails its own case and nothing else."""

import json

import groq as sdk
import pytest
from conftest import ladder, needs
from standins.chat import completion
from standins.groq import call, fail, say

from shared.llm import MODEL, client, declined, user
from stages.s03_tool_schemas import SCHEMAS

QUESTION = "How long does a refund take?"
RESET = call("reset_password", {"username": "dewmal"})
AS_TEXT = [
    '<tool_call>{"name": "get_invoice", "arguments": {"username": "john"}}</tool_call>',
    '{"name": "get_invoice", "parameters": {"username": "john"}}',
    'Let me look.\n```json\n{"name": "get_invoice", "arguments": {"username": "john"}}\n```',
    '<function=get_invoice>{"username": "john"}</function>',
    '[get_invoice(username="john")]',
]


def run(stage, *more):
    return ladder("run", needs(stage), *more, "--json")


@pytest.mark.parametrize("code", ["json_validate_failed", "output_parse_failed", "a_new_code"])
@pytest.mark.parametrize("stage", [2, 3, 5, 10, "loop", "langgraph"])
def test_a_failed_generation_gets_one_more_try(groq, stage, code):
    slip = fail(400, code, failed_generation="We need to think")
    good = {2: say('{"category": "Payment"}'), 3: RESET}.get(stage, say("Fine."))
    groq.play(slip, good, everything=True)
    done = run(stage)
    assert done.code == 0 and "Trying once more" in done.notices and len(groq.requests) == 2
    groq.play(slip, everything=True)
    assert code in run(stage).error and len(groq.requests) == 4


@pytest.mark.parametrize("stage", [4, 10])
def test_a_call_that_groq_rejects_is_put_right(groq, stage):
    groq.checks_calls = True
    groq.play(call("reset_password", {"user": "dewmal"}), RESET, say("A link was sent."))
    assert "done" in [action["status"] for action in run(stage, "--as", "dewmal").json["actions"]]
    told_why = groq.requests[1]["messages"][-1]["role"] == "tool"
    assert told_why == (stage == 10)  # Pydantic AI does its own retry, so the transport does none.


@pytest.mark.parametrize("written", ["Your refund is approved!", '{"name": "reset_pass', ""])
def test_the_agent_never_replies_with_a_failed_generation(groq, written):
    groq.play(fail(400, "tool_use_failed", failed_generation=written))
    done = run(10)
    assert "nothing ran" in done.error and done.out == "" and len(groq.requests) == 2


@pytest.mark.parametrize("service", ["groq", "server"])
def test_a_model_that_answers_in_words_has_proposed_nothing(request, service):
    request.getfixturevalue(service).play(say("About a week."))
    done = ladder("run", 3, QUESTION)
    assert done.code == 0 and "the model chose no tool" in done.out and "week" not in done.out


@pytest.mark.parametrize(("written", "expected"), [("About a week.", True), ('{"name": ', False)])
def test_declining_a_required_call_is_told_from_a_broken_one(groq, written, expected):
    groq.play(fail(400, "tool_use_failed", failed_generation=written))
    with pytest.raises(sdk.BadRequestError) as raised:
        client.chat.completions.create(
            model=MODEL, messages=[user("Hi.")], tools=SCHEMAS, tool_choice="required"
        )
    assert declined(raised.value) == expected


@pytest.mark.parametrize("service", ["groq", "server"])
def test_the_tour_takes_a_question(request, service):
    request.getfixturevalue(service).play(say("About a week."))
    done = ladder("tour", QUESTION)
    assert (
        done.code == 0
        and done.out.count("the model chose no tool") == 1
        and "The ladder" in done.out
    )


def test_a_stage_that_fails_ends_neither_a_tour_nor_a_rehearsal(groq, home):
    groq.play(fail(400, "tool_use_failed", failed_generation='{"name": "rese'))
    done = ladder("tour", "--json")
    assert done.code == 0 and len(done.lines) == 10
    assert [line["stage"] for line in done.lines if "error" in line] == [3, 4, 9, 10]
    assert ladder("tour").code == 0
    assert ladder("record", "--stages", "3,5").code == 0
    assert len(list(home.glob("recordings/*"))) == 1


def test_a_case_that_fails_does_not_end_an_eval(groq, home, tmp_path):
    (tmp_path / "cases.csv").write_text("request,category\nA,Other\nB,Other\nC,Other\n")
    right, cut_off = say('{"category": "Other"}'), say('{"categ', finish="length")
    groq.play(right, cut_off, cut_off, right, everything=True)
    score = ladder(
        "eval", "--cases", tmp_path / "cases.csv", "--stages", 2, "--live", "--json"
    ).json
    assert [failure["request"] for failure in score["failures"]] == ["B"]


@pytest.mark.parametrize(
    "thought",
    [
        "<think>{}</think>\n\n",
        "{}</think>",
        "<thinking>{}</thinking>",
        "[THINK]{}[/THINK]",
        "<|channel|>analysis<|message|>{}<|end|><|channel|>final<|message|>",
    ],
)
def test_thinking_reaches_no_reply_and_no_category(server, thought):
    thinking = thought.format('Is it "Authentication"? SECRET')
    server.play(say(thinking + '```json\n{"category": "Payment"}\n```'), everything=True)
    assert run(2).json["category"] == "Payment"
    server.play(say(thinking + "Hello."), everything=True)
    assert [run(stage).json["reply"] for stage in (4, 5, 10, "loop")] == ["Hello."] * 4


def streamed(**options):
    chunks = client.chat.completions.create(
        model=MODEL, messages=[user("Hi.")], stream=True, **options
    )
    return [chunk.choices[0].delta.content or "" for chunk in chunks]


def test_a_stream_holds_back_thinking_and_calls_written_as_text(server):
    server.play(
        say("<think>SECRET</think> Hello."), say("<b>Hi</b>"), say(AS_TEXT[1]), everything=True
    )
    assert "".join(streamed()) == "Hello." and "".join(streamed()) == "<b>Hi</b>"
    with pytest.raises(sdk.APIError, match="as text"):
        streamed(tools=SCHEMAS)


@pytest.mark.parametrize("text", AS_TEXT)
@pytest.mark.parametrize("stage", [3, 9, 10, "loop", "langgraph"])
def test_a_call_written_as_text_is_not_an_answer(server, stage, text):
    server.play(say(text))
    done = run(stage)
    assert "tool call as text" in done.error and done.out == ""


@pytest.mark.parametrize(
    "text",
    [
        "I used get_invoice (a tool).",
        "It prints <function greet at last>.",
        "The tag `</think>` ends it.",
        'Send {"name": "Plans", "parameters": {}}.',
        'Send {"name": "Kim"} to /users.',
    ],
)
def test_a_reply_may_mention_a_tool_or_show_json(server, text):
    server.play(say(text))
    assert run(10).json["reply"] == text


@pytest.mark.parametrize("content", [None, "", " \n", "<think>Hmm.</think>", "<think>Hmm"])
@pytest.mark.parametrize("stage", [2, 5, 8, 10, "loop"])
def test_an_empty_reply_is_not_an_answer(server, stage, content):
    server.play(say(content), everything=True)
    assert "empty reply" in run(stage).error and len(server.requests) == 2


@pytest.mark.parametrize("text", ["Payment", '{"category": "Billing"}', '{"label": "Payment"}'])
def test_an_ignored_schema_is_not_filed_under_other(server, text):
    server.play(say(text), everything=True)
    assert "not the JSON" in run(2).error


@pytest.mark.parametrize("stage", [3, 9, 10, "loop", "langgraph"])
def test_the_model_gets_both_the_instructions_and_the_user(groq, stage):
    groq.play(RESET, say("Sent."))
    assert run(stage, "--as", "dewmal").code == 0
    seen = json.dumps(next(request for request in groq.requests if "tools" in request)["messages"])
    assert (
        "support desk" in seen and "dewmal" in seen
    )  # The stand-in drops a second system message.


@pytest.mark.parametrize("finish", ["error", "content_filter"])
def test_a_reply_that_was_broken_off_is_not_an_answer(server, finish):
    server.play(say("Your bill is", finish), everything=True)
    assert "broken off" in run(5).error


def test_a_call_with_no_id_and_an_object_for_arguments_still_runs(server):
    loose = {"function": {"name": "get_invoice", "arguments": {"username": "john"}}}
    server.play(completion({"tool_calls": [loose]}, "tool_calls"), say("There."))
    assert run("loop").json["actions"][0]["status"] == "done"
