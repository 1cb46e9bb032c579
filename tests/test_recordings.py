"""The shipped recordings are what today's adapter makes of what the model really wrote."""

import json

import jsonschema
import pytest
from conftest import ladder

from shared.llm import models, recordings
from shared.llm.embedded import adapter
from shared.llm.embedded.prompts import Text, finished

NO_THINKING = "<think>\n\n</think>\n"


class Replay:
    """An engine that gives each recorded step's text, provided that its prompt is the same."""

    name, calls_tools = "replay", False

    def __init__(self, steps):
        self.steps, self.so_far = list(steps), ""

    def size(self, text):
        return 0

    def write(self, prompt, limit, **sampling):
        turns = [*prompt.constant, *prompt.turns, ("assistant", prompt.begun)]
        asked = "<|im_end|>\n".join(
            f"<|im_start|>{role}\n{NO_THINKING * (role == 'assistant')}{text}"
            for role, text in turns
        )
        step = self.steps.pop(0)
        assert asked == (step.get("read") or self.so_far + step["then read"])
        if prompt.schema and not prompt.begun and step["stopped at"] == "eos":
            jsonschema.validate(json.loads(step["wrote"]), prompt.schema)
        self.so_far = asked + step["wrote"]
        yield step["wrote"]
        return Text(asked, step["wrote"], 0, 1, step["stopped at"])


def is_current(recording):
    engine = Replay(recording.response["x_steps"])
    try:
        again = finished(adapter.complete(engine, recording.request))
    except AssertionError, IndexError, jsonschema.ValidationError:
        return False
    [now], [then] = again["choices"], recording.response["choices"]
    return now["message"] == then["message"] and not engine.steps


def test_every_recording_is_this_adapters():
    paths = sorted(models.SHIPPED.iterdir())
    stale = [path.name for path in paths if not is_current(recordings.load(path))]
    assert paths and not stale, "Raise recordings.ADAPTER, and run `ladder record --shipped`."


def test_each_is_filed_under_its_request_its_model_and_the_adapter():
    for path in models.SHIPPED.iterdir():
        request = recordings.load(path).request
        del request["max_completion_tokens"]
        assert path.name == recordings.file_name(request, models.EMBEDDED_MODEL, recordings.ADAPTER)


@pytest.mark.parametrize(("raised", "code"), [(0, 0), (1, 1)])
def test_another_adapters_recording_is_not_replayed(monkeypatch, raised, code):
    monkeypatch.setattr(recordings, "ADAPTER", recordings.ADAPTER + raised)
    assert ladder("run", 2).code == code
