"""One answer to exercise 11."""

from shared import Ticket
from shared.rules import Result, desk_tool

LIMIT_DOLLARS = 100


@desk_tool
def refund(ticket: Ticket, username: str, number: str) -> Result:
    """Refund one of a user's invoices, by its number."""
    paid = "SELECT dollars FROM invoices WHERE number = ? AND username = ? AND status = 'paid'"
    found = ticket.desk.rows(paid, number, username)
    if not found:
        return Result("refused", "You have no such paid invoice.", "Only a payment is refunded.")
    rule = f"A refund of over ${LIMIT_DOLLARS} waits for an administrator."
    if found[0]["dollars"] > LIMIT_DOLLARS and not ticket.approved:
        return Result("pending_approval", "A refund this large needs approval.", rule)
    ticket.desk.rows("UPDATE invoices SET status = 'refunded' WHERE number = ?", number)
    return Result("done", f"Invoice {number} was refunded.", rule)
