"""A person's message to an assistant that has instructions and tools, taken one wish at a time.

The message is sorted into wishes first. A request or a problem may use any tool, a question only
one that changes nothing, and thanks none. A condition is judged on the results, once they are in.
"""

import json
import re
from collections.abc import Generator
from functools import lru_cache

from shared.llm.embedded import (
    coverage,
    next_step,
    remedies,
    replies,
    tool_calling,
    tool_kinds,
    wishes,
)
from shared.llm.embedded.drafts import Draft
from shared.llm.embedded.progress import progress_in
from shared.llm.embedded.prompts import Prompt, Text, Turn, Writer, finished
from shared.llm.embedded.tool_format import CALL, inert
from shared.llm.embedded.tool_kinds import names
from shared.llm.embedded.wishes import CONDITIONAL, PROBLEM, QUESTION, REQUEST, Wish
from shared.llm.wire import Json, schema_of_the_reply

CONDITION = re.compile(r"(?i)\b(if(?! (I|we|you|possible)\b)|unless|only when|in case)\b")
ERROR_CODE = re.compile(r"\b[A-Za-z]+-?\d{3,}|(?i:error|code|status) \d{3,}")
CHECK = "check"  # The look-up that a condition needs, when the message asks for none.
THEIR_OWN = re.compile(r"(?i)\b(my|our|ours|mine|we|us)\b")
ABOUT_US = re.compile(r"(?i)\b(do|does) (you|your)\b")  # So, about a policy.
SOMEONES = re.compile(r"(?i)\b(I|me|my|our|we|us)\b|\d|(?-i: [A-Z])")
# The model would rather talk than act, so even a small chance of a call means that a tool fits.
ENOUGH_FOR_A_CALL = {REQUEST: 0.02, QUESTION: 0.1}
ENOUGH_FOR_A_SEARCH = 0.65  # It is as keen to search, even for what is in the asker's own records.

FOCUS = "For now, only this: {}"  # It follows the message, when that wants several things.


def constants(instructions: list[Turn], tools: list[Json]) -> list[list[Turn]]:
    """The other beginnings that a request with these instructions and tools may need."""
    remedy = remedies.examples() + remedies.offered(tool_kinds.remedies(tools))
    general = [wishes.examples(), wishes.condition_examples(), next_step.examples()]
    return [*general, coverage.examples(), remedy, replies.examples() + instructions]


def applies(body: Json) -> bool:
    """A bare task with no instructions, such as "add 2 and 3", needs no sorting."""
    tools, choice = body.get("tools") or [], body.get("tool_choice") or "auto"
    if not tools or not (choice == "auto" or (choice == "required" and len(tools) > 1)):
        return False
    instructed = any(message["role"] in ("system", "developer") for message in body["messages"])
    request = progress_in(body["messages"]).request
    return instructed or (len(tools) > 1 and bool(CONDITION.search(request)))


@lru_cache(maxsize=8)
def _sorted(engine: Writer, request: str, earlier: tuple[Turn, ...]) -> Text:
    """Every request of one turn needs this, and only the first should wait for it."""
    return finished(engine.write(wishes.question(request, list(earlier)), 300))


class Step(tool_calling.Step):
    def decide(self) -> Generator[str, None, tuple[str, list[Draft]]]:
        request, earlier = self.progress.request, self.progress.earlier
        self.wishes = wishes.listed(self.sort(request, earlier), request, earlier)
        for sentence in wishes.overlooked(self.wishes, request):
            self.wishes += wishes.listed(self.sort(sentence, []), sentence, [])
        self.held = [t["name"] for t in self.tools if wishes.holds_back(request, t)]
        self.harmless = [tool for tool in self.tools if not tool_kinds.acts(tool)]
        self.searches = [tool for tool in self.tools if tool_kinds.searches(tool)]
        self.left_undone: list[str] = []
        if not self.progress.rejected and (drafts := self.first_calls() or self.later_calls()):
            return "", drafts
        if self.must_call:  # The answer is itself a call, as with Pydantic AI's `output_type`.
            self.tools, self.note = self.harmless or self.tools, ""
            return (yield from self.free_choice(advised=True))
        if schema_of_the_reply(self.body):
            self.note = ""
            return (yield from self.words(self.prompt())), []
        return (yield from replies.Reply(self, self.wishes, self.left_undone).write()), []

    def sort(self, message: str, earlier: list[Turn]) -> str:
        self.steps.append(_sorted(self.engine, message, tuple(earlier)))
        return self.steps[-1].text

    def wanted(self, *kinds: str) -> list[Wish]:
        return [wish for wish in self.wishes if wish.kind in kinds]

    def first_calls(self) -> list[Draft]:
        """A call for each wish that waits for nothing."""
        one_at_a_time = self.body.get("parallel_tool_calls") is False
        drafts: list[Draft] = []
        for wish in self.wishes if one_at_a_time or not self.progress.calls else []:
            if wish.kind == CONDITIONAL and not (drafts or self.progress.calls):
                drafts += self.call_for(Wish(f"Find out whether {wish.condition}.", CHECK), [])
            elif wish.kind in (REQUEST, PROBLEM, QUESTION) and not (drafts and one_at_a_time):
                drafts += self.call_for(wish, drafts)
        # A request that only a search fits is the background to whatever else is being done.
        acting = [draft for draft in drafts if draft.name not in names(self.searches)]
        return drafts if self.wanted(QUESTION) or not acting else acting

    def later_calls(self) -> list[Draft]:
        """The next link of a chain, or else a call whose condition the results meet."""
        waiting = self.wanted(CONDITIONAL)
        tools = self.tools if self.wanted(REQUEST, PROBLEM) and not waiting else self.harmless
        self.note = ""
        if next_step.may_go_on(tools, self.progress) and (drafts := self.advised_call(tools)):
            return drafts
        # A condition is judged after a look-up, and so not again after the action.
        looked = any(done.name in names(self.harmless) for done in self.progress.last_round)
        for wish in waiting if looked and self.progress.news else []:
            verdict = self.ask(wishes.condition_question(wish, self.progress.news), limit=60)
            if not wishes.is_met(verdict.text):
                self.left_undone.append(replies.NOT_MET.format(wish.text))
            elif drafts := self.call_for(wish, []):
                return drafts
        return []

    def call_for(self, wish: Wish, beside: list[Draft]) -> list[Draft]:
        self.note = FOCUS.format(wish.text) if len(self.wishes) > 1 or self.progress.calls else ""
        tools = self.harmless if wish.kind in (QUESTION, CHECK) else self.tools
        if not (tool := tools and self.tool_for(wish, tools)):
            return []
        gist = tool_kinds.for_the_gist(tool[0])
        for draft in beside if gist and wish.kind != QUESTION else []:
            if draft.name == tool[0]["name"]:  # One report, with all that is wrong.
                draft.values[gist] += f" {wish.text}"
                return []
        if tool[0]["name"] in self.held and wish.kind not in (CONDITIONAL, CHECK):
            self.left_undone.append(replies.HELD)
            return []
        draft = self.draft_of(tool[0], gist=wish.text)
        if (
            draft.made_up
            and len(self.progress.request) > wishes.LONG_MESSAGE
            and not self.progress.calls
        ):
            draft = self.draft_from_the_wish_alone(tool[0], wish)
        doubtful = draft.made_up or not tool_kinds.takes_prose(draft.guessed)
        if doubtful and len(tools) > 1:
            draft = next(iter(self.advised_call(tools, draft)), draft)
        if not self.admits(draft, beside):
            return []
        names_several = len(self.wishes) == 1 and " and " in wish.text
        if names_several and draft.name == tool[0]["name"] and not gist:
            return self.with_any_more(draft, tool)
        return [draft]

    def draft_from_the_wish_alone(self, tool: Json, wish: Wish) -> Draft:
        """From a long email, the model makes an id out of the signature."""
        whole, header = self.turns, wishes.header_of(self.progress.request)
        self.turns, self.note = [*whole[:-1], ("user", inert(header + wish.text))], ""
        draft = self.draft_of(tool, gist=wish.text)
        self.turns = whole
        return draft

    def tool_for(self, wish: Wish, tools: list[Json]) -> list[Json]:
        """One tool or none, chosen on the wish alone, without the rest of the message."""
        to_look_up = self.searches and ERROR_CODE.search(wish.text) and not self.progress.earlier
        if wish.kind == PROBLEM and not to_look_up:
            return self.remedy_for(wish)
        system = [turn for turn in self.turns if turn[0] == "system"]
        alone = Prompt([*system, ("user", wish.text)], self.constant)
        naming = alone._replace(begun=f'{CALL}\n{{"name": "')
        if self.searches and wish.kind in (QUESTION, PROBLEM):
            others = [tool for tool in tools if tool not in self.searches]
            name = self.searches[0]["name"]
            is_about_us = ABOUT_US.search(wish.text) and not SOMEONES.search(wish.text)
            if not others or is_about_us or self.chance(naming, name) >= ENOUGH_FOR_A_SEARCH:
                tools = self.searches
            elif THEIR_OWN.search(wish.text):
                tools = others
        elif wish.kind in (CONDITIONAL, CHECK):
            tools = [tool for tool in tools if tool not in self.searches] or tools
        elif not self.searches and self.chance(self.prompt(), CALL) < ENOUGH_FOR_A_CALL[wish.kind]:
            return []
        offered = tools if self.searches or wish.kind != QUESTION else self.tools
        if len(offered) == 1:
            return offered
        grammar = f'root ::= ({" | ".join(map(json.dumps, sorted(names(offered))))}) ["]'
        name = self.ask(naming._replace(grammar=grammar), limit=40).text.rstrip('"')
        return [tool for tool in tools if tool["name"] == name]

    def remedy_for(self, problem: Wish) -> list[Json]:
        tools = tool_kinds.remedies(self.tools)
        if len(self.harmless) == len(self.tools) and self.searches:
            return self.searches[:1]
        question = remedies.question(problem.text, tools, tools_are_constant=bool(self.constant))
        answer = self.ask(question, limit=60).text
        chosen = [tool for tool in tools if tool["name"] == remedies.chosen(answer)]
        # A further problem is often a mere detail of the first, and a look-up seldom mends one.
        is_first = problem == self.wanted(PROBLEM)[0]
        is_doubtful = not is_first or any(tool in self.harmless for tool in chosen)
        if chosen and is_doubtful and not remedies.fits(chosen[0], problem.text, answer):
            return list(filter(tool_kinds.for_the_gist, tools))[:1] if is_first else []
        return chosen or self.searches[:1]

    def chance(self, prompt: Prompt, token: str) -> float:
        return float(self.ask(prompt._replace(weigh=[token]), limit=1).text)
