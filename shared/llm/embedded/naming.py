"""A yes-or-no question about a message, put in the way that the small model answers best.

Asked for a yes or a no, it leans to one of them whatever the message. So it is asked to name a
thing, or to say that there is none, and only its chance of saying so is read: one token.
"""

from collections.abc import Sequence
from typing import NamedTuple

from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.emails import without_signature
from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.embedded.tool_format import inert

LONGEST = 600  # The characters of a message that are read.


class Naming(NamedTuple):
    task: str
    label: str  # It begins each answer.
    none: str  # The answer when there is nothing to name.
    named: Sequence[tuple[str, str]]  # Messages, each with its answer.

    def chance_of_none(self, step: Drafting, message: str) -> float:
        message = inert(without_signature(message)[:LONGEST])
        prompt = Prompt([("user", f"Message: {message}")], self.examples(), self.label)
        return float(step.recall(prompt._replace(weigh=[f" {self.none}"]), limit=1))

    def examples(self) -> list[Turn]:
        pairs = [(f"Message: {said}", f"{self.label} {name}") for said, name in self.named]
        return worked(self.task, pairs)
