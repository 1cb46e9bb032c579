"""Exercise 9: add a refund tool, from end to end.

Write the tool and its schema; the check plugs them into stages 4 and 10. A refund sets an
invoice's status to "refunded". The invoice must be this user's, paid, and at most $100.
shared/tools.py has examples, and stage 3 has schemas.

    pytest exercises -k e09
"""

from shared import Ticket
from shared.rules import Result, desk_tool

LIMIT_DOLLARS = 100


@desk_tool
def refund(ticket: Ticket, username: str, number: str) -> Result:
    """Refund one of a user's invoices, by its number."""
    ticket.desk.rows("UPDATE invoices SET status = 'refunded' WHERE number = ?", number)
    return Result("done", f"Invoice {number} was refunded.", "Anything goes.")


SCHEMA = {"type": "function", "function": {"name": "refund"}}
