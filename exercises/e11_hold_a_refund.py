"""Exercise 11: hold a refund for approval.

A refund sets an invoice's status to "refunded". Refuse it unless the invoice is this user's, and
paid. Make one of up to LIMIT_DOLLARS at once. A larger one must wait for an administrator, and be
made only when they approve. `reset_password` in shared/tools.py waits in the same way.

    pytest exercises -k e11
"""

from shared import Ticket
from shared.rules import Result, desk_tool

LIMIT_DOLLARS = 100


@desk_tool
def refund(ticket: Ticket, username: str, number: str) -> Result:
    """Refund one of a user's invoices, by its number."""
    ticket.desk.rows("UPDATE invoices SET status = 'refunded' WHERE number = ?", number)
    return Result("done", f"Invoice {number} was refunded.", "Anything goes.")
