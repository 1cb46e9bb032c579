"""Stage 5: static context. Put all that this user may see into the prompt.

    uv run stages/s05_static_context.py
    uv run stages/s05_static_context.py "What plan is John using?" --as admin
    uv run stages/s05_static_context.py "How long does a refund take?" --as sarah

Still wrong: the prompt grows with the help centre, as `ladder tokens` shows.
"""

from shared import COMPANY, Outcome, Ticket, run_stage, trace
from shared.domain import BUNDLED
from shared.kb.scan import bundled_articles
from shared.llm import MODEL, system, user
from stages.s02_llm_classify import client
from stages.s04_tool_execution import checked

INSTRUCTIONS = f"""\
You work on {COMPANY}'s support desk. You can't act for the customer. Use only the articles above \
and the notes on their account, and if those don't cover the subject, say "I don't know". Be \
brief: reply in one or two sentences."""
REMINDER = "Reply in one or two sentences."  # In a long prompt, what comes last counts most.


def with_notes(ticket: Ticket, notes: list[str]) -> str:
    return "\n".join(["Notes:", *notes, "", f"Message: {ticket.text}"])


def everything(ticket: Ticket) -> list[str]:
    """Filter before the prompt. A model can't leak what it was never given."""
    if ticket.kb == BUNDLED:
        return [f"# {a.title}\n{a.text}" for a in bundled_articles(ticket.user.access)]
    from stages.s06_vector_db import open_index  # With --kb, try to fit your own help centre in.

    return [passage.content for passage in open_index(ticket.kb).passages(ticket.user.access)]


def handle(ticket: Ticket) -> Outcome:
    articles = everything(ticket)
    trace.emit("articles", f"all {len(articles)} that this user may read", count=len(articles))
    records = ticket.desk.all_records(ticket.user)
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[
            # What never changes goes first, because providers cache the start of a prompt.
            system("\n\n".join([*articles, INSTRUCTIONS])),
            user(f"{with_notes(ticket, records)}\n\n{REMINDER}"),
        ],
        temperature=0,
    )
    return Outcome(checked(completion.choices[0].message.content or "", ticket, articles + records))


if __name__ == "__main__":
    run_stage(handle)
