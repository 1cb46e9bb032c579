"""Stage 7: retrieval. Filter by who asks, rank by meaning and keywords, and drop the noise.

    uv run stages/s07_semantic_retrieval.py
    uv run stages/s07_semantic_retrieval.py "Why can't John access his account?" --as admin
    uv run stages/s07_semantic_retrieval.py "I keep getting E1042"
    uv run stages/s07_semantic_retrieval.py "What is the capital of Peru?"
    uv run stages/s07_semantic_retrieval.py "Can I pay with PayPal?"
    uv run stages/s07_semantic_retrieval.py "is ther a discuont for charrities" --as maria

Still wrong: passages are not an answer.
"""

from shared import COMPANY, Outcome, Passage, Ticket, run_stage, trace
from shared.base.words import without_name
from shared.kb.index import best_first
from stages.s06_vector_db import open_index

CANDIDATES = 20
KEYWORD_WEIGHT = 0.3
BUDGET = 2600  # About how many characters one search returns.


def rank(query: str, ticket: Ticket) -> list[Passage]:
    """Every relevant passage that this user may read, best first."""
    query = without_name(COMPANY, query)  # Or it finds whichever articles happen to name us.
    index = open_index(ticket.kb)
    with index.current():
        by_meaning = index.nearest(query, ticket.user.access, CANDIDATES)
        by_keyword = index.matching(query, ticket.user.access, CANDIDATES)

    # Vectors find paraphrases but blur E3307 with E2210. Keywords are the other way round.
    floor = index.store.floor
    meaning = {p.id: p.score for p in by_meaning}
    unseen = min([floor, *meaning.values()])  # It was further off than any that we were shown.
    bonus = {p.id: p.score * KEYWORD_WEIGHT * (1 - floor) for p in by_keyword}
    candidates = {p.id: p for p in by_meaning + by_keyword}.values()
    scored = [p._replace(score=meaning.get(p.id, unseen) + bonus.get(p.id, 0)) for p in candidates]

    # Something is always nearest. Under the floor, it is better to return nothing.
    return best_first(p for p in scored if p.score >= floor)


def widen(hits: list[Passage], ticket: Ticket) -> list[Passage]:
    """A small passage matches best, but the steps or the table round it hold the answer."""
    return open_index(ticket.kb).sections(hits, BUDGET)


def retrieve(query: str, ticket: Ticket, articles: int = 3) -> list[Passage]:
    """The best section from each of the best few articles."""
    best: dict[str, Passage] = {}
    for passage in rank(query, ticket):
        best.setdefault(passage.source, passage)
    return trace.found(query, widen(list(best.values())[:articles], ticket))


def records(ticket: Ticket) -> list[str]:
    """Accounts are read from the desk, not the index: never stale, and never sent to a store."""
    return ticket.desk.records_about(ticket.text, ticket.user)


def handle(ticket: Ticket) -> Outcome:
    passages = retrieve(ticket.text, ticket)
    return Outcome(
        sources=passages, reply="\n".join([*records(ticket), *(p.text for p in passages)])
    )


if __name__ == "__main__":
    run_stage(handle)
