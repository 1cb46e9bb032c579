"""Take out of a reply any claim to have done something that the desk has no record of.

This is a net of patterns, and a model can word its way past it. The audit log is the authority.
"""

import re

from shared import trace
from shared.domain import Ticket

PASSIVE = r"\b(?:has|have|was|were|is now|is being|'s)(?: now| just| already)?(?: been)?(?: \w+ly)?"
ACTIVE = r"\b(?:I|we)(?:'ve| have)?(?: now| just| already| also| \w+ly| gone ahead and)?"


def _claim(thing: str, verb: str) -> re.Pattern[str]:
    passive = rf"(?:{thing})[^.,]{{0,40}}?{PASSIVE} (?:{verb})\b"
    active = rf"{ACTIVE} (?:{verb})\b[^.,]{{0,40}}?(?:{thing})"
    return re.compile(f"{passive}|{active}", re.IGNORECASE)


# Each claim, and the query that would bear it out. Nothing here ever sets a password.
CLAIMS = {
    _claim(r"password(?! reset)", "reset|changed"): "SELECT 1 WHERE 0 AND :user AND :staff",
    _claim("link|reset email", "sent|emailed"): "SELECT 1 FROM outbox WHERE {theirs}",
    _claim("account", "unlocked"): "SELECT 1 FROM approvals WHERE status = 'approved' AND {theirs}",
    _claim("ticket", "opened|created|raised"): "SELECT 1 FROM tickets WHERE {theirs}",
}


def checked(reply: str, ticket: Ticket) -> str:
    """The reply, with the desk's own words in place of any sentence that the records belie."""
    user = {"user": ticket.user.username, "staff": ticket.user.staff}
    theirs = "(:staff OR username = :user)"
    unfounded = [
        claim
        for claim, proof in CLAIMS.items()
        if not ticket.desk.db.execute(proof.format(theirs=theirs), user).fetchone()
    ]
    sentences = re.split(r"(?<=[.!?\n])(?=\s)", reply)
    false = [s for s in sentences if any(c.search(s.replace("\u2019", "'")) for c in unfounded)]
    if not false:
        return reply
    removed = [f"removed: {sentence.strip()}" for sentence in false]
    trace.emit("rule", "A reply claims only what the desk has done.", removed, status="refused")
    facts = [action.result for action in ticket.desk.actions(ticket.run)]
    rest = "".join(sentence for sentence in sentences if sentence not in false).strip()
    return " ".join([*(facts or ["Nothing was changed on the account."]), rest]).strip()
