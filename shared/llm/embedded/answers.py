"""Answering a question from a text. The less sure the model is, the less it may reword."""

import re

from shared.base.words import asked_about, longer_words, stems
from shared.llm.embedded import coverage, quoting, reply_prompts
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.prompts import finished

DONT_KNOW = "I'm sorry, I don't know the answer to that."
UNSURE = "I'm not sure, but this may help: {}"
FIRST_PERSON = re.compile(r"(?i)\b(I|our|ours|mine|we|us|my (plan|account|subscription))\b")
A_PERSON = re.compile(rf"{FIRST_PERSON.pattern}|\b(his|her)\b")  # Staff ask about others.
A_PLAN = re.compile(r"\b([A-Z][a-z]+) (?:plan|tier)\b")
FOR_SOME = re.compile(
    rf"[A-Z]\w+ (?:customers|members|users|accounts|adds|costs|has|includes)\b|the {A_PLAN.pattern}"
    r"|\b(?:part of|on) [A-Z][a-z]+\b(?! [A-Z\d])"
)
HOW_TO = re.compile(r"(?i)\b(how|where) (do|can|to) ")


def answer(step: Drafting, asked: str, message: str, text: str, about_them: list[str]) -> str:
    """It is empty if the text has no answer. `asked` is the question in the `message`."""
    text = "" if coverage.NO_RESULTS.fullmatch(text) else text
    is_about_them = longer_words(" ".join(about_them)) & longer_words(asked)
    facts = about_them if is_about_them and A_PERSON.search(asked) else []
    if facts and "?" not in asked:
        asked += " Why is that?"  # Or the model makes up a question that no record answers.
    chance, quote = coverage.judge(step.ask, "\n".join([*facts, text]), asked)
    plan = _plan_that_decides(f"{asked} {message}", quote, " ".join(about_them))
    if plan and chance < coverage.POSSIBLE:  # It didn't know that the quote is about their plan.
        chance, quote = coverage.judge(step.ask, text, f"On the {plan}: {asked}")
        plan = plan if chance >= coverage.SURE else ""
    headed = f"{quoting.heading_of(quote, text)} {quote}"
    if chance < coverage.POSSIBLE or (not facts and _is_beside_the_point(headed, asked, chance)):
        return ""
    if quote in " ".join(facts) and chance < coverage.SURE:
        return ""  # A record can't be offered as something that may help.
    begun, instead = "", quote
    if plan and chance >= coverage.LIKELY:
        # Until it has itself said whom a thing is for, the model tells them yes.
        facts, begun = [f"They are on the {plan}."], f"{quote} You are on the {plan}, so"
        instead = f"{quoting.in_context(quote, text)} You are on the {plan}."
    if chance < coverage.SURE and not facts:
        return UNSURE.format(quoting.in_context(quote, text))
    reply = begun + finished(step.words(reply_prompts.prompt(step, message, [text], facts, begun)))
    echoes = quoting.echoes(reply, message, " ".join([text, *facts]))
    if facts:
        return instead if echoes else reply
    if echoes or quoting.blends(reply, message, text):
        return quoting.in_context(quoting.sentences_behind(f"{quote}\n{reply}", text), text)
    return reply


def _is_beside_the_point(quote: str, question: str, chance: float) -> bool:
    """The less sure the model is, the more of the question's words the quote must have."""
    needed = (chance < coverage.SURE) + (chance < coverage.LIKELY)
    return len(stems(quote) & asked_about(question)) < needed


def _plan_that_decides(question: str, quote: str, about_them: str) -> str:
    """The asker's plan, if the answer turns on it."""
    plan = A_PLAN.search(about_them)
    if not (plan and FIRST_PERSON.search(question)) or HOW_TO.search(question):
        return ""
    return plan[0] if FOR_SOME.search(quote) and quote not in about_them else ""
