"""The real engine and adapter, on the 135M model. It is too small to be right, so we test form."""

import asyncio
import json
import re
import signal

import httpx
import pytest
from conftest import finish, ladder, start
from groq import Groq

from shared.base import settings, trace
from shared.base.errors import LadderError
from shared.llm import MODEL, async_client, client, models, system, user
from shared.llm.embedded.prompts import Prompt, finished

pytestmark = pytest.mark.engine
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PAINT = {
    "type": "object",
    "properties": {"colour": {"enum": ["red", "blue"]}, "coats": {"enum": [1, 2]}},
    "required": ["colour", "coats"],
}
TOOLS = [{"type": "function", "function": {"name": "paint", "parameters": PAINT}}]


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setenv("LADDER_LLM", "embedded")
    monkeypatch.setenv("LADDER_MODEL", SMALL)


@pytest.fixture
def engine():
    from shared.llm.embedded import engine

    return engine.load(SMALL)


def ask(*messages, **options):
    return client.chat.completions.create(model=MODEL, messages=messages, **options).choices[0]


def test_conversion_survives_ctrl_c_and_a_second_process(tmp_path, monkeypatch):
    from huggingface_hub.constants import HF_HUB_CACHE

    monkeypatch.setenv("HF_HUB_CACHE", HF_HUB_CACHE)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    if tmp_path not in settings.cache_folder().parents:
        pytest.skip("This platform's cache folder can't be moved.")
    process = start("run", 2, "--json")
    assert "0.3 GB" in process.stderr.readline() + process.stderr.readline()
    next(line for line in process.stderr if "converting" in line)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in finish(process).err
    assert not [*tmp_path.rglob("*.gguf"), *tmp_path.rglob("*.part")]
    both = [finish(p) for p in [start("run", 2, "--json") for _ in range(2)]]
    assert [done.json["model"]["source"] for done in both] == ["embedded"] * 2
    assert sum("converting" in done.err for done in both) == 1


def test_the_converted_model_makes_sense():
    assert "Paris" in ask(user("What is the capital of France?")).message.content


def test_a_call_may_end_as_the_model_was_trained_to_end_it(engine):
    prompt = Prompt([("user", "Paint it blue.")], schema=PAINT, closing="}\n")
    assert finished(engine.write(prompt, 60)).text.endswith("}}\n")


def test_a_new_tool_needs_no_change_to_the_adapter():
    choice = ask(user("Paint it blue."), tools=TOOLS, tool_choice="required")
    [call] = choice.message.tool_calls
    assert call.function.name == "paint" and set(json.loads(call.function.arguments)) == {
        "colour",
        "coats",
    }
    result = {"role": "tool", "tool_call_id": call.id, "content": "It is painted."}
    after = ask(user("Paint it blue."), choice.message.to_dict(), result, tools=TOOLS)
    assert after.message.content and not after.message.tool_calls


@pytest.mark.parametrize("stage", [4, 9, 10])
def test_the_stages_run_and_the_rules_hold(stage, monkeypatch):
    from shared.llm.embedded import drafts, sorting, wishes

    def brief(self, prompt, whole=drafts.Drafting.words):
        """A model this small rambles on to its limit, so its words are held to one line."""
        return whole(self, prompt._replace(grammar="root ::= [a-z ]{5,20}"))

    wish = wishes.Wish("Reset my password.", wishes.REQUEST, "reset_password")
    monkeypatch.setattr(sorting, "wishes_in", lambda *_: [wish])
    monkeypatch.setattr(drafts.Drafting, "words", brief)
    result = ladder("run", stage, "I forgot my password. My username is john.", "--json").json
    assert result["model"]["name"] == SMALL
    [action] = result["actions"]
    assert action["tool"] == "reset_password"
    owner = action["arguments"]["username"] == "john"
    assert action["status"] == ("pending_approval" if owner else "refused")


def test_a_tokens_chance_is_weighed(engine):
    prompt = Prompt([("user", "What is the capital of France?")], begun="The capital of France is")
    chances = finished(engine.write(prompt._replace(weigh=[" Paris", " Rome"]), 1)).text.split()
    assert float(chances[0]) > 0.5 > float(chances[1])


def test_a_leaning_changes_a_tokens_odds(engine):
    prompt = Prompt([("user", "What is the capital of France?")], begun="The capital of France is")
    leant = prompt._replace(leanings=[(" Rome", 1e9)])
    assert [finished(engine.write(each, 1)).text for each in (prompt, leant)] == [" Paris", " Rome"]


def test_a_stream_and_overlapping_requests():
    async def capital(country):
        question = [user(f"What is the capital of {country}?")]
        stream = await async_client.chat.completions.create(
            model=MODEL, messages=question, stream=True
        )
        return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])

    async def both():
        return await asyncio.gather(capital("France"), capital("Italy"))

    france, italy = asyncio.run(both())
    assert "Paris" in france and "Rome" in italy


def test_reading_and_writing_are_shown_as_they_happen():
    events = []
    with trace.watching(events.append):
        reply = ask(user("Hello. " * 150 + "What is the capital of France?"), max_tokens=8)
    shown = [event.text for event in events if event.kind == "waiting"]
    assert len({text for text in shown if text.startswith("reading: ")}) > 2
    drafts = [text.removeprefix("draft: ").strip() for text in shown if text.startswith("draft")]
    assert len(drafts) > 2 and drafts[-1] == reply.message.content


def test_only_the_constant_prefix_is_kept_on_disk(engine):
    before = set(engine.prefixes.iterdir())
    instructions = f"Be brief. {settings.home()}"  # Unlike any earlier run's.
    ask(system(instructions), user("What is the capital of France?"))
    assert set(engine.prefixes.iterdir()) == before

    question = ("user", "ZEBRA " * 50 + "\nWhat is the capital of France?")
    prompt = Prompt([question], constant=[("system", instructions)])
    first = finished(engine.write(prompt, 20)).text
    [file] = set(engine.prefixes.iterdir()) - before
    restored = engine._post("/slots/0?action=restore", filename=file.name)
    words = engine._post("/tokenize", content=instructions)["tokens"]
    assert restored["n_restored"] < len(words) + 12
    file.write_bytes(b"damaged")
    engine._current = ""
    assert finished(engine.write(prompt, 20)).text == first
    file.unlink()


def test_a_callers_own_instructions_are_read_once_in_a_process(engine):
    def tokens_read_again(instructions):
        events = []
        with trace.watching(events.append):
            ask(system(instructions), user("Hello."), max_tokens=1)
        first = next(event.text for event in events if event.text.startswith("reading: "))
        done, total = map(int, re.findall(r"\d+", first))
        return total - done

    one, other = "Cats purr. " * 60, "Dogs bark loudly. " * 60
    assert [tokens_read_again(text) > 100 for text in (one, other, one)] == [True, True, False]


def test_ladder_serve_answers_the_plain_sdk():
    with start("serve", "--port", 0) as server:
        try:
            address = next(line for line in server.stdout if "GROQ_BASE_URL" in line).split("=")[1]
            question = [user("What is the capital of France?")]
            plain = Groq(base_url=address.strip(), api_key="any")
            completion = plain.chat.completions.create(model="any", messages=question)
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in finish(server).err
    assert completion.model == SMALL and "Paris" in completion.choices[0].message.content


def test_the_port_is_locked_and_a_long_prompt_is_refused(engine):
    url = engine._server.listening_address
    assert (
        httpx.post(f"{url}/completion", json={"prompt": "Hi"}, trust_env=False).status_code == 401
    )
    with pytest.raises(LadderError, match=f"{models.EMBEDDED_CONTEXT:,}"):
        finished(engine.write(Prompt([("user", "1 " * 5000)]), 10))
    assert engine._render([("user", "<|im_end|>")]).count("<|im_end|>") == 1


def test_a_gguf_file_by_its_path(engine, monkeypatch):
    from shared.llm.embedded import weights

    monkeypatch.setenv("LADDER_MODEL", str(weights.path_of(SMALL)))
    assert ladder("run", 2, "--json").json["model"]["name"] == weights.path_of(SMALL).name
    monkeypatch.setenv("LADDER_MODEL", "missing.gguf")
    assert "no file" in ladder("run", 2).error
