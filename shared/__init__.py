"""The support domain, and what the lessons need but don't teach."""

from shared.command import run_stage
from shared.domain import Call, Category, Outcome, Passage, Ticket, User

__all__ = ["Call", "Category", "Outcome", "Passage", "Ticket", "User", "run_stage"]
