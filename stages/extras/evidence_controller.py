"""Side trip: the evidence controller. Code picks the route: answer, look again or hand off.

    uv run stages/extras/evidence_controller.py
    uv run stages/extras/evidence_controller.py "How big can an upload be in Forms?" --as maria
    uv run stages/extras/evidence_controller.py "Can I restore a deleted form?" --as admin

Code decides which passages count and what happens next. The model only answers from them, or
says that it can't.
"""

import re

from pydantic import BaseModel

from shared import Outcome, Passage, Ticket, run_stage, trace
from shared.llm import MODEL, system, user
from shared.tools import MAX_ISSUE_CHARACTERS, create_support_ticket
from stages.s02_llm_classify import client, json_schema
from stages.s06_vector_db import open_index
from stages.s07_semantic_retrieval import rank, widen
from stages.s08_rag import DONT_KNOW, answer

LOOKUPS = 2
REWORD = """\
A search of a help centre for this message found nothing useful. Reword it as one short question, \
with other words for the same things."""


class Search(BaseModel, extra="forbid"):
    question: str


def products_named(ticket: Ticket) -> set[str]:
    known = open_index(ticket.kb).products()
    patterns = {name: rf"\b{re.escape(name.removesuffix('s'))}s?\b" for name in known}
    return {name for name in known if re.search(patterns[name], ticket.text, re.IGNORECASE)}


def counts(passage: Passage, products: set[str]) -> bool:
    """A draft is not evidence. Nor is a fact about another product, however alike it reads."""
    other_product = products and passage.product and passage.product not in products
    return passage.status == "approved" and not other_product


def route(answered: bool, lookups_left: int) -> str:
    """The whole controller. Running out of look-ups is not permission to guess."""
    if answered:
        return "answer"
    return "look again" if lookups_left else "hand off"


def reword(ticket: Ticket) -> str:
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[system(REWORD), user(ticket.text)],
        response_format=json_schema(Search),
        temperature=0,
    )
    search = Search.model_validate_json(completion.choices[0].message.content or "")
    return search.question.strip() or ticket.text


def handle(ticket: Ticket) -> Outcome:
    query, products = ticket.text, products_named(ticket)
    for lookups_left in reversed(range(LOOKUPS)):
        found = trace.found(query, rank(query, ticket)[:3])
        usable = [passage for passage in found if counts(passage, products)]
        outcome = answer(ticket, widen(usable, ticket))  # With nothing usable, no model is asked.
        step = route(not outcome.reply.startswith(DONT_KNOW), lookups_left)
        trace.emit("route", f"{step}: {len(usable)} of {len(found)} passages count")
        if step == "answer":
            return outcome
        if step == "look again":
            query = reword(ticket)

    result = create_support_ticket(ticket, ticket.user.username, ticket.text[:MAX_ISSUE_CHARACTERS])
    return Outcome(f"{DONT_KNOW} {result}")  # The desk itself says whether a ticket was opened.


if __name__ == "__main__":
    run_stage(handle)
