"""Having the small model write words or a call, and refusing a call that rests on nothing."""

import json
import re
from collections.abc import Generator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import from_json

from shared.llm import wire
from shared.llm.embedded import arguments, declared, tool_format, tool_kinds
from shared.llm.embedded.progress import progress_in
from shared.llm.embedded.prompts import Prompt, Text, Writer, finished
from shared.llm.embedded.tool_format import CALL
from shared.llm.wire import Json

# The model ends a call's last value with one token, `"}}\n`. A grammar that stopped short of that
# would forbid it, and the model would go on with the value instead: 120 becomes 1200.
END_OF_JSON = "}\n"
LONG_WORD = 24
LOOP, LOOP_WINDOW = re.compile(r"( [A-Za-z][\w ]{5,90}?)\1\1$"), 280  # The same words thrice.
# How a reply is begun for the model, when it would only try the same call again.
ASKING, STOPPING = "Could you please give me the", "I went no further, because"


class Draft(NamedTuple):
    """A call as the model wrote it, and where its arguments came from."""

    name: str
    values: Json
    made_up: list[str]  # Identifiers that nobody gave.
    guessed: list[str]  # Other text that nobody gave, which may still be right.

    @property
    def call(self) -> Json:
        return {"name": self.name, "arguments": json.dumps(self.values, ensure_ascii=False)}


class CutOff(Exception):
    """The length limit came in the middle of a call."""


@lru_cache(maxsize=8)
def _remembered(engine: Writer, limit: int, *fields: Any) -> Text:
    return finished(engine.write(Prompt(*fields), limit))


class Drafting:
    """One request. It keeps no state between requests: the messages say how far we have come."""

    def __init__(self, engine: Writer, body: Json) -> None:
        self.engine, self.body, self.steps = engine, body, list[Text]()
        choice, messages = body.get("tool_choice") or "auto", body["messages"]
        self.tools = tool_format.offered(body)
        self.must_call = bool(self.tools) and choice != "auto"
        # The model sometimes leaves out the tag, and starts on a call's JSON.
        untagged = [f'{{"name": "{tool["name"]}"' for tool in self.tools]
        self.call_openings = [CALL, *untagged] if untagged else []
        turns = tool_format.turns_in(body)
        steady = int(declared.is_constant(turns[0]))
        self.constant, self.turns = turns[:steady], turns[steady:]
        self.note = ""  # It follows the last turn.
        # What only the model itself has said is no evidence for anything.
        self.given = "\n".join(wire.text_of(m) for m in messages if m["role"] != "assistant")
        self.progress = progress_in(messages)
        self.lacking: list[str] = []  # The arguments of the last call that had to be made up.

    def prompt(self, **options: Any) -> Prompt:
        turns = list(self.turns)
        if self.note and turns:
            turns[-1] = turns[-1][0], f"{turns[-1][1]}\n\n{self.note}"
        return Prompt(turns, self.constant, **options)

    def ask(self, prompt: Prompt, limit: int = 0) -> Text:
        writing = self.engine.write(prompt, limit or self.body["max_completion_tokens"])
        self.steps.append(finished(writing))
        return self.steps[-1]

    def recall(self, prompt: Prompt, limit: int = 300) -> str:
        """For a step that every request of one turn needs. Only the first should wait for it."""
        fields: list[Any] = [tuple(each) if isinstance(each, list) else each for each in prompt]
        self.steps.append(_remembered(self.engine, limit, *fields))
        return self.steps[-1].text

    def chance_of_a_call(self) -> float:
        """That the model, left to itself, would begin with a call and not with words."""
        return float(self.ask(self.prompt(weigh=[CALL]), limit=1).text)

    def words(self, prompt: Prompt) -> Generator[str, None, str]:
        """Whatever the model says before it ends its turn or begins a call."""
        theirs = self.body.get("stop") or []
        stop = [theirs] if isinstance(theirs, str) else list(theirs)
        stop += [*self.call_openings] + ["\n"] * bool(prompt.begun)
        prompt = prompt._replace(stop=stop)
        sampling = {n: self.body[n] for n in ("temperature", "top_p", "seed") if n in self.body}
        step = yield from self.engine.write(prompt, self.body["max_completion_tokens"], **sampling)
        self.steps.append(step)
        return step.text

    def excuse(self) -> Generator[str, None, str]:
        begun = f"{ASKING} {self.lacking[0].replace('_', ' ')}" if self.lacking else STOPPING
        yield begun
        return begun + (yield from self.words(self.prompt(begun=begun)))

    def draft(self, tools: list[Json], after: Sequence[Draft] = ()) -> Draft:
        begun = "\n".join([*(tool_format.written(draft.call) for draft in after), CALL, ""])
        schema = tool_format.schema_of_a_call(tools)
        return self.finish_a_call(self.prompt(begun=begun, schema=schema, closing=END_OF_JSON[1:]))

    def draft_of(self, tool: Json, gist: str = "") -> Draft:
        """A `gist` of what is wanted fills a query or an issue, where the model would ramble."""
        schema = tool_format.schema_of_arguments(tool)
        begun = f'{CALL}\n{{"name": "{tool["name"]}", "arguments": '
        argument = tool_kinds.for_the_gist(tool) if gist else ""
        if argument and len(schema["properties"]) == 1:
            return Draft(tool["name"], {argument: gist}, [], [])
        comes_last = argument and argument == list(schema["properties"])[-1]
        stop = [f', "{argument}":'] if comes_last else []
        prompt = self.prompt(begun=begun, schema=schema, closing=END_OF_JSON, stop=stop)
        draft = self.finish_a_call(prompt, [argument])
        return draft._replace(values=draft.values | {argument: gist}) if argument else draft

    def finish_a_call(self, prompt: Prompt, filled: Sequence[str] = ()) -> Draft:
        """`filled` names the arguments that the model need not write."""
        start = prompt.begun.rpartition(CALL)[2]
        step = self.ask(prompt._replace(hopeless=lambda so_far: self.runs_away(start + so_far)))
        if step.ending == "limit":
            raise CutOff
        text = start + step.text
        if step.ending == "hopeless" and (loop := LOOP.search(text[-LOOP_WINDOW:])):
            return self.parsed(text.removesuffix(loop[0]) + loop[1])
        draft = self.parsed(text)
        if step.ending == "hopeless" and self.needs(draft.name) - {*draft.values, *filled}:
            return self.parsed(text, tidy=False)  # Tidied, half a call would pass for a whole one.
        return draft

    def needs(self, name: str) -> set[str]:
        return {need for t in self.tools if t["name"] == name for need in tool_kinds.needs(t)}

    def runs_away(self, so_far: str) -> bool:
        """An identifier that the model makes up may never end (A-0001-0002...), nor a query."""
        if (loop := LOOP.search(so_far[-LOOP_WINDOW:])) and loop[0] not in self.given:
            return True
        word = re.split(r'[\s"]', so_far)[-1]
        if len(word) < LONG_WORD or word in self.given:
            return False
        return bool(self.parsed(so_far, tidy=False).made_up)

    def parsed(self, text: str, tidy: bool = True) -> Draft:
        written = from_json(text, allow_partial="trailing-strings")
        name, values = written.get("name", ""), written.get("arguments", {})
        schema = next((t.get("parameters") or {} for t in self.tools if t["name"] == name), {})
        sources = arguments.Sources(schema, self.given)
        values = sources.tidied(values) if tidy else values
        return Draft(name, values, sources.made_up(values), sources.guessed(values))

    def admits(self, draft: Draft, beside: list[Draft] | None = None) -> bool:
        self.lacking = draft.made_up or self.lacking
        earlier = [(done.name, done.values) for done in self.progress.calls]
        earlier += [(other.name, other.values) for other in beside or []]
        return not draft.made_up and (draft.name, draft.values) not in earlier
