"""The help desk's records, and all of its SQL. It is a sandbox: mail stops in the outbox."""

import csv
import json
import re
import sqlite3
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from shared.base import settings, trace
from shared.base.database import Database
from shared.base.errors import LadderError
from shared.domain import Action, User
from shared.helpdesk import schema

SANDBOX_TIME = datetime(2027, 1, 4, 9, 0, tzinfo=UTC)
UNLOCK_NEWS = {
    "pending": "The unlock request is waiting for an administrator.",
    "approved": "An administrator approved the unlock, and the reset link was sent.",
    "denied": "An administrator denied the unlock request.",
}


class Request(NamedTuple):
    """A call that was held for an administrator."""

    id: int
    tool: str
    arguments: dict[str, Any]
    username: str  # Whose account it is about.
    requested_by: str
    requested: str
    text: str  # What was asked, and of which knowledge base, for the ticket that will run it.
    kb: str
    status: str  # pending, approved, denied, or refused by the rules after it was approved
    result: str | None


class Desk(Database):
    def __init__(self, path: Path | None = None) -> None:
        """With no path: a fresh copy of the company, whose clock stands still."""
        self.lasting = path is not None
        super().__init__(path, schema.FORMAT, self._create, schema.UPGRADES)

    @classmethod
    def on_disk(cls) -> Desk:
        """The desk that chats and approvals share."""
        return cls(settings.home() / "desk.sqlite")

    def _create(self) -> None:
        self.script(schema.TABLES)
        for table in ("users", "invoices"):
            with (settings.DATA / f"{table}.csv").open(encoding="utf-8-sig", newline="") as file:
                for row in csv.DictReader(file):
                    self.insert(table, **row)

    def now(self) -> datetime:
        return datetime.now(UTC) if self.lasting else SANDBOX_TIME

    # Accounts and invoices.

    def usernames(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT username FROM users ORDER BY rowid")]

    def account(self, username: str) -> sqlite3.Row | None:
        rows = self.rows("SELECT * FROM users WHERE username = ?", username.strip().lower())
        return rows[0] if rows else None

    def user(self, username: str) -> User:
        if account := self.account(username):
            return User(account["username"], staff=account["role"] == "staff")
        raise LadderError(f"There is no user '{username}'. Try --as john, sarah, dewmal or admin.")

    def add_customer(self, username: str) -> None:
        name = username.strip().lower()
        self.rows(
            "INSERT INTO users VALUES (?, ?, 'new@customer.example', 'customer', 'Trial', 1, 0, 0)",
            *(name, name),
        )

    def is_locked(self, username: str) -> bool:
        return bool(self.rows("SELECT 1 FROM users WHERE username = ? AND locked", username))

    def unlock(self, username: str) -> None:
        self.rows("UPDATE users SET locked = 0, failed_sign_ins = 0 WHERE username = ?", username)

    def invoices(self, username: str) -> list[sqlite3.Row]:
        """Newest first."""
        return self.rows("SELECT * FROM invoices WHERE username = ? ORDER BY issued DESC", username)

    # What a prompt may be told.

    def all_records(self, user: User) -> list[str]:
        """Every account and invoice that this user may see."""
        mine = "WHERE ? OR username = ?", user.staff, user.username
        accounts = self.rows(f"SELECT * FROM users {mine[0]}", *mine[1:])
        invoices = self.rows(f"SELECT * FROM invoices {mine[0]}", *mine[1:])
        return _shown([*map(self._describe, accounts), *map(describe_invoice, invoices)])

    def records_about(self, text: str, user: User) -> list[str]:
        return _shown(self.standing(text, user))

    def standing(self, text: str, user: User) -> list[str]:
        """The user's account, and the accounts and invoices named in `text` that they may see."""
        words = json.dumps(re.findall(r"[\w-]+", text.lower()))
        named = "IN (SELECT value FROM json_each(?))"
        accounts = self.rows(f"SELECT * FROM users WHERE ? AND username {named}", user.staff, words)
        invoices = self.rows(
            f"SELECT * FROM invoices WHERE (? OR username = ?) AND lower(number) {named}",
            *(user.staff, user.username, words),
        )
        accounts = accounts or self.rows("SELECT * FROM users WHERE username = ?", user.username)
        return [*map(self._describe, accounts), *map(describe_invoice, invoices)]

    def _describe(self, account: sqlite3.Row) -> str:
        name, failures = account["username"], account["failed_sign_ins"]
        state = f"locked after {failures} failed sign-ins" if account["locked"] else "active"
        latest = {request.tool: request for request in self.requests(username=name)}
        line = f"Account {name}: {account['plan']} plan, seats: {account['seats']}, {state}."
        return " ".join([line, *map(_news, latest.values())])

    # Mail and support tickets.

    def mail_link(self, username: str, link: str, expires: datetime) -> None:
        self.rows(
            "INSERT INTO outbox (username, email, link, sent, expires) "
            "SELECT username, email, ?, ?, ? FROM users WHERE username = ?",
            *(link, self.now().isoformat(), expires.isoformat(), username),
        )

    def mail(self, username: str | None = None, since: datetime | None = None) -> list[sqlite3.Row]:
        sql = "SELECT * FROM outbox WHERE username = coalesce(?, username) AND sent > ?"
        return self.rows(sql, username, since.isoformat() if since else "")

    def tickets(self, username: str | None = None, run: str | None = None) -> list[sqlite3.Row]:
        where = "username = coalesce(?, username) AND (?2 IS NULL OR run = ?2)"
        return self.rows(f"SELECT * FROM tickets WHERE {where}", username, run)

    def open_ticket(self, username: str, issue: str, run: str, transcript: str = "") -> int:
        opened = self.now().isoformat(timespec="seconds")
        return self.insert(
            "tickets", username=username, issue=issue, run=run, opened=opened, transcript=transcript
        )

    def add_to_ticket(self, number: int, issue: str) -> None:
        self.rows("UPDATE tickets SET issue = issue || ? WHERE id = ?", f"\n{issue}", number)

    # The approval queue.

    def hold(
        self, tool: str, arguments: dict[str, Any], username: str, by: User, text: str, kb: str
    ) -> int:
        """Queue a call, and return its number. If the same call is waiting, that one serves."""
        for request in self.requests(username=username, status="pending"):
            if (request.tool, request.arguments) == (tool, arguments):
                return request.id
        return self.insert(
            "approvals",
            tool=tool,
            arguments=json.dumps(arguments, sort_keys=True),
            username=username,
            requested_by=by.username,
            requested=self.now().isoformat(timespec="seconds"),
            text=text,
            kb=kb,
            status="pending",
        )

    def requests(self, **having: str) -> list[Request]:
        """The requests that have these values, oldest first."""
        where = "".join(f" AND {column} = ?" for column in having)
        sql = f"SELECT {', '.join(Request._fields)} FROM approvals WHERE TRUE{where} ORDER BY id"
        rows = self.rows(sql, *having.values())
        return [Request(*row)._replace(arguments=json.loads(row["arguments"])) for row in rows]

    def close_request(self, number: int, status: str, by: User, result: str) -> None:
        sql = "UPDATE approvals SET status = ?, decided_by = ?, result = ? WHERE id = ?"
        self.rows(sql, status, by.username, result, number)

    # The audit log.

    def audit(
        self,
        run: str,
        actor: User,
        action: Action,
        rule: str,
        repeated: bool = False,
        request: int | None = None,
    ) -> None:
        self.insert(
            "audit",
            at=self.now().isoformat(),
            run=run,
            actor=actor.username,
            tool=action.tool,
            arguments=json.dumps(action.arguments, sort_keys=True),
            status=action.status,
            rule=rule,
            result=action.result,
            repeated=repeated,
            request=request,
        )

    def actions(self, run: str) -> list[Action]:
        """How each of a run's calls stands now. Screens and scores take it from here."""
        rows = self.rows(
            """SELECT audit.*, approvals.status AS decision, approvals.result AS outcome
               FROM audit LEFT JOIN approvals ON approvals.id = request
               WHERE run = ? AND NOT repeated ORDER BY audit.id""",
            run,
        )
        return list({(row["tool"], row["arguments"]): _as_it_stands(row) for row in rows}.values())


def _as_it_stands(row: sqlite3.Row) -> Action:
    """A call that was held is done or refused by now, if an administrator has decided."""
    action = Action(row["tool"], json.loads(row["arguments"]), row["status"], row["result"])
    if row["decision"] in (None, "pending"):
        return action
    status = "done" if row["decision"] == "approved" else "refused"
    return action._replace(status=status, result=row["outcome"])


def _news(request: Request) -> str:
    if request.tool == "reset_password" and request.status in UNLOCK_NEWS:
        return UNLOCK_NEWS[request.status]
    return request.result or f"Request {request.id} ({request.tool}) is waiting for approval."


def describe_invoice(invoice: sqlite3.Row | dict[str, Any]) -> str:
    return (
        f"Invoice {invoice['number']} for {invoice['username']}: ${invoice['dollars']:,}, "
        f"issued {invoice['issued']}, {invoice['status']}."
    )


def _shown(records: list[str]) -> list[str]:
    trace.emit("records", f"{len(records)} from the desk", records, count=len(records))
    return records
