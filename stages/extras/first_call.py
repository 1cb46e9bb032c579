"""Side trip: a first call. Send a model some messages, and read what it writes back.

    uv run stages/extras/first_call.py
    uv run stages/extras/first_call.py "What is a help desk for?"
    uv run stages/extras/first_call.py "How much does your Premium plan cost?"

Nothing checks this reply, so don't believe it. The ten stages add what is missing.
"""

from groq import Groq

from shared import Outcome, Ticket, run_stage
from shared.llm import MODEL, connection


def ask(question: str) -> str:
    client = Groq(**connection())
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[
            {"role": "system", "content": "Answer in one sentence."},
            {"role": "user", "content": question},
        ],
    )
    return completion.choices[0].message.content or ""


def handle(ticket: Ticket) -> Outcome:
    return Outcome(ask(ticket.text))


if __name__ == "__main__":
    run_stage(handle)
