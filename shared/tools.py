"""The desk's tools, written once. What a model reads about them is in stages 3 and 10."""

import secrets
from datetime import timedelta

from shared.domain import BUNDLED
from shared.helpdesk.records import Desk, describe_invoice
from shared.helpdesk.ticket import Ticket
from shared.rules import Result, Tool, desk_tool

LINK_MINUTES = 30
RESETS_PER_HOUR = 3
MAX_ISSUE_CHARACTERS = 2000


@desk_tool
def reset_password(ticket: Ticket, username: str) -> Result:
    """Email a password reset link to a user who can't sign in or is locked out."""
    desk, locked = ticket.desk, ticket.desk.is_locked(username)
    if locked and not ticket.approved:
        text = "The account is locked, so an administrator must approve the reset first."
        return Result(
            "pending_approval", text, "A locked account's reset waits for an administrator."
        )
    if len(desk.mail(username, since=desk.now() - timedelta(hours=1))) >= RESETS_PER_HOUR:
        rule = f"An account gets {RESETS_PER_HOUR} resets an hour."
        return Result("refused", "Too many reset links were asked for. Try in an hour.", rule)
    if locked:
        desk.unlock(username)
        text = f"{username} is unlocked. {send_link(desk, username)}"
        return Result("done", text, "An approved reset unlocks the account.")
    whom = "you" if username == ticket.user.username else username
    return Result(
        "done", send_link(desk, username, whom), "An active account gets its link at once."
    )


@desk_tool
def get_invoice(ticket: Ticket, username: str) -> Result:
    """Fetch a user's latest invoice, with its amount and whether it is paid."""
    invoices = ticket.desk.invoices(username)
    text = describe_invoice(invoices[0]) if invoices else "That account has no invoices yet."
    return Result("done", text, "An invoice goes to its owner or to staff.")


@desk_tool
def create_support_ticket(ticket: Ticket, username: str, issue: str) -> Result:
    """Open a ticket when something is slow or broken, or for a complaint."""
    if not 0 < len(issue.strip()) <= MAX_ISSUE_CHARACTERS:
        text = f"Describe the issue in 1 to {MAX_ISSUE_CHARACTERS} characters."
        return Result("refused", text, "A ticket says what is wrong.")
    desk, rule = ticket.desk, "One request opens one ticket."
    for opened in desk.tickets(username, ticket.run):
        desk.add_to_ticket(opened["id"], issue)
        return Result("done", f"This was added to ticket {opened['id']}.", rule)
    number = desk.open_ticket(username, issue, ticket.run, ticket.transcript)
    return Result("done", f"Ticket {number} was opened for the support team.", rule)


TOOLS: dict[str, Tool] = {
    tool.__name__: tool for tool in (reset_password, get_invoice, create_support_ticket)
}


def send_link(desk: Desk, username: str, whom: str = "") -> str:
    """Put a link in the outbox. Its token is never returned, so no model or screen can see it."""
    link = f"https://{BUNDLED}.example/reset/{secrets.token_urlsafe()}"
    desk.mail_link(username, link, expires=desk.now() + timedelta(minutes=LINK_MINUTES))
    return f"A reset link was emailed to {whom or username}. It expires in {LINK_MINUTES} minutes."
