"""`ladder tickets`: what the agent handed over, for the staff who take it from there."""

from shared.base.errors import LadderError
from shared.harness.terminal import Terminal, print_json
from shared.helpdesk.records import Desk

SHOWN = ("id", "username", "opened", "issue", "transcript")


def show_tickets(terminal: Terminal, username: str) -> None:
    desk = Desk.on_disk()
    if not desk.user(username).staff:
        raise LadderError(f"Only staff read tickets, and {username} is a customer. Try --as admin.")
    tickets = [{name: row[name] for name in SHOWN} for row in desk.tickets()]
    if not (tickets or terminal.as_json):
        terminal.out.print("There are no tickets. Those that `ladder chat` opens are kept here.")
    for ticket in tickets:
        if terminal.as_json:
            print_json(ticket)
            continue
        terminal.row("ticket", f"{ticket['id']} for {ticket['username']}, {ticket['opened']}")
        terminal.row("issue", ticket["issue"])
        if ticket["transcript"]:
            terminal.row("said", ticket["transcript"])
        terminal.out.line()
