"""A JSON reply that first says whether the given text has the answer is held to that text."""

import json
import re

from shared.llm.embedded import coverage, pleasantries, quoting
from shared.llm.embedded.answers import DONT_KNOW
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.notes import notes_in
from shared.llm.wire import Json

# A reply's first field, when it says whether the given text holds the answer.
SUCH_A_FIELD = re.compile(
    r"(?i)(?!.*(?:no[nt]?_|un|cannot|missing))(?:\w*(?:answer|cover)\w*"
    r"|(?:found_)?in_(?:text|context|doc|article|note|source|passage)\w*)"
)
THE_ANSWER_ITSELF = ("answer", "reply", "response")


def settled(step: Drafting, shape: Json) -> Json:
    """The shape, with the decision, the answer and the choice of sources already made."""
    notes = notes_in(step.progress.request)
    text = "\n".join([notes.text, *notes.records]).strip()
    if not (text and (flag := flag_in(shape))):
        return shape
    fields = {name: _bounded(field) for name, field in shape["properties"].items()}
    prose = [name for name in THE_ANSWER_ITSELF if _is_free_text(fields.get(name, {}))]
    if not prose:
        is_answered = bool(coverage.answer_in(step.ask, text, [notes.message]))
        return shape | {"properties": fields | {flag: {"const": is_answered}}}
    # The model finds an answer even where nothing was asked.
    reply = "" if pleasantries.is_one(step, notes.message) else notes.answer(step)
    decided = {flag: {"const": bool(reply)}, prose[0]: {"const": reply or DONT_KNOW}}
    drawn_on = quoting.passages_behind(reply, notes.text)
    fields = {name: _only_those_used(field, notes.text, drawn_on) for name, field in fields.items()}
    return shape | {"properties": fields | decided}


def _only_those_used(field: Json, text: str, drawn_on: list[str]) -> Json:
    """Given a list of sources to choose from, the model lists them all."""
    items = field.get("items") or {}
    ids = [items["const"]] if "const" in items else items.get("enum", [])
    if not (ids and all(f"[{id_}]" in text for id_ in ids)):
        return field
    used = [id_ for id_ in ids if any(passage.startswith(f"[{id_}]") for passage in drawn_on)]
    return {"const": used} if len(used) >= field.get("minItems", 0) else field


def only_reply(shape: Json) -> str:
    """When every field is settled, the model would take half of the time just to copy them out."""
    fields = shape.get("properties", {})
    if not (fields and all("const" in field for field in fields.values())):
        return ""
    return json.dumps({name: field["const"] for name, field in fields.items()}, ensure_ascii=False)


def flag_in(shape: Json) -> str:
    """The field, if any, in which a reply of this shape begins by saying whether it can answer."""
    for name, field in list(shape.get("properties", {}).items())[:1]:
        if field.get("type") == "boolean" and SUCH_A_FIELD.fullmatch(name):
            return str(name)
    return ""


def _is_free_text(field: Json) -> bool:
    return field.get("type") == "string" and field.keys() <= {"type", "title"}


def _bounded(field: Json) -> Json:
    """A list of sources gets no more items than there are sources, or it may never end."""
    items = field.get("items") or {}
    choices = len(items.get("enum", [])) + ("const" in items)
    return {"maxItems": choices} | field if choices else field
