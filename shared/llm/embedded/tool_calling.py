"""A bare task, with or without tools, put to the small model in the format that it was trained on.

The model chooses between words and a call, and a grammar holds a call to its tool's schema. Where
one call may depend on another, it first writes a plan.
"""

from collections.abc import Generator

from shared.llm.embedded import fields, notes, relevance, tool_format, tool_kinds, wishes
from shared.llm.embedded.chains import Chain
from shared.llm.embedded.drafts import CutOff, Draft, Drafting
from shared.llm.embedded.prompts import Answer, Prompt
from shared.llm.embedded.tool_format import CALL, turns_of
from shared.llm.wire import Json, schema_of_the_reply

MAX_CALLS = 8
# Given a bare result, the model is apt to recite its own call.
AFTER_RESULTS = "If nothing is left to do, tell the user the result in a plain sentence."


class Step(Drafting):
    def respond(self) -> Generator[str, None, Answer]:
        try:
            text, drafts = yield from self.decide()
        except CutOff:
            return Answer("", [], self.steps, cut_off=True)
        limit = self.body["max_completion_tokens"]
        at_the_limit = any(s.ending == "limit" and s.written >= limit for s in self.steps[-1:])
        cut_off = at_the_limit and not drafts
        return Answer(text, [draft.call for draft in drafts], self.steps, cut_off)

    def decide(self) -> Generator[str, None, tuple[str, list[Draft]]]:
        if notes.confine_the_reply(self.body):
            yield (reply := notes.reply(self))
            return reply, []
        request = self.progress.request
        chain = Chain(self, [tool for tool in self.tools if not wishes.holds_back(request, tool)])
        if link := next(chain.pending(), None):
            if drafts := chain.call_for(link):
                return "", drafts
            # The plan is stuck, and the model would try an action on whatever it has seen.
            self.tools = [tool for tool in self.tools if not tool_kinds.acts(tool)] or self.tools
        return (yield from self.free_choice())

    def free_choice(self) -> Generator[str, None, tuple[str, list[Draft]]]:
        """Let the model talk or call as it likes."""
        text, self.note = "", AFTER_RESULTS if self.body["messages"][-1]["role"] == "tool" else ""
        if not (self.must_call or self.lacking):
            shape = self.shape_of_the_reply()
            if shape and (text := fields.only_reply(shape)):
                yield text
                return text, []
            text = yield from self.words(self.prompt(schema=shape))
            ending = self.steps[-1].ending
            only_an_illustration = ending != CALL and text.strip()  # JSON in the midst of prose.
            if ending not in self.call_openings or only_an_illustration:
                return text, []
            if self.is_the_wrong_tool():
                without_tools = Prompt(
                    turns_of(self.body["messages"], []), schema=schema_of_the_reply(self.body)
                )
                return text + (yield from self.words(without_tools)), []
        free_to_call = self.must_call or not self.lacking
        if free_to_call and (drafts := self.own_calls()):
            return text, drafts
        if text.strip() and not self.lacking:
            return text, []  # It had said its piece, and was only repeating a call.
        return text + (yield from self.excuse()), []

    def shape_of_the_reply(self) -> Json | None:
        shape = schema_of_the_reply(self.body)
        return shape and fields.settled(self, shape)

    def is_the_wrong_tool(self) -> bool:
        """Among several tools it compares them, and one may be only a step on the way."""
        if len(self.tools) > 1 or self.progress.calls or self.progress.earlier:
            return False
        question = relevance.question(self.tools[0], self.progress.request)
        return not relevance.fits(self.ask(question, limit=60).text)

    def own_calls(self) -> list[Draft]:
        """The calls that the model chooses by itself, as far as they rest on what is known."""
        first = self.draft(self.tools)
        unused = [tool for tool in self.tools if tool["name"] not in self.progress.used]
        if (
            self.must_call
            and unused
            and first.name in self.progress.used
            and not self.admits(first)
        ):
            first = self.draft(unused)  # It is going round, and the answer may itself be a call.
        return self.with_any_more(first, self.tools) if self.admits(first) else []

    def with_any_more(self, first: Draft, tools: list[Json]) -> list[Draft]:
        drafts = [first]
        while self.wants_another(drafts):
            another = self.draft(tools, drafts)
            waits = another.guessed and another.name != first.name  # On the others' results.
            if waits or not self.admits(another, drafts):
                break
            drafts.append(another)
        return drafts

    def wants_another(self, drafts: list[Draft]) -> bool:
        named = isinstance(self.body.get("tool_choice"), dict)
        alone = named or self.body.get("parallel_tool_calls") is False
        if alone or len(drafts) == MAX_CALLS:
            return False
        begun = "\n".join(tool_format.written(draft.call) for draft in drafts)
        return self.ask(self.prompt(begun=begun, stop=[CALL]), limit=3).ending == CALL
