"""A message that comes with its own notes, as in RAG, and no tools."""

import re
from itertools import takewhile
from typing import NamedTuple

from shared.base.words import asked_about, stems
from shared.llm.embedded import coverage, pleasantries, quoting, reply_prompts, reports, subjects
from shared.llm.embedded.accounts import A_RECORD
from shared.llm.embedded.answers import DONT_KNOW, answer, their_standing, with_their_lock
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.emails import ASKS, their_question
from shared.llm.embedded.prompts import finished
from shared.llm.wire import Json, schema_of_the_reply, text_of

HEADING = re.compile("(Notes|Context|Documents|Passages|Sources):")
LABEL = re.compile(r"\n\n(?:Question|Query|Message): ")
DEED = re.compile(r"The \w+: (.+)")  # A note that reports what was done.
LABELLED = re.compile(r"\w+ [^:]+: ")
SECTION = re.compile(r"\n\n|\n(?=#)")
TITLED = re.compile(r"(?s)(?:#+ ([^\n]*)\n?)?(.*)")
POLITE_ORDER = re.compile(
    r"(?i)\b(?:(?:can|could|would) you|^(?:can|could|may) I (?:get|have)(?!.* and ))"
    r"\b([^.?]{0,200})\??"
)
SHORT_INSTRUCTIONS = 1000  # Characters. Longer ones hold facts of their own.
SECTIONS_READ = 3


class Notes(NamedTuple):
    text: str
    records: list[str]
    deeds: list[str]
    message: str

    def answer(self, step: Drafting) -> str:
        asked = their_question(self.message)
        return answer(step, [asked], asked, self.text, self.records)


def notes_in(request: str) -> Notes:
    """The message has a label, or else it is the last paragraph."""
    if len(parts := LABEL.split(request, maxsplit=1)) == 2:
        text, message = re.sub(r"\A\w+:(\n|$)", "", parts[0].strip()), parts[1]  # Less its heading.
    else:
        text, _, message = request.rpartition("\n\n")
    # Records and deeds come last. Any earlier line that looks like one is part of an article.
    lines, deeds = text.strip().splitlines(), list[str]()
    while lines and (deed := DEED.fullmatch(lines[-1])):
        deeds.insert(0, deed[1])
        lines.pop()
    labelled = takewhile(lambda n: LABELLED.match(lines[n]), reversed(range(len(lines))))
    start = min((n for n in labelled if A_RECORD.match(lines[n])), default=len(lines))
    records = "\n".join(lines[start:])
    return Notes("\n".join(lines[:start]).strip(), [records] if records else [], deeds, message)


def confine_the_reply(body: Json) -> bool:
    """Whether a reply in plain words must come from the notes, or else be "I don't know"."""
    messages = body["messages"]
    if [message["role"] for message in messages] != ["system", "user"]:
        return False
    instructions, message = map(text_of, messages)
    is_plain = not body.get("tools") and not schema_of_the_reply(body)
    has_notes = HEADING.match(message) and len(LABEL.findall(message)) == 1
    return is_plain and "I don't know" in instructions and bool(has_notes)


def hold_facts(instructions: str) -> bool:
    return len(instructions) >= SHORT_INSTRUCTIONS


def reply(step: Drafting) -> str:
    instructions, request = text_of(step.body["messages"][0]), step.progress.request
    before, _, last = request.rpartition("\n\n")
    is_a_reminder = LABEL.search(before) and last.lower() in instructions.lower()
    notes = notes_in(before if is_a_reminder else request)
    if notes.deeds:
        return _report(step, notes)
    if pleasantries.is_one(step, notes.message):
        return pleasantries.REPLY
    if hold_facts(instructions):
        standing = their_standing(notes.message, notes.records)
        return standing or _own_draft(step, notes, instructions) or DONT_KNOW
    return notes.answer(step) or _question_back(step, notes.message) or DONT_KNOW


def _question_back(step: Drafting, message: str) -> str:
    may_be_vague = len(message) <= subjects.LONGEST and not ASKS.search(message)
    is_vague = may_be_vague and subjects.is_unsaid(step, message)
    return subjects.QUESTION_BACK if is_vague else ""


def _report(step: Drafting, notes: Notes) -> str:
    """What was done, and then any answer. Shown both at once, the model garbles them."""
    done = " ".join(deed.removeprefix("Refused. ") for deed in notes.deeds)
    asks = ASKS.search(POLITE_ORDER.sub(r"\1", notes.message))  # Its mark asks nothing.
    if asks and (found := notes.answer(step)):
        return f"{done} {found}"
    draft = finished(step.words(reply_prompts.prompt(step, notes.message, notes.deeds, [], "")))
    return draft if reports.is_faithful(draft, done, notes.message) else done


def _own_draft(step: Drafting, notes: Notes, instructions: str) -> str:
    """The model finds its own way in a long text. It is then held to the part that it drew on."""
    draft, asked = finished(step.words(step.prompt())), their_question(notes.message)
    if "don't know" in draft:
        return ""
    records = "\n".join(notes.records).splitlines()
    sections = [*SECTION.split(instructions), *SECTION.split(notes.text), *records]
    # Of two that tie, the later is likely to be the newer.
    nearest = sorted(sections, key=lambda section: _likeness(section, asked, draft))[::-1]
    text = "\n".join(_as_a_passage(section) for section in nearest[:SECTIONS_READ])
    quote = coverage.answer_in(step.ask, text, [asked])
    if not quote or quoting.held_to(text, draft, notes.message, quote) == draft:
        return quote and draft
    quoted = " ".join(quoting.passages_behind(quote, text))
    if not ASKS.search(asked) and not stems(quoted) & (stems(draft) - stems(asked)):
        return ""  # It finds an answer to any statement, even in a section that its draft ignored.
    # Among records of one kind, it copies any. The draft shows which it meant.
    if quote in records:
        quote = next(section for section in nearest if section in records)
    return with_their_lock(quoting.in_context(quote, text), records)


def _likeness(section: str, asked: str, draft: str) -> int:
    """A word of the question counts for more than one that only the draft has."""
    words = stems(section)
    return 2 * len(words & asked_about(asked)) + len(words & stems(draft))


def _as_a_passage(section: str) -> str:
    title, text = TITLED.findall(section)[0]
    return f"[note] {title.replace(':', ',') or 'Note'}: {text}"
