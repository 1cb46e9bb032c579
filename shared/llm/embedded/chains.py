"""Following a plan, one call at a time. Each call is written once the results before it are in."""

import re
from collections.abc import Iterator

from shared.llm.embedded import identifiers, plans, tool_kinds
from shared.llm.embedded.arguments import Sources
from shared.llm.embedded.drafts import Draft, Drafting
from shared.llm.embedded.emails import their_own_words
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
        too_soon |= {link.tool for link in links[:1] if self.guesses_in(link)}
        look_ups = [t for t in tools if t["name"] not in too_soon and tool_kinds.only_reads(t)]
        if too_soon and look_ups:
            again = plans.question(tools, progress, starting_with=look_ups)
            links = plans.read(self.step.recall(again), progress.request)
        while links and self.ends_unasked(links):
            links.pop()
        return links if any(link.fed or self.guesses_in(link) for link in links[1:]) else []

    def ends_unasked(self, links: list[Link]) -> bool:
        """Its last line is a second action, which neither follows from the first nor was named."""
        *before, last = links
        reads = [tool_kinds.only_reads(self.tools[link.tool]) for link in links]
        if reads[-1] or all(reads[:-1]) or not all(reads[n] for n in last.fed.values()):
            return False
        shared = {word for link in before for word in tool_kinds.words_in(link.tool)}
        its_own = set(tool_kinds.words_in(last.tool)) - shared
        said = set(re.findall(r"\w+", self.step.progress.request.lower()))
        return bool(last.fed and its_own) and its_own.isdisjoint(said)

    def guesses_in(self, link: Link) -> list[str]:
        """The arguments that it writes out, though only a result could give them."""
        schema = self.tools[link.tool].get("parameters") or {}
        before = self.step.body["messages"][: self.step.progress.start + 1]
        made_up = Sources(schema, "\n".join(map(text_of, before))).made_up(link.values)
        return [
            n for n, v in link.values.items() if n in made_up or identifiers.is_only_a_name(n, v)
        ]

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
        if (was_tried or self.lacks_an_identifier(link)) and (left_out := self.left_out()):
            link, sources = left_out, []
        self.step.note = " ".join(FROM_A_RESULT.format(*source) for source in sources)
        draft = self.draft_of(link)
        guessed = [n for n in draft.guessed if n in link.fed and not tool_kinds.takes_prose([n])]
        return [draft] if self.step.admits(draft._replace(made_up=draft.made_up + guessed)) else []

    def awaited(self, link: Link) -> list[str]:
        """The identifiers that it needs from a result."""
        return list(filter(identifiers.is_named_as_one, [*link.fed, *self.guesses_in(link)]))

    def lacks_an_identifier(self, link: Link) -> bool:
        keys = identifiers.keys_in(self.step.progress.calls)
        subjects = {tool_kinds.words_in(key)[0] for key in keys}
        return any(subjects.isdisjoint(tool_kinds.words_in(name)) for name in self.awaited(link))

    def left_out(self) -> Link | None:
        """A look-up that takes just what a result gave. Plans often skip the middle step."""
        progress = self.step.progress
        for name, tool in self.tools.items():
            needs = set(tool_kinds.needs(tool))
            is_unused = name not in progress.used and tool_kinds.only_reads(tool)
            if is_unused and needs and needs <= identifiers.keys_in(progress.calls):
                return Link(name, {}, dict.fromkeys(needs, 0))
        return None

    def draft_of(self, link: Link) -> Draft:
        """The model writes only the arguments that the results leave open."""
        tool = self.tools[link.tool]
        schema = tool.get("parameters") or {}
        fields, settled = schema.get("properties", {}), {}
        for name in self.awaited(link):
            value, kind = self.identifier_for(name, link), fields.get(name, {}).get("type")
            if value is not None and (kind, type(value)) in (("string", str), ("integer", int)):
                settled[name] = value
        if settled.keys() == fields.keys():
            return Draft(link.tool, settled, [], [])
        held = fields | {name: {"const": value} for name, value in settled.items()}
        return self.step.draft_of(tool | {"parameters": schema | {"properties": held}})

    def identifier_for(self, name: str, link: Link) -> object:
        """It comes from the latest result that has one, and is not used twice for one tool."""
        progress = self.step.progress
        request = their_own_words(progress.request)
        used = [done.values.get(name) for done in progress.calls if done.name == link.tool]
        for done in reversed(progress.calls):
            values = [v for v in identifiers.candidates(name, done, request) if v not in used]
            if len(values) > 1:
                asked = identifiers.question(name, done, request, values)
                return identifiers.chosen(self.step.recall(asked), values)
            if values:
                return values[0]
        return None
