"""The reply to a person's message, once the calls are made."""

import re
from collections.abc import Generator

from shared.base.words import longer_words
from shared.llm.embedded import (
    accounts,
    answers,
    conditions,
    coverage,
    quoting,
    reply_prompts,
    reports,
    tool_kinds,
    wishes,
)
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.emails import their_own_words, their_question
from shared.llm.embedded.progress import Done, is_a_refusal
from shared.llm.embedded.prompts import finished
from shared.llm.embedded.subjects import QUESTION_BACK
from shared.llm.embedded.third_parties import THE_RULE
from shared.llm.embedded.wishes import PROBLEM, QUESTION, REQUEST, THANKS, UNCLEAR, WAIT, Wish
from shared.llm.wire import text_of

DONT_KNOW_PART = "I don't know the answer to your other question."
# How a reply is begun for the model, so that it agrees or refuses.
AGREED = "Understood, I'll leave it"
SORRY = "I can't do that, because"
TELLING = re.compile(r"\d+|\w+(?=\W*$)")  # A result's figures, and its last word.
DATA = re.compile(r"""\[?\s*\{|\[\s*["']""")  # It has no sentences to quote.
YOU = re.compile(r"(?i)\byour?\b")
MAY_NOT_KNOW = re.compile(r"(?i)\b(don't|do not) know")
QUEUED = re.compile(r"(?i)queued\b")
PROSE = re.compile(r"\w[^\n{}]{0,200}\.")
SENTENCE_END = re.compile(r"[a-z]{3}\.$")

NOT_MET = "Not done, since the condition is not met: {}"
LEFT_ALONE = "The account is {}, so I have left it as it is."
HELD = "Nothing was done yet, as they asked. It can be done when they say so."


class Reply:
    def __init__(self, step: Drafting, wished: list[Wish], left_undone: list[str]) -> None:
        self.step, self.wished, self.left_undone = step, wished, left_undone
        self.calls = step.progress.calls
        searches = tool_kinds.those_that(tool_kinds.searches, step.tools)
        self.searched = [
            done for done in self.calls if done.name in searches and not DATA.match(done.result)
        ]
        self.deeds = [done.result for done in self.calls if done not in self.searched]
        self.is_alone = len(self.calls) == 1
        if self.deeds and len(wished) == 1 and wished[0].doubted:
            self.searched = []  # The tool was used only because the search had no answer.
        if self.searched and _query_of(self.searched[-1]) == THE_RULE:
            self.searched = self.searched[-1:]  # The searches before it found no answer.
        if len(self.searched) == len(self.calls) == 2 and len(wished) == 1:
            # The first search found no answer, so only what the second adds is worth reading.
            first, second = self.searched
            new = [each for each in quoting.passages(second.result) if each not in first.result]
            self.searched, self.is_alone = [second._replace(result="\n".join(new))], True
        self.found: dict[str, str] = {}
        self.about_them = step.progress.about_them

    def write(self) -> Generator[str, None, str]:
        """What was done, and then each question by itself. Together, the model garbles them."""
        self.step.note = ""
        if self.step.lacking and not self.searched:
            return (yield from self.step.excuse())
        if not self.calls and (text := self.standing_that_stopped_it() or self.ignorance()):
            yield text
        elif not self.calls:
            text = yield from self.talk()
        elif not self.deeds and not any(map(self.found_in, self.searched)):
            yield (text := answers.DONT_KNOW)
        else:
            parts = [self.report()] if self.deeds else []
            answered = quoting.said_once(map(self.answer, self.searched))
            parts += sorted(answered, key=lambda part: part == DONT_KNOW_PART)  # That comes last.
            text = " ".join(filter(None, parts))
            yield text
        return text if text.strip() else (yield from self.step.excuse())

    def standing_that_stopped_it(self) -> str:
        """Told that a condition on their account is not met, the model says that it is."""
        progress = self.step.progress
        if not any(conditions.is_in_their_record(w.condition, progress) for w in self.wished):
            return ""
        standing = accounts.standing_in(self.about_them)
        return LEFT_ALONE.format(standing.state) if standing and self.left_undone else ""

    def ignorance(self) -> str:
        """Told to say so when no tool has the answer, the model makes one up all the same."""
        instructions = " ".join(text_of(message) for message in self.step.body["messages"][:1])
        asked = self.wanted(QUESTION) or self.wanted(REQUEST, PROBLEM)
        if not asked or self.left_undone or not MAY_NOT_KNOW.search(instructions):
            return ""
        given = "\n".join([instructions, *self.about_them, *self.earlier_replies()])
        return "" if coverage.answer_in(self.step.ask, given, asked) else answers.DONT_KNOW

    def earlier_replies(self) -> list[str]:
        return [text for role, text in self.step.progress.earlier if role == "assistant"]

    def talk(self) -> Generator[str, None, str]:
        """The reply when no tool was used."""
        if self.wanted(UNCLEAR):
            yield QUESTION_BACK
            return QUESTION_BACK
        begun = AGREED if self.wanted(WAIT) and not self.wanted(QUESTION) else ""
        about_them = self.about_them if self.wanted(QUESTION) else []  # Or they would be recited.
        yield begun
        prompt = reply_prompts.prompt(
            self.step, self.message(), self.left_undone, about_them, begun
        )
        return begun + (yield from self.step.words(prompt))

    def report(self) -> str:
        """What the tools did."""
        told = dict.fromkeys(result.removeprefix("Refused. ") for result in self.deeds)
        their_words = " ".join(told) if all(map(PROSE.fullmatch, self.deeds)) else ""
        if their_words and self.searched:
            return their_words
        message, results = self.message(), self.deeds
        if all(map(QUEUED.match, results)):  # Nothing has happened, so there is nothing to report.
            message, results, their_words = "Is that all?", list(dict.fromkeys(results)), ""
        begun = SORRY if all(map(is_a_refusal, results)) else ""
        prompt = reply_prompts.prompt(self.step, message, results + self.left_undone, [], begun)
        text = begun + finished(self.step.words(prompt._replace(hopeless=self.has_said_it_all)))
        if begun or not their_words:
            return text
        used = [str(tool) for tool in self.step.tools if tool["name"] in self.step.progress.used]
        names = " ".join(self.people())
        is_faithful = reports.is_faithful(text, their_words, message, " ".join(used), names)
        return text if is_faithful and not self.mistakes_who_asked(text) else their_words

    def people(self) -> list[str]:
        return [str(v) for done in self.calls for k, v in done.values.items() if "user" in k]

    def mistakes_who_asked(self, text: str) -> bool:
        """It says "you" of what was done for somebody else, or takes the sender for two people."""
        sender = " ".join(self.about_them).partition("\n")[0]  # Others' records may follow.
        is_another = (each not in sender or each in longer_words(text) for each in self.people())
        return bool(sender and YOU.search(text)) and any(is_another)

    def answer(self, search: Done) -> str:
        asked, found = _query_of(search), self.found_in(search)
        if not found and self.is_answered_by_a_tool(asked):
            return ""  # That was for the report to answer.
        return found or DONT_KNOW_PART

    def is_answered_by_a_tool(self, asked: str) -> bool:
        results = "\n".join(self.deeds)
        return bool(coverage.answer_in(self.step.ask, results, [asked]))

    def found_in(self, search: Done) -> str:
        """The answer that this search gave, if any."""
        if (asked := _query_of(search)) not in self.found:
            message = self.message() if self.is_alone else asked
            wordings = self.wordings_of(asked)
            found = answers.answer(self.step, wordings, message, search.result, self.about_them)
            self.found[asked] = found
        return self.found[asked]

    def wordings_of(self, asked: str) -> list[str]:
        """Restating a question may lose the detail that matters, so their own words count too."""
        progress = self.step.progress
        if len(self.wished) > 1 or asked == THE_RULE:
            return [asked]
        if progress.earlier:
            return [self.wished[0].text]  # Their words may hold only half of the question.
        return [their_question(progress.request), self.wished[0].text]

    def has_said_it_all(self, so_far: str) -> bool:
        """With the results told and no question left, it would go on to echo the message."""
        if self.wanted(QUESTION) or self.left_undone or not self.step.progress.news:
            return False
        if not SENTENCE_END.search(so_far):
            return False
        results, said = [result.lower() for result in self.deeds], so_far.lower()
        is_inside_an_address = re.search(re.escape(said.split()[-1]) + r"\w", " ".join(results))
        needed = {word for result in results for word in TELLING.findall(result)}
        return not is_inside_an_address and all(word in said for word in needed)

    def wanted(self, *kinds: str) -> list[str]:
        return [wish.text for wish in self.wished if wish.kind in kinds]

    def message(self) -> str:
        """Their own words, unless the model would get lost in them, or echo their news."""
        message = their_own_words(self.step.progress.request)
        only_news = self.wanted(WAIT, THANKS) and not self.calls
        if only_news or len(message) > wishes.LONG_MESSAGE:
            return " ".join(wish.text for wish in self.wished)
        return message


def _query_of(search: Done) -> str:
    return " ".join(map(str, search.values.values()))
