"""Real responses, kept by request and by model. Nobody writes or edits one."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shared.base import settings
from shared.base.errors import LadderError
from shared.base.files import replacing
from shared.llm import changes
from shared.llm.wire import Json

FORMAT = 1
# The embedded model's answers depend on its adapter too. Raise this when that changes them.
ADAPTER = 16
UNMATCHED = ("model", "n", "stream", "stream_options")
MESSAGE_FIELDS = ("role", "content", "tool_calls", "tool_call_id")


class Missing(LadderError):
    """Only recordings may answer, and none is of this request."""


class Recording(NamedTuple):
    model: str
    date: str
    seconds: float  # How long the model took.
    request: Json  # As it was sent.
    response: Json


def normalise(body: Json) -> Json:
    """The request as a recording is matched on it: without what varies by SDK or by run."""
    ids: dict[str, str] = {}

    def clean(message: Json) -> Json:
        kept = {name: message[name] for name in MESSAGE_FIELDS if message.get(name) is not None}
        calls = [
            {**call, "id": ids.setdefault(call.get("id"), f"call_{len(ids) + 1}")}
            for call in kept.pop("tool_calls", [])
        ]
        if "tool_call_id" in kept:
            kept["tool_call_id"] = ids.get(kept["tool_call_id"], kept["tool_call_id"])
        return {**kept, "tool_calls": calls} if calls else kept

    request = {k: v for k, v in body.items() if v is not None and k not in UNMATCHED}
    return {**request, "messages": [clean(message) for message in body["messages"]]}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def model_label(model: str) -> str:
    """A model's name as it is shown and recorded: a file goes without its folders."""
    return Path(model).name if model.lower().endswith(".gguf") else model


def file_name(request: Json, model: str, adapter: int = 0) -> str:
    """With no model, a pattern that matches any. `adapter` is 0 for a model that needs none."""
    who = digest(model_label(model))[:6] if model else "??????"
    return f"{digest(request)}-{who}{f'-a{adapter}' if adapter else ''}.json"


def find(request: Json, model: str, folders: Sequence[Path], fresh: bool = False) -> Path | None:
    """Version 0.1.0 named no adapter. Its recordings replay, unless they must be `fresh`."""
    adapters = [ADAPTER] if fresh else [ADAPTER, 0]
    for folder in folders:
        paths = [path for a in adapters for path in folder.glob(file_name(request, model, a))]
        if paths:
            return max(paths, key=os.path.getmtime)
    return None


def load(path: Path) -> Recording:
    try:
        saved = json.loads(path.read_bytes())
        if saved.pop("format") > FORMAT:
            raise LadderError(f"{path} was recorded by a newer agent-ladder. Upgrade to use it.")
        return Recording(**saved)
    except (ValueError, TypeError, KeyError) as error:
        raise LadderError(
            f"The recording {path} is damaged. Delete it and record again."
        ) from error


def save(recording: Recording, path: Path) -> None:
    text = json.dumps({"format": FORMAT, **recording._asdict()}, indent=1)
    with replacing(path) as draft:
        draft.write_text(settings.redact(text) + "\n", encoding="utf-8")


def miss(request: Json, model: str, folders: Sequence[Path]) -> LadderError:
    """Name what the learner changed, or else how this differs from the most alike recording."""
    go_live = f"set LADDER_LLM=auto to ask a live model, {changes.LIVE_MODEL}."
    if model and (other := find(request, "", folders)):
        difference = f"it was recorded from {load(other).model}, and LADDER_MODEL is {model}"
    elif changed := changes.found():
        return Missing(
            "There is no recording of this request, because a recording fits only the very prompt "
            f"that it was made for. {changed.explain(f'To see what that does, {go_live}')}"
        )
    else:
        ours = _outline(request)
        outlines = [_outline(load(p).request) for folder in folders for p in folder.glob("*.json")]
        starts = [os.path.commonprefix([ours, other]) for other in outlines]  # noqa: RUF071
        same = max(map(len, starts), default=0)
        difference = f"it first differs at {ours[max(same - 20, 0) : same + 40]!r}"
        if same == len(ours):
            difference = "its words were recorded, but with other options"
    return Missing(f"There is no recording of this request: {difference}. To go on, {go_live}")


def _outline(request: Json) -> str:
    said = [str(m.get("content") or m.get("tool_calls")) for m in request["messages"]]
    return " | ".join([*said, json.dumps(request.get("tools", ""))])
