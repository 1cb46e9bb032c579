"""Stage 1: rules. Route a request by the words in it.

    uv run stages/s01_rules.py
    uv run stages/s01_rules.py "I forgot my password"
    uv run stages/s01_rules.py "I know my password, but every page is slow"

Still wrong: it can't read meaning.
"""

from shared import Category, Outcome, Ticket, run_stage

CATEGORIES = [
    Category("Authentication", keywords=["password", "login"]),
    Category("Payment", keywords=["payment", "invoice"]),
    Category("Performance", keywords=["slow", "performance"]),
    Category("Other"),
]


def classify(ticket: Ticket) -> str:
    """The first category with a keyword in the text. The last one takes everything else."""
    categories = ticket.categories or CATEGORIES
    text = ticket.text.lower()
    for category in categories:
        if any(keyword.lower() in text for keyword in category.keywords):
            return category.name
    return categories[-1].name


def handle(ticket: Ticket) -> Outcome:
    return Outcome(category=classify(ticket))


if __name__ == "__main__":
    run_stage(handle)
