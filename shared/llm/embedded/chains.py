"""Following a plan, one call at a time. Each call is written once the results before it are in."""

from collections.abc import Iterator

from shared.llm.embedded import plans, tool_kinds
from shared.llm.embedded.arguments import Sources
from shared.llm.embedded.drafts import Draft, Drafting
from shared.llm.embedded.plans import Link
from shared.llm.wire import Json, text_of

FROM_A_RESULT = "Take {} from what {} gave."


class Chain:
    """It has no links if no call waits for another."""

    def __init__(self, step: Drafting, tools: list[Json]) -> None:
        self.step, self.tools = step, {tool["name"]: tool for tool in tools}
        self.links = self.planned() if len(tools) > 1 and any(map(tool_kinds.needs, tools)) else []

    def planned(self) -> list[Link]:
        """There is one more try if a call has failed, or if the first would rest on a guess."""
        tools, progress = list(self.tools.values()), self.step.progress
        links = plans.read(self.step.recall(plans.question(tools, progress)), progress.request)
        too_soon = {done.name for done in progress.calls if done.failed}
        too_soon |= {link.tool for link in links[:1] if self.rests_on_a_guess(link)}
        look_ups = [t for t in tools if t["name"] not in too_soon and tool_kinds.only_reads(t)]
        if too_soon and look_ups:
            again = plans.question(tools, progress, starting_with=look_ups)
            links = plans.read(self.step.recall(again), progress.request)
        return links if any(link.fed or self.rests_on_a_guess(link) for link in links[1:]) else []

    def rests_on_a_guess(self, link: Link) -> bool:
        schema = self.tools[link.tool].get("parameters") or {}
        before = self.step.body["messages"][: self.step.progress.start + 1]
        return bool(Sources(schema, "\n".join(map(text_of, before))).made_up(link.values))

    def pending(self) -> Iterator[Link]:
        """The links that could be called now, and have not been, or only in vain."""
        called = [done.name for done in self.step.progress.calls if not done.failed]
        waiting = set[int]()
        for number, link in enumerate(self.links):
            if link.tool in called:
                called.remove(link.tool)
                continue
            if waiting.isdisjoint(link.fed.values()):
                yield link
            waiting.add(number)

    def call_for(self, link: Link) -> list[Draft]:
        calls = self.step.progress.calls
        if sum(done.failed for done in calls) > 1:
            return []
        was_tried = any(done.failed and done.name == link.tool for done in calls[1:])
        if was_tried and not tool_kinds.only_reads(self.tools[link.tool]):
            return []  # The model would try the action on some other thing that it has seen.
        sources = [(name, self.links[number].tool) for name, number in link.fed.items()]
        self.step.note = " ".join(FROM_A_RESULT.format(*source) for source in sources)
        draft = self.step.draft_of(self.tools[link.tool])
        guessed = [n for n in draft.guessed if n in link.fed and not tool_kinds.takes_prose([n])]
        return [draft] if self.step.admits(draft._replace(made_up=draft.made_up + guessed)) else []
