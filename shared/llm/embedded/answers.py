"""Answering a question from a text. The less sure the model is, the less it may reword."""

import re

from shared.base.words import longer_words
from shared.llm.embedded import coverage, quoting, reply_prompts
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.prompts import finished
from shared.llm.wire import Json

DONT_KNOW = "I'm sorry, I don't know the answer to that."
UNSURE = "I'm not sure, but this may help: {}"
FIRST_PERSON = re.compile(r"(?i)\b(I|our|ours|mine|we|us|my (plan|account|subscription))\b")
A_PERSON = re.compile(rf"{FIRST_PERSON.pattern}|\b(his|her)\b")  # Staff ask about others.
A_PLAN = re.compile(r"\b([A-Z][a-z]+) (?:plan|tier)\b")
FOR_SOME = re.compile(
    rf"[A-Z]\w+ (?:customers|members|users|accounts|adds|costs|has|includes)\b|the {A_PLAN.pattern}"
    r"|\b(?:part of|on|off) [A-Z][a-z]+\b(?! [A-Z\d])"
)
HOW_TO = re.compile(r"(?i)\b(how|where) (do|can|to) ")
LABEL = re.compile(r"\n\n(?:Question|Query|Message): ")
# A reply's first field, when it says whether the given text holds the answer.
SUCH_A_FIELD = re.compile(
    r"(?i)(?!.*(?:no[nt]?_|un|cannot|missing))(?:\w*(?:answer|cover)\w*"
    r"|(?:found_)?in_(?:text|context|doc|article|note|source|passage)\w*)"
)
THE_ANSWER_ITSELF = ("answer", "reply", "response")


def answer(step: Drafting, asked: str, message: str, text: str, about_them: list[str]) -> str:
    """It is empty if the text has no answer. `asked` is the question in the `message`."""
    is_about_them = longer_words(" ".join(about_them)) & longer_words(asked)
    facts = about_them if is_about_them and A_PERSON.search(asked) else []
    if facts and "?" not in asked:
        asked += " Why is that?"  # Or the model makes up a question that no record answers.
    chance, quote = coverage.judge(step.ask, "\n".join([*facts, text]), asked)
    if chance < coverage.POSSIBLE:
        return ""
    begun = ""
    if plan := _plan_that_decides(f"{asked} {message}", quote, " ".join(about_them)):
        # Until it has itself said whom a thing is for, the model tells them yes.
        quote, facts = f"{quote} You are on the {plan}.", [f"They are on the {plan}."]
        begun = f"{quote[:-1]}, so"
    if chance < coverage.SURE and not facts:
        return UNSURE.format(quote)
    reply = begun + finished(step.words(reply_prompts.prompt(step, message, [text], facts, begun)))
    echoes = quoting.echoes(reply, message, " ".join([text, *facts]))
    if facts:
        return quote if echoes else reply
    if echoes or quoting.blends(reply, message, text):
        return quoting.sentences_behind(f"{quote}\n{reply}", text)
    return reply


def _plan_that_decides(question: str, quote: str, about_them: str) -> str:
    """The asker's plan, if the answer turns on it."""
    plan = A_PLAN.search(about_them)
    if not (plan and FIRST_PERSON.search(question)) or HOW_TO.search(question):
        return ""
    return plan[0] if FOR_SOME.search(quote) and quote not in about_them else ""


def settled(step: Drafting, shape: Json) -> Json:
    """A JSON reply that first says whether the given text has the answer is held to that text."""
    text, question = _text_and_question(step.progress.request)
    if not (text and (flag := flag_in(shape))):
        return shape
    fields = {name: _bounded(field) for name, field in shape["properties"].items()}
    prose = [name for name in THE_ANSWER_ITSELF if _is_free_text(fields.get(name, {}))]
    if not prose:
        is_answered = coverage.judge(step.ask, text, question).chance >= coverage.LIKELY
        return shape | {"properties": fields | {flag: {"const": is_answered}}}
    notes, _, last = text.rpartition("\n")
    is_their_record = notes.startswith("[") and A_PLAN.search(last) and not last.startswith("[")
    text, about_them = (notes, [last]) if is_their_record else (text, [])
    reply = answer(step, question, question, text, about_them)
    decided = {flag: {"const": bool(reply)}, prose[0]: {"const": reply or DONT_KNOW}}
    drawn_on = _passages_behind(reply, text)
    fields = {name: _only_those_used(field, drawn_on) for name, field in fields.items()}
    return shape | {"properties": fields | decided}


def _passages_behind(reply: str, text: str) -> list[str]:
    sentences = quoting.SENTENCE_END.split(quoting.sentences_behind(reply, text))
    passages = re.split(r"(?m)^(?=\[\S+\] )", text)
    return [passage for passage in passages if any(each and each in passage for each in sentences)]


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
        return re.sub(r"\A\w+:\n", "", parts[0].strip()), parts[1]  # Less its heading.
    text, _, question = message.rpartition("\n\n")
    return text, question


def _bounded(field: Json) -> Json:
    """A list of sources gets no more items than there are sources, or it may never end."""
    items = field.get("items") or {}
    choices = len(items.get("enum", [])) + ("const" in items)
    return {"maxItems": choices} | field if choices else field
