"""The embedded engine, with a script in place of the model."""

import json
from contextlib import closing

from shared.base import trace
from shared.llm.embedded.prompts import Text
from shared.llm.embedded.tool_format import CALL

BEGINS_A_CALL, ENDS = CALL, ""
UNKNOWN = "0.990"


def writes(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments})


def fills(**arguments):
    """The rest of a call whose tool has been chosen."""
    return json.dumps(arguments)


def planned(*lines):
    """A plan. With no lines, it is one in which no call waits for another."""
    return "".join(f"{'abcde'[n]} = {line}\n" for n, line in enumerate(lines)) + "return"


def judged(quote):
    """The two steps that find a text's answer to a question. With none, there is only UNKNOWN."""
    return ["0.010", f" {quote}"]


def reasoned(thought, chance="0.010"):
    """A doubtful first look, the reasoning, and then the chance that the answer is unknown."""
    return ["0.200", f" what is asked. {thought}", chance]


class FakeEngine:
    """Each prompt gets the next text. One that is a function is called for its pieces.

    A script need not give a plan. It is then taken that no call waits for another. Nor need it
    answer the one-token questions about a message, whose answers are in `chances_of_none`.
    """

    name, calls_tools = "fake", False

    def __init__(self, *script):
        self.script, self.prompts = list(script), []
        self.chances_of_none = {"About:": 0.0, "Job:": 0.0, "Whose:": 1.0, "Needs:": 0.0}

    def size(self, text):
        return len(text) // 4

    def has_a_plan(self):
        return bool(self.script) and str(self.script[0]).startswith("a = ")

    def write(self, prompt, limit, **sampling):
        if prompt.grammar.startswith("root ::= line-a") and not self.has_a_plan():
            return Text("", planned(), 0, 0, "eos")
        if prompt.begun in self.chances_of_none:
            return Text("", str(self.chances_of_none[prompt.begun]), 0, 0, "limit")
        self.prompts.append(prompt)
        step = self.script.pop(0)
        text, ending = "", "eos"
        with closing(step() if callable(step) else (piece for piece in [step])) as pieces:
            for piece in pieces:
                trace.emit("waiting", "draft", quiet=True)
                if piece in prompt.stop:
                    ending = piece
                    break
                text += piece
                yield piece
                if prompt.hopeless and prompt.hopeless(text):
                    ending = "hopeless"
                    break
        asked = "\n".join(text for _, text in [*prompt.constant, *prompt.turns]) + prompt.begun
        written = min(len(text) // 4, limit)
        return Text(asked, text, len(asked) // 4, written, "limit" if written == limit else ending)
