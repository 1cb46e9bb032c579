"""What goes into a stage."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shared.domain import BUNDLED, Category, User
from shared.helpdesk.records import Desk


class Conversation(NamedTuple):
    thread: str = ""
    history: Sequence[Any] = ()  # Its earlier turns, as the agent's own messages.
    said: Sequence[tuple[str, str]] = ()  # Every earlier request, with the reply that was sent.


@dataclass(frozen=True)
class Ticket:
    """One request. Who is asking comes from the channel, and no stage or tool can change it."""

    text: str
    user: User
    desk: Desk
    kb: str = BUNDLED
    categories: Sequence[Category] = ()  # The engineer's own, in place of the stages'.
    conversation: Conversation = field(default_factory=Conversation)
    run: str = field(default_factory=lambda: os.urandom(8).hex())  # Groups the audit log.

    @property
    def thread(self) -> str:
        return self.conversation.thread

    @property
    def history(self) -> Sequence[Any]:
        return self.conversation.history

    @property
    def transcript(self) -> str:
        """The conversation so far. Later lines are indented, so none can pose as the desk's."""
        name, said = self.user.username, self.conversation.said
        lines = [line for asked, reply in said for line in (f"{name}: {asked}", f"desk: {reply}")]
        return "\n".join(
            "\n  ".join(line.splitlines()) for line in [*lines, f"{name}: {self.text}"]
        )

    @property
    def approved(self) -> bool:
        """Whether an administrator has agreed to the call that this ticket is handed to."""
        return isinstance(self, ApprovedTicket)


@dataclass(frozen=True)
class ApprovedTicket(Ticket):
    """Only the approval queue makes one, for the one tool whose call was agreed to."""

    tool: str = ""

    def as_seen_by(self, tool: str) -> Ticket:
        """If that tool calls another, the other has not been approved."""
        return (
            self
            if tool == self.tool
            else Ticket(self.text, self.user, self.desk, self.kb, run=self.run)
        )
