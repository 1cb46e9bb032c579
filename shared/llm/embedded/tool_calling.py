"""A bare task, with or without tools, put to the small model in the format that it was trained on.

The model chooses between words and a call, and a grammar holds a call to its tool's schema. Where
one call may depend on another, it is first asked which tool comes next.
"""

from collections.abc import Generator

from shared.llm.embedded import next_step, relevance, tool_format
from shared.llm.embedded.drafts import CutOff, Draft, Drafting
from shared.llm.embedded.prompts import Answer, Prompt
from shared.llm.embedded.tool_format import CALL, turns_of
from shared.llm.wire import Json

MAX_CALLS = 8
SECOND_OPINIONS = 3


class Step(Drafting):
    def respond(self) -> Generator[str, None, Answer]:
        try:
            text, drafts = yield from self.decide()
        except CutOff:
            return Answer("", [], self.steps, cut_off=True)
        last, limit = self.steps[-1], self.body["max_completion_tokens"]
        cut_off = not drafts and last.ending == "limit" and last.written >= limit
        return Answer(text, [draft.call for draft in drafts], self.steps, cut_off)

    def decide(self) -> Generator[str, None, tuple[str, list[Draft]]]:
        advised = bool(self.progress.news) and len(self.tools) > 1
        if advised and (drafts := self.advised_call(self.tools)):
            return "", drafts
        return (yield from self.free_choice(advised))

    def free_choice(self, advised: bool) -> Generator[str, None, tuple[str, list[Draft]]]:
        """Let the model talk or call as it likes."""
        text = ""
        if not (self.must_call or self.lacking):
            text = yield from self.words(self.prompt())
            ending = self.steps[-1].ending
            only_an_illustration = ending != CALL and text.strip()  # JSON in the midst of prose.
            if ending not in self.call_openings or only_an_illustration:
                return text, []
            if self.is_the_wrong_tool():
                without_tools = Prompt(turns_of(self.body["messages"], []))
                return text + (yield from self.words(without_tools)), []
        free_to_call = self.must_call or not self.lacking
        if free_to_call and (drafts := self.own_calls(advised)):
            return text, drafts
        if text.strip() and not self.lacking:
            return text, []  # It had said its piece, and was only repeating a call.
        return text + (yield from self.excuse()), []

    def is_the_wrong_tool(self) -> bool:
        """Among several tools it compares them, and one may be only a step on the way."""
        if len(self.tools) > 1 or self.progress.calls or self.progress.earlier:
            return False
        question = relevance.question(self.tools[0], self.progress.request)
        return not relevance.fits(self.ask(question, limit=60).text)

    def own_calls(self, already_advised: bool) -> list[Draft]:
        """The calls that the model chooses by itself, as far as they rest on what is known."""
        first = self.draft(self.tools)
        doubtful = first.made_up or (first.guessed and not already_advised)
        if doubtful and len(self.tools) > 1 and (drafts := self.advised_call(self.tools, first)):
            return drafts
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

    def advised_call(self, tools: list[Json], doubted: Draft | None = None) -> list[Draft]:
        """Ask which tool comes next. If its call can't be made yet, say so and ask again."""
        blocked = {doubted.name: doubted.made_up} if doubted and doubted.made_up else {}
        for _ in range(SECOND_OPINIONS):
            name, *others = next_step.options(tools, self.progress, blocked)
            if others:
                question = next_step.question(tools, self.progress, blocked)
                name = next_step.chosen(self.ask(question, limit=100).text)
            tool = [tool for tool in tools if tool["name"] == name]
            if not tool or (doubted and doubted.name == name):
                break
            draft = self.draft_of(tool[0])
            if blocked:  # It was made to try this tool, so a guess is no basis for a call.
                draft = draft._replace(made_up=draft.made_up or draft.guessed)
            if self.admits(draft):
                return [draft]
            if not draft.made_up:
                break
            blocked[name] = draft.made_up
        return []

    def wants_another(self, drafts: list[Draft]) -> bool:
        named = isinstance(self.body.get("tool_choice"), dict)
        alone = named or self.body.get("parallel_tool_calls") is False
        if alone or len(drafts) == MAX_CALLS:
            return False
        begun = "\n".join(tool_format.written(draft.call) for draft in drafts)
        return self.ask(self.prompt(begun=begun, stop=[CALL]), limit=3).ending == CALL
