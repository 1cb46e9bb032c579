"""The reply, once the calls are made. With tools in sight, the small model writes a poor one."""

import re
from collections.abc import Generator

from shared.base.words import longer_words
from shared.llm.embedded import coverage, tool_kinds, wishes
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.embedded.tool_format import inert, turns_of
from shared.llm.embedded.wishes import QUESTION, THANKS, UNCLEAR, WAIT, Wish
from shared.llm.wire import Json, text_of

DONT_KNOW = "I'm sorry, I don't know the answer to that."
# How a reply is begun for the model, so that it asks, or applies a rule to the one who asks.
ASK_BACK, AGREED = "Could you tell me", "Understood, I'll leave it"
YOU_ARE, SORRY = "You are on the {}", "I can't do that, because"
FIRST_PERSON = re.compile(r"(?i)\b(I|my|our|ours|mine|we|us)\b")
A_PLAN = re.compile(r"\b([A-Z][a-z]+) (?:plan|tier)\b")
FOR_SOME = re.compile(rf"[A-Z]\w+ (?:customers|members|users|accounts)\b|the {A_PLAN.pattern}")
A_PLAN_GIVES = re.compile(r"([A-Z][a-z]+) (?:adds|has|includes)\b")
HOW_TO = re.compile(r"(?i)\b(how|where) (do|can|to) ")
TELLING = re.compile(r"\d+|\w+(?=\W*$)")  # A result's figures, and its last word.
QUEUED = re.compile(r"(?i)queued\b")
PROSE = re.compile(r"[A-Z][^\n{}]{0,200}\.")
SENTENCE_END = re.compile(r"[a-z]{3}\.$")

TASK = "Reply to each message from its results. Give their figures, and add nothing of your own."
UNKNOWN = "Not known: {}"
NOT_MET = "Not done, since the condition is not met: {}"
HELD = "Nothing was done yet, as they asked. It can be done when they say so."
EXAMPLES = [
    (
        "Results:\nA new card was posted to kim. It arrives in 3 days.\n\nMessage: lost my card",
        "I've posted you a new card, and it arrives in 3 days.",
    ),
    (
        "Results:\nFine F-27 for ann: $15, unpaid.\n[hours] Hours: We open at 9 and close at 5. "
        "The cafe opens at 10.\n\nMessage: What do I owe? And when do you close?",
        "Your fine F-27 is for $15 and is unpaid. We close at 5.",
    ),
    ("Message: Don't renew it for now", "Understood, I'll leave it for now."),
    (
        "Results:\nJob 12 was opened for the caretaker.\nNot known: Is there a lift?\n\n"
        "Message: The radiator is cold. Is there a lift?",
        "I've opened job 12 for the caretaker. I don't know whether there is a lift.",
    ),
    (
        "Results:\n[rooms] Rooms: Gold members may book a room, for two hours.\n\nAbout them:\n"
        "Member omar: Silver, 2 loans.\n\nMessage: Can I book a room with my membership?",
        "You are a Silver member, so no: rooms are for Gold members.",
    ),
    (
        "Results:\nRefused. Members may see only their own loans.\n\nMessage: List Jo's loans",
        "I can't do that, because members may see only their own loans.",
    ),
    (
        "Results:\n[fines] Paying: Pay at the desk, by card. We don't take cash.\n\n"
        "Message: can i pay in coins or does it have to be a card",
        "We don't take cash, so please pay by card at the desk.",
    ),
    (
        "Results:\n[loans] Limits: Silver members may borrow 4 books. Gold adds 8 more, and maps."
        "\n\nAbout them:\nMember ann: Gold, 1 loan.\n\nMessage: Am I allowed to take out a map?",
        "You are a Gold member, so yes: Gold includes maps.",
    ),
    ("Message: Great, ta", "You're welcome!"),
    (
        "Results:\n[returns] Returns: Books can be left in the box by the door. Open its flap and "
        "push them in.\n\nMessage: How do I return a book at night?",
        "Leave it in the box by the door: open the flap and push it in.",
    ),
]


class Reply:
    def __init__(self, step: Drafting, wished: list[Wish], left_undone: list[str]) -> None:
        self.step, self.wished, self.left_undone = step, wished, left_undone
        self.calls, self.messages = step.progress.calls, step.body["messages"]
        searches = tool_kinds.names(list(filter(tool_kinds.searches, step.tools)))
        self.searched = [done for done in self.calls if done.name in searches]
        self.found = [done.result for done in self.searched]
        self.quote = ""  # What the model takes, from all that was found, to be the answer.
        self.about_them = [text_of(m) for m in self.messages[1:] if m["role"] == "system"]

    def write(self) -> Generator[str, None, str]:
        self.step.note = ""
        if self.step.lacking and not self.found:
            return (yield from self.step.excuse())
        results = [done.result for done in self.calls]
        if self.found:
            is_answered, self.quote = self.coverage()
            if not is_answered:
                results = [result for result in results if result not in self.found]
                if not results:
                    yield DONT_KNOW
                    return DONT_KNOW
                results.append(UNKNOWN.format(self.asked()))
        if not self.turns_on_them():
            self.about_them = []  # Or they would be recited.
        elif self.found and (plan := self.their_plan()) and not self.is_about_their_account():
            self.about_them = [f"They are on the {plan[0]}."]
        deeds = [done.result for done in self.calls if done not in self.searched]
        if (
            self.step.progress.rejected
            and self.quote
            and deeds
            and all(map(PROSE.fullmatch, deeds))
        ):
            return (yield from self.part_by_part(deeds))
        begun = self.beginning()
        yield begun
        prompt = self.prompt(results + self.left_undone, begun)
        prompt = prompt._replace(hopeless=self.has_said_it_all)
        text = begun + (yield from self.step.words(prompt))
        return text if text.strip() else (yield from self.step.excuse())

    def part_by_part(self, deeds: list[str]) -> Generator[str, None, str]:
        """Told that it left out one part, the model would write that and drop the other."""
        told = " ".join([*deeds, ""])
        yield told
        asked = inert("\n".join(["Results:", *self.found, "", f"Message: {self.asked()}"]))
        return told + (yield from self.step.words(self.after_the_examples([("user", asked)])))

    def has_said_it_all(self, so_far: str) -> bool:
        """With the results told and no question left, it would go on to echo the message."""
        if self.wanted(QUESTION) or self.found or self.left_undone or not self.step.progress.news:
            return False
        if not SENTENCE_END.search(so_far):
            return False
        results, said = [done.result.lower() for done in self.calls], so_far.lower()
        is_inside_an_address = re.search(re.escape(said.split()[-1]) + r"\w", " ".join(results))
        needed = {word for result in results for word in TELLING.findall(result)}
        return not is_inside_an_address and all(word in said for word in needed)

    def wanted(self, *kinds: str) -> list[str]:
        return [wish.text for wish in self.wished if wish.kind in kinds]

    def asked(self) -> str:
        """What the searches were for."""
        return " ".join(str(value) for done in self.searched for value in done.values.values())

    def coverage(self) -> coverage.Verdict:
        facts = self.about_them if self.is_about_their_account() else []
        return coverage.judge(self.step.ask, "\n".join([*facts, *self.found]), self.asked())

    def turns_on_them(self) -> bool:
        """Whether a question's answer depends on what later system messages say of the asker."""
        if not self.found:
            return bool(self.wanted(QUESTION)) and not self.calls
        asked, message = " ".join(self.wanted(QUESTION)), self.message()
        if not (asked and FIRST_PERSON.search(f"{asked} {message}")) or HOW_TO.search(message):
            return False
        is_for_some = self.their_plan_is_named() or FOR_SOME.search(self.quote)
        return self.is_about_their_account() or bool(is_for_some)

    def is_about_their_account(self) -> bool:
        return bool(longer_words(" ".join(self.about_them)) & longer_words(self.asked()))

    def their_plan(self) -> re.Match[str] | None:
        return A_PLAN.search(" ".join(self.about_them))

    def their_plan_is_named(self) -> bool:
        plan = self.their_plan()
        return plan is not None and plan[1] in " ".join(self.found)

    def beginning(self) -> str:
        if self.calls and all(done.result.startswith("Refused") for done in self.calls):
            return SORRY
        if self.wanted(UNCLEAR) and not self.calls:
            return ASK_BACK
        if self.wanted(WAIT) and not (self.calls or self.wanted(QUESTION)):
            return AGREED
        if not ((plan := self.their_plan()) and self.found and len(self.wished) == 1):
            return ""
        if not (
            self.their_plan_is_named() or FOR_SOME.search(self.quote) or "plan" in self.asked()
        ):
            return ""
        # Left free, the model gives them whichever plan the article is about. And until it has
        # itself said that a thing is for others, it tells them yes.
        you_are = YOU_ARE.format(plan[0])
        if (gives := A_PLAN_GIVES.match(self.quote)) and gives[1] != plan[1]:
            return f"{self.quote.rstrip(' .')}. {you_are}, so"
        sentences = re.split(r"(?<=[.:])\s+", "\n".join(self.found))
        rules = [each for each in sentences if each.endswith(".") and FOR_SOME.search(each)]
        return f"{rules[0]} {you_are}, so" if rules and not self.their_plan_is_named() else you_are

    def message(self) -> str:
        """Their own words, unless the model would get lost in them, or echo their news."""
        message = wishes.their_own_words(self.step.progress.request)
        only_news = self.wanted(WAIT, THANKS) and not self.calls
        if only_news or len(message) > wishes.LONG_MESSAGE:
            return " ".join(wish.text for wish in self.wished)
        return message

    def prompt(self, results: list[str], begun: str) -> Prompt:
        progress, message = self.step.progress, self.message()
        if self.calls and all(QUEUED.match(done.result) for done in self.calls):
            message = "Is that all?"  # Nothing has happened yet, so there is nothing to report.
            results = list(dict.fromkeys(results))
        headed = {"Results:": results, "About them:": self.about_them}
        parts = ["\n".join([heading, *lines]) for heading, lines in headed.items() if lines]
        turns = [
            *_spoken(self.messages[: progress.start]),
            ("user", inert("\n\n".join([*parts, f"Message: {message}"]))),
            *_spoken(self.messages[progress.start + 1 :]),  # A reply that was turned down, and why.
        ]
        return self.after_the_examples(turns, begun)

    def after_the_examples(self, turns: list[Turn], begun: str = "") -> Prompt:
        """The caller's instructions come after ours, so that they have the last word."""
        instructions = instructions_in(self.messages)
        if self.step.constant:
            return Prompt(turns, examples() + instructions, begun)
        return Prompt(instructions + turns, examples(), begun)


def instructions_in(messages: list[Json]) -> list[Turn]:
    return turns_of([m for m in messages[:1] if m["role"] in ("system", "developer")], [])


def _spoken(messages: list[Json]) -> list[Turn]:
    said = [m for m in messages if m["role"] in ("user", "assistant") and not m.get("tool_calls")]
    return turns_of(said, [])


def examples() -> list[Turn]:
    return worked(TASK, EXAMPLES)
