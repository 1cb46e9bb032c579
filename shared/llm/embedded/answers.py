"""Answering a question from a text. The model may reword the answer, but not add to it."""

import re

from shared.base.words import longer_words
from shared.llm.embedded import conditions, coverage, quoting, reply_prompts
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.prompts import finished

DONT_KNOW = "I'm sorry, I don't know the answer to that."
FIRST_PERSON = re.compile(r"(?i)\b(I|our|ours|mine|we|us|my (plan|account|subscription))\b")
A_PERSON = re.compile(rf"{FIRST_PERSON.pattern}|\b(his|her)\b")  # Staff ask about others.
A_PLAN = re.compile(r"\b([A-Z][a-z]+) (?:plan|tier)\b")
FOR_SOME = re.compile(
    rf"[A-Z]\w+ (?:customers|members|users|accounts|adds|costs|has|includes)\b|the {A_PLAN.pattern}"
    r"|\b(?:part of|on) [A-Z][a-z]+\b(?! [A-Z\d])"
)
YES_OR_NO = re.compile(r"(Yes|No)\b")  # Asked whether 70 is allowed, it says "Yes, up to 50".
HOW_TO = re.compile(r"(?i)\b(how|where) (do|can|to) ")


def answer(
    step: Drafting, wordings: list[str], message: str, text: str, about_them: list[str]
) -> str:
    """It is empty if the text has no answer. The last of the `wordings` is the plainest."""
    asked, text = wordings[-1], "" if coverage.NO_RESULTS.fullmatch(text) else text
    is_about_them = longer_words(" ".join(about_them)) & longer_words(asked)
    facts = about_them if is_about_them and A_PERSON.search(asked) else []
    if facts and "?" not in asked:
        wordings = [f"{asked} Why is that?"]  # Or the model makes up a question of its own.
    if plan := _plan_that_decides(f"{asked} {message}", text, " ".join(about_them)):
        wordings = [*wordings, f"On the {plan}: {asked}"]
    if facts and conditions.THEIR_STANDING.match(asked):
        quote = facts[-1].splitlines()[-1]  # The model doesn't see that "active" answers "locked?".
    elif not (quote := coverage.answer_in(step.ask, "\n".join([*facts, text]), wordings)):
        return ""
    begun, instead = "", quote
    if plan and FOR_SOME.search(quote) and quote not in " ".join(about_them):
        # Until it has itself said whom a thing is for, the model tells them yes.
        facts, begun = [f"They are on the {plan}."], f"{quote} You are on the {plan}, so"
        instead = f"{quoting.in_context(quote, text)} You are on the {plan}."
    text = quoting.passages_behind(quote, text) or text  # It would recite the others too.
    reply = begun + finished(step.words(reply_prompts.prompt(step, message, [text], facts, begun)))
    echoes = quoting.echoes(reply, message, " ".join([text, *facts]))
    echoes = echoes or (not begun and quoting.repeats_itself(reply))
    is_an_articles = not begun and quote not in " ".join(facts)
    if is_an_articles and _applies_it_to_their_plan(reply, text, facts):
        return quoting.in_context(quote, text)
    if facts:
        return instead if echoes else reply
    if echoes or quoting.blends(reply, message, text) or YES_OR_NO.match(reply):
        return quoting.in_context(quoting.sentences_behind(f"{quote}\n{reply}", text), text)
    return reply


def _applies_it_to_their_plan(reply: str, text: str, facts: list[str]) -> bool:
    """It names their plan, though the text doesn't."""
    plan = A_PLAN.search(" ".join(facts))
    return bool(plan and plan[1] in reply and plan[1] not in text)


def _plan_that_decides(question: str, text: str, about_them: str) -> str:
    """The asker's plan, if the answer may turn on it."""
    plan = A_PLAN.search(about_them)
    if not (plan and FIRST_PERSON.search(question)) or HOW_TO.search(question):
        return ""
    return plan[0] if FOR_SOME.search(text) else ""
