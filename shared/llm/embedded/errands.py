"""A person's message to an assistant that has instructions and tools, taken one wish at a time.

The message is sorted into wishes first. A request or a problem may use any tool, a question only
one that changes nothing, and thanks none. A condition is judged on the results, once they are in.
"""

import re
from collections.abc import Generator, Sequence

from shared.base.words import asked_about, stems
from shared.llm.embedded import (
    conditions,
    coverage,
    identifiers,
    misreadings,
    people,
    plans,
    reasoning,
    relevance,
    remarks,
    replies,
    reply_prompts,
    sorting,
    subjects,
    third_parties,
    tool_calling,
    tool_kinds,
    wish_examples,
    wishes,
)
from shared.llm.embedded.chains import Chain
from shared.llm.embedded.drafts import Draft
from shared.llm.embedded.emails import their_own_words, their_question
from shared.llm.embedded.naming import Naming
from shared.llm.embedded.progress import is_a_refusal, progress_in
from shared.llm.embedded.prompts import Turn
from shared.llm.embedded.tool_kinds import names
from shared.llm.embedded.wishes import CONDITIONAL, PROBLEM, QUESTION, REQUEST, Wish
from shared.llm.wire import Json

CONDITION = re.compile(r"(?i)\b(if(?! (I|we|you|possible)\b)|unless|only when|in case)\b")
FOCUS = "For now, only this: {}"  # It follows the message, when that wants several things.
ABOUT_THEM = "{} Remember: {}"  # For a second try, when the model has overlooked who is asking.
ABOUT_THEIR_OWN = re.compile(r"(?i)\b(I|we|my|our|it|the)\b|\$")
SOMEONES = re.compile(r" [A-Z][a-z]+'s ")  # Or the model would fetch the sender's own.
QUOTED = 300  # The characters of a message or a result that a call may quote.
WORDS_TO_SPARE = 2  # A restated question that drops no more than this only mends its wording.
ENOUGH_FOR_A_CALL = 0.1  # Given instructions, the model would rather talk than act.


def constants(instructions: list[Turn], tools: list[Json]) -> list[list[Turn]]:
    """The other beginnings that a request with these instructions and tools may need."""
    listing = wishes.examples(tools)
    tasks = (conditions, coverage, identifiers, plans, reasoning, relevance)
    namings = (subjects.SUBJECT, remarks.JOB, third_parties.WHOSE)
    general = [listing, *(task.examples() for task in tasks), *map(Naming.examples, namings)]
    briefed = listing + wishes.briefing(instructions, tools)
    return [*general, briefed, reply_prompts.examples() + instructions]


def applies(body: Json) -> bool:
    """A bare task with no instructions, such as "add 2 and 3", needs no sorting."""
    tools, choice = body.get("tools") or [], body.get("tool_choice") or "auto"
    if not tools or not (choice == "auto" or (choice == "required" and len(tools) > 1)):
        return False
    instructed = any(message["role"] in ("system", "developer") for message in body["messages"])
    request = progress_in(body["messages"]).request
    return instructed or (len(tools) > 1 and bool(CONDITION.search(request)))


class Step(tool_calling.Step):
    def decide(self) -> Generator[str, None, tuple[str, list[Draft]]]:
        request = self.progress.request
        self.wishes = sorting.wishes_in(self)
        self.held = [t["name"] for t in self.tools if wishes.holds_back(request, t)]
        self.harmless = [tool for tool in self.tools if not tool_kinds.acts(tool)]
        self.searches = [tool for tool in self.tools if tool_kinds.searches(tool)]
        self.left_undone: list[str] = []
        chain = Chain(self, self.tools_to_plan_with())
        if not self.progress.rejected and (drafts := self.calls(chain)):
            return "", drafts
        if self.must_call or (chain.links and not self.left_undone):
            # The answer may itself be a call, as with Pydantic AI's `output_type`.
            self.tools = self.harmless or self.tools
            return (yield from self.free_choice())
        if shape := self.shape_of_the_reply():
            self.note = ""
            return (yield from self.words(self.prompt(schema=shape))), []
        reply = replies.Reply(self, self.wishes, self.left_undone)
        if drafts := self.second_try(reply):
            return "", drafts
        return (yield from reply.write()), []

    def second_try(self, reply: replies.Reply) -> list[Draft]:
        """One more call, when the first round had only searches and they found no answer.

        It is the tool that the model first chose for a lone question. Failing that, it is a search
        for the rule on other people's details, or for the sender's own words.
        """
        calls, request = self.progress.calls, self.progress.request
        is_the_first = calls and reply.searched == calls == self.progress.last_round
        if not is_the_first or any(map(reply.found_in, calls)):
            return []
        is_alone = len(calls) == len(self.wishes) == 1
        if is_alone and (wish := self.wishes[0]).doubted:
            return self.call_for(wish._replace(kind=REQUEST, tool=wish.doubted), [])
        if third_parties.is_asked_for(self, request):
            return self.search_for(third_parties.THE_RULE)
        before = [text for role, text in self.progress.earlier if role == "user"]
        said = " ".join(map(their_question, [*before, request]))
        adds_words = stems(said) - stems(str(calls[0].values))
        return self.search_for(said) if is_alone and adds_words else []

    def search_for(self, query: str, beside: Sequence[Draft] = ()) -> list[Draft]:
        return self.checked(self.draft_of(self.searches[0], gist=query), list(beside))

    def query_for(self, wish: Wish) -> str:
        """Restating a lone question may lose the very words that would find its answer."""
        said = their_question(self.progress.request)
        is_alone = len(self.wishes) == 1 and not self.progress.earlier
        lost = asked_about(said) - stems(wish.text)
        return f"{wish.text} {said}" if is_alone and len(lost) > WORDS_TO_SPARE else wish.text

    def wanted(self, *kinds: str) -> list[Wish]:
        return [wish for wish in self.wishes if wish.kind in kinds]

    def tools_to_plan_with(self) -> list[Json]:
        """No plan is needed for the tools that the sorting's own examples show."""
        shown = wish_examples.tools_in(wish_examples.for_tools(self.tools))
        doing = self.wanted(REQUEST, PROBLEM, QUESTION, CONDITIONAL)
        strangers = names(tool_kinds.doers(self.tools)) - shown
        if shown <= names(self.tools) and not any(wish.tool in strangers for wish in doing):
            return []
        if all(map(tool_kinds.needs_only_a_user, tool_kinds.doers(self.tools))):
            return []  # No result could feed any of them, and a plan would use them all.
        barred = set(self.held) - {wish.tool for wish in self.wanted(CONDITIONAL)}
        tools = [tool for tool in self.tools if tool in self.harmless or self.may_be_meant(tool)]
        # The search may be enough.
        barred.update(tool_kinds.those_that(tool_kinds.reads_on, tools))
        return [tool for tool in tools if doing and tool["name"] not in barred]

    def may_be_meant(self, action: Json) -> bool:
        """Some wish is for an action, or has this one's verb. To find is not to change."""
        doing = self.wanted(REQUEST, PROBLEM, CONDITIONAL)
        said = re.findall(r"\w+", " ".join(wish.text for wish in doing).lower())
        acting = names(self.tools) - names(self.harmless)
        verb = tool_kinds.words_of_its_name(action)[0]
        return verb in said or any(wish.tool in acting for wish in doing)

    def calls(self, chain: Chain) -> list[Draft]:
        if not chain.links:
            return self.first_calls() or self.later_calls() or self.reading_on()
        for link in chain.pending():
            waiting = self.conditions_on(link.tool)
            if waiting and not self.progress.news:
                return self.look_up_for(waiting[0])
            if all(map(self.is_met, waiting)):
                return chain.call_for(link)
        return []

    def conditions_on(self, tool: str) -> list[Wish]:
        """Its own. An action that no wish names is taken to be a step towards any of them."""
        waiting = self.wanted(CONDITIONAL)
        is_free = tool in names(self.harmless) | {wish.tool for wish in self.wanted(REQUEST)}
        return [wish for wish in waiting if wish.tool == tool] or ([] if is_free else waiting)

    def is_met(self, wish: Wish) -> bool:
        facts = conditions.facts(wish.condition, self.progress)
        verdict = self.ask(conditions.question(wish.condition, facts), limit=60)
        if not conditions.is_met(verdict.text):
            self.left_undone.append(replies.NOT_MET.format(wish.text))
        return conditions.is_met(verdict.text)

    def first_calls(self) -> list[Draft]:
        """A call for each wish that waits for nothing."""
        one_at_a_time = self.body.get("parallel_tool_calls") is False
        waits, drafts = self.wanted(CONDITIONAL), list[Draft]()
        for wish in self.wishes if one_at_a_time or not self.progress.calls else []:
            if conditions.is_in_their_record(wish.condition or wish.text, self.progress) and waits:
                drafts += self.call_for(wish, drafts) if wish in waits and self.is_met(wish) else []
            elif wish.kind == CONDITIONAL and not (drafts or self.progress.calls):
                drafts += self.look_up_for(wish)
            elif wish.kind in (REQUEST, PROBLEM, QUESTION) and not (drafts and one_at_a_time):
                drafts += self.call_for(wish, drafts)
        # A request that only a search fits is the background to whatever else is being done.
        acting = [draft for draft in drafts if draft.name not in names(self.searches)]
        return drafts if self.wanted(QUESTION) or not acting else acting

    def later_calls(self) -> list[Draft]:
        """A call whose condition the results meet."""
        # A condition is judged after a look-up, and so not again after the action.
        answered = [done for done in self.progress.last_round if not is_a_refusal(done.result)]
        answered = [done for done in answered if third_parties.THE_RULE not in done.values.values()]
        looked = any(done.name in names(self.harmless) for done in answered)
        for wish in self.wanted(CONDITIONAL) if looked and self.progress.news else []:
            if self.is_met(wish) and (drafts := self.call_for(wish, [])):
                return drafts
        return []

    def reading_on(self) -> list[Draft]:
        """After a search that only lists what it found, the best of that is read."""
        readers = list(filter(tool_kinds.reads_on, self.tools))
        found = [done for done in self.progress.last_round if done.name in names(self.searches)]
        if not (readers and any(replies.DATA.match(done.result) for done in found)):
            return []
        self.note = ""
        return self.checked(self.draft_of(readers[0]), [])

    def look_up_for(self, wish: Wish) -> list[Draft]:
        """The call that a condition needs, when the message itself asks for none."""
        self.note = FOCUS.format(f"Find out whether {wish.condition}.")
        tools = tool_kinds.doers(self.harmless) or self.harmless
        is_general = not ABOUT_THEIR_OWN.search(wish.condition) and all(
            misreadings.is_unlike_its_examples(wish.condition, name, self.tools)
            for name in names(tools)
        )
        if is_general and self.searches:
            return self.search_for(f"Is it true that {wish.condition}?")
        return self.checked(self.draft(tools), []) if tools else []

    def call_for(self, wish: Wish, beside: list[Draft]) -> list[Draft]:
        is_one_part = len(self.wishes) > 1 or self.progress.calls or SOMEONES.search(wish.text)
        self.note = FOCUS.format(wish.text) if is_one_part else ""
        tools = self.harmless if wish.kind == QUESTION else self.tools
        tool = next((tool for tool in tools if tool["name"] == wish.tool), None)
        if not tool:
            return self.failing_a_tool(wish, tools, beside)
        gist = tool_kinds.for_the_gist(tool)
        for draft in beside if gist else []:
            if draft.name == wish.tool:  # One report, with all that is wrong.
                draft.values[gist] += f" {wish.text}"
                return []
        if wish.tool in self.held and wish.kind != CONDITIONAL:
            self.left_undone.append(replies.HELD)
            return []
        draft = self.draft_of(tool, gist=self.gist_of(wish))
        if draft.made_up and tool_kinds.reads_on(tool):
            return self.failing_a_tool(wish, [], beside)  # Only a search can give its id.
        draft = people.put_right(self, draft, wish.text, tool_kinds.reports(tool))
        if draft.made_up and self.progress.about_them and people.is_the_senders(wish.text):
            self.note = ABOUT_THEM.format(wish.text, " ".join(self.progress.about_them))
            draft = self.draft_of(tool, gist=self.gist_of(wish))
        drafts = self.checked(draft, beside)
        names_several = len(self.wishes) == 1 and " and " in wish.text
        if names_several and drafts == [draft] and not gist:
            return self.with_any_more(draft, [tool])
        return drafts

    def gist_of(self, wish: Wish) -> str:
        """By itself, "open a ticket" would tell the staff nothing."""
        if conditions.is_in_their_record(wish.condition, self.progress):
            return f"Reported because {wish.condition}."  # The same each round, so it is made once.
        if wish.kind == CONDITIONAL:
            return f"Reported because {wish.condition}. {self.progress.news[-1][:QUOTED]}"
        said = " ".join(their_own_words(self.progress.request).split())
        if len(self.wishes) == 1 and stems(said) - stems(wish.text):
            return f'{wish.text} They wrote: "{said[:QUOTED]}"'
        return wish.text

    def failing_a_tool(self, wish: Wish, tools: list[Json], beside: list[Draft]) -> list[Draft]:
        """The articles may help. With none, the model's own tool format gives a second opinion."""
        if self.searches:
            return self.search_for(self.query_for(wish), beside)
        tools = [tool for tool in tools if tool["name"] not in self.held]
        are_strange = wish_examples.for_tools(self.tools) is wish_examples.LIBRARY
        if tools and are_strange and self.chance_of_a_call() >= ENOUGH_FOR_A_CALL:
            return self.checked(self.draft(tools), beside)
        return []

    def checked(self, draft: Draft, beside: list[Draft]) -> list[Draft]:
        return [draft] if self.admits(draft, beside) else []
