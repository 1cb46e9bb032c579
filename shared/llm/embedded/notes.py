"""A message that comes with its own notes, as in RAG, and no tools."""

import re

from shared.llm.embedded import coverage, quoting, reply_prompts
from shared.llm.embedded.answers import A_PLAN, DONT_KNOW, answer
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.prompts import finished
from shared.llm.wire import Json, schema_of_the_reply, text_of

HEADING = re.compile("(Notes|Context|Documents|Passages|Sources):")
LABEL = re.compile(r"\n\n(?:Question|Query|Message): ")
# A reply's first field, when it says whether the given text holds the answer.
SUCH_A_FIELD = re.compile(
    r"(?i)(?!.*(?:no[nt]?_|un|cannot|missing))(?:\w*(?:answer|cover)\w*"
    r"|(?:found_)?in_(?:text|context|doc|article|note|source|passage)\w*)"
)
THE_ANSWER_ITSELF = ("answer", "reply", "response")
RESULT = re.compile(r"(?m)^The \w+: (.+)")  # A note that reports what was done.
ASKS = re.compile(
    r"(?i)\?|\b(how|what|whats|when(?! (I|we)\b)|where|which|why|whether|tell me|do you)\b"
)
SHORT_INSTRUCTIONS = 1000  # Characters. Longer ones hold facts of their own.
NO_NOTES = "Nothing was found, so we don't know."


def confine_the_reply(body: Json) -> bool:
    """Whether a reply in plain words must come from the notes, or else be "I don't know"."""
    messages = body["messages"]
    if [message["role"] for message in messages] != ["system", "user"]:
        return False
    instructions, message = map(text_of, messages)
    is_plain = not body.get("tools") and not schema_of_the_reply(body)
    is_confined = "I don't know" in instructions and len(instructions) < SHORT_INSTRUCTIONS
    has_notes = HEADING.match(message) and len(LABEL.findall(message)) == 1
    return is_plain and is_confined and bool(has_notes)


def reply(step: Drafting) -> str:
    """With no worked examples before it, the model pads such a reply with inventions."""
    text, message = _text_and_question(step.progress.request)
    deeds = [] if ASKS.search(message) else RESULT.findall(text)
    # Shown articles beside a deed, it recites advice on what has just been done.
    results = deeds or ([text] if text else [NO_NOTES] if "?" in message else [])
    draft = finished(step.words(reply_prompts.prompt(step, message, results, [], "")))
    if not (results and quoting.echoes(draft, message, " ".join(deeds) or text)):
        return draft
    # It has confirmed or denied something of theirs that no note mentions.
    done = [deed.removeprefix("Refused. ") for deed in RESULT.findall(text)]
    quoted = "" if deeds else quoting.sentences_behind(draft, RESULT.sub("", text))
    return " ".join([*done, quoted]).strip() or DONT_KNOW


def settled(step: Drafting, shape: Json) -> Json:
    """A JSON reply that first says whether the given text has the answer is held to that text."""
    text, question = _text_and_question(step.progress.request)
    if not (text and (flag := flag_in(shape))):
        return shape
    fields = {name: _bounded(field) for name, field in shape["properties"].items()}
    prose = [name for name in THE_ANSWER_ITSELF if _is_free_text(fields.get(name, {}))]
    if not prose:
        is_answered = bool(coverage.answer_in(step.ask, text, [question]))
        return shape | {"properties": fields | {flag: {"const": is_answered}}}
    notes, _, last = text.rpartition("\n")
    is_their_record = notes.startswith("[") and A_PLAN.search(last) and not last.startswith("[")
    text, about_them = (notes, [last]) if is_their_record else (text, [])
    reply = answer(step, [question], question, text, about_them)
    decided = {flag: {"const": bool(reply)}, prose[0]: {"const": reply or DONT_KNOW}}
    drawn_on = quoting.passages(quoting.passages_behind(reply, text))
    fields = {name: _only_those_used(field, drawn_on) for name, field in fields.items()}
    return shape | {"properties": fields | decided}


def _only_those_used(field: Json, drawn_on: list[str]) -> Json:
    """Given a list of sources to choose from, the model lists them all."""
    ids = (field.get("items") or {}).get("enum", [])
    used = [id_ for id_ in ids if any(passage.startswith(f"[{id_}]") for passage in drawn_on)]
    if not 0 < len(used) < len(ids):
        return field
    return field | {"items": field["items"] | {"enum": used}, "maxItems": len(used)}


def flag_in(shape: Json) -> str:
    """The field, if any, in which a reply of this shape begins by saying whether it can answer."""
    for name, field in list(shape.get("properties", {}).items())[:1]:
        if field.get("type") == "boolean" and SUCH_A_FIELD.fullmatch(name):
            return str(name)
    return ""


def _is_free_text(field: Json) -> bool:
    return field.get("type") == "string" and field.keys() <= {"type", "title"}


def _text_and_question(message: str) -> tuple[str, str]:
    """The question has a label, or else it is the last paragraph."""
    if len(parts := LABEL.split(message, maxsplit=1)) == 2:
        return re.sub(r"\A\w+:(\n|$)", "", parts[0].strip()), parts[1]  # Less its heading.
    text, _, question = message.rpartition("\n\n")
    return text, question


def _bounded(field: Json) -> Json:
    """A list of sources gets no more items than there are sources, or it may never end."""
    items = field.get("items") or {}
    choices = len(items.get("enum", [])) + ("const" in items)
    return {"maxItems": choices} | field if choices else field
