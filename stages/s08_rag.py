"""Stage 8: RAG. Retrieve passages, add them to the prompt, and generate from them alone.

    uv run stages/s08_rag.py
    uv run stages/s08_rag.py "How long does a refund take?" --as sarah
    uv run stages/s08_rag.py "Why can't John access his account?" --as admin
    uv run stages/s08_rag.py "Can I be billed in euros?" --as sarah
    uv run stages/s08_rag.py "I cannot login, my username is dewmal" --as dewmal
"""

import re

from shared import Outcome, Passage, Ticket, run_stage, trace
from shared.llm import MODEL, client, system, user
from stages.s05_static_context import with_notes
from stages.s07_semantic_retrieval import rank, records

DONT_KNOW = "I don't know."
INSTRUCTIONS = f"""\
You work on Fernway's support desk. Reply to the message in one or two short sentences, \
using only the notes. Cite a note by its id in square brackets. \
If the notes don't hold the answer, say only: {DONT_KNOW}
"Notes:
[hours] We open at 9.
[parking] Parking is free for two hours.
Message: Must I pay to leave my car?" -> No, parking is free for two hours. [parking]
"Notes:
[hours] We open at 9.
Message: Is there a cafe?" -> {DONT_KNOW}
"Notes:
Account kim: expired.
[gate] The gate stays shut for expired members. Renew at the desk.
Message: The gate won't open" -> Your account has expired, so renew it at the desk. [gate]
"""
CITATION = re.compile(r" ?(?<!\w)[\[\u3010]([^\[\]\u3011\n]+)[\]\u3011](?!\()")


def evidence(query: str, ticket: Ticket) -> list[Passage]:
    """The best passage and its close rivals. Weaker ones cost tokens and mislead the model."""
    passages = rank(query, ticket)[:3]
    return trace.found(query, [p for p in passages if p.score >= 0.75 * passages[0].score])


def as_notes(passages: list[Passage]) -> list[str]:
    return [f"[{p.source}] {p.heading or p.title}: {p.text}" for p in passages]


def generate(ticket: Ticket, notes: list[str], instructions: str = INSTRUCTIONS) -> str:
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[system(instructions), user(with_notes(ticket, notes))],
        temperature=0,
    )
    return completion.choices[0].message.content or DONT_KNOW


def drop_false_citations(reply: str, passages: list[Passage]) -> str:
    """A model can cite an article that it never saw. Brackets that it copied are left alone."""
    notes = "\n".join(as_notes(passages))

    def check(citation: re.Match[str]) -> str:
        real = [f"[{n}]" for n in map(str.strip, citation[1].split(",")) if f"[{n}]" in notes]
        return " " + " ".join(real) if real else ""

    return CITATION.sub(check, reply).strip()


def answer(ticket: Ticket, passages: list[Passage]) -> Outcome:
    if not passages:
        return Outcome(reply=DONT_KNOW)  # No evidence is no licence to guess.
    notes = records(ticket) + as_notes(passages)  # A
    draft = generate(ticket, notes)  # G
    reply = drop_false_citations(draft, passages)
    only_invented = CITATION.search(draft) and not CITATION.search(reply)
    if only_invented or reply.replace("\u2019", "'").startswith("I don't know"):
        return Outcome(reply=DONT_KNOW)
    return Outcome(reply=reply, sources=passages)


def handle(ticket: Ticket) -> Outcome:
    return answer(ticket, evidence(ticket.text, ticket))  # R


if __name__ == "__main__":
    run_stage(handle)
