"""Stage 2: a model classifies. Describe the categories in words, and parse the answer.

    uv run stages/s02_llm_classify.py
    uv run stages/s02_llm_classify.py "I know my password, but every page is slow"
    uv run stages/s02_llm_classify.py "Please send me my latest bill" --as sarah

Still wrong: it can't act.
"""

from typing import Literal

from groq import Groq
from groq.types.chat.completion_create_params import ResponseFormat
from pydantic import BaseModel

from shared import COMPANY, Category, Outcome, Ticket, run_stage
from shared.llm import MODEL, connection, system, user

# At work this is Groq(). These options let a recording or a local model answer when you've no key.
client = Groq(**connection())

INSTRUCTIONS = f"Sort a message to {COMPANY}'s support desk into one of these categories."
CATEGORIES = [
    Category("Authentication", "signing in: passwords, usernames, two-factor codes, lock-outs"),
    Category("Payment", "only money: invoices, charges, refunds, subscription fees, cards"),
    Category("Performance", "a page or feature is slow, freezes, or never finishes loading"),
    Category("Other", "any message that is not about signing in, money or speed"),
]


def json_schema(shape: type[BaseModel]) -> ResponseFormat:
    """Ask for JSON that fits a Pydantic model. With `strict`, the model can write nothing else."""
    return {
        "type": "json_schema",
        "json_schema": {
            "name": shape.__name__,
            "schema": shape.model_json_schema(),
            "strict": True,
        },
    }


def describe(category: Category) -> str:
    examples = "".join(f' For example: "{example}"' for example in category.examples)
    return f"- {category.name}: {category.description}{examples}"


def classify(ticket: Ticket) -> str:
    categories = ticket.categories or CATEGORIES  # `ladder eval --categories` brings your own.
    names = tuple(category.name for category in categories)

    class Triage(BaseModel, extra="forbid"):
        category: Literal[names]  # type: ignore[valid-type]

    prompt = "\n".join([INSTRUCTIONS, *map(describe, categories)])
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[system(prompt), user(ticket.text)],
        response_format=json_schema(Triage),
        temperature=0,
    )
    triage = Triage.model_validate_json(completion.choices[0].message.content or "")
    return str(triage.category)


def handle(ticket: Ticket) -> Outcome:
    return Outcome(category=classify(ticket))


if __name__ == "__main__":
    run_stage(handle)
