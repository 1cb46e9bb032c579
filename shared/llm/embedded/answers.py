"""Answering a question from a text. The model may reword the answer, but not add to it."""

import re

from shared.base.words import longer_words
from shared.llm.embedded import choices, coverage, quoting, reply_prompts
from shared.llm.embedded.accounts import A_PLAN, THEIR_STANDING, standing_in
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.prompts import finished

DONT_KNOW = "I'm sorry, I don't know the answer to that."
FIRST_PERSON = re.compile(r"(?i)\b(I|our|ours|mine|we|us|my (plan|account|login|subscription))\b")
A_PERSON = re.compile(rf"{FIRST_PERSON.pattern}|\b(his|her)\b")  # Staff ask about others.
FOR_SOME = re.compile(
    rf"[A-Z]\w+ (?:customers|members|users|accounts|adds|costs|has|includes)\b|the {A_PLAN.pattern}"
    r"|\b(?:part of|on) [A-Z][a-z]+\b(?! [A-Z\d])"
)
HOW_TO = re.compile(r"(?i)\b(how|where) (do|can|to) ")


def answer(
    step: Drafting, wordings: list[str], message: str, text: str, about_them: list[str]
) -> str:
    """It is empty if the text has no answer. The last of the `wordings` is the plainest."""
    asked, text = wordings[-1], "" if coverage.NO_RESULTS.fullmatch(text) else text
    is_about_them = longer_words(" ".join(about_them)) & longer_words(asked)
    facts = about_them if is_about_them and A_PERSON.search(asked) else []
    if standing := their_standing(asked, about_them):
        return standing
    if facts and "?" not in asked:
        wordings = [f"{asked} Why is that?"]  # Or the model makes up a question of its own.
    plan = _plan_that_decides(f"{asked} {message}", text, " ".join(about_them))
    quote = coverage.answer_in(step.ask, "\n".join([*facts, text]), wordings)
    if not quote:
        return ""
    if plan:  # No passage alone says what "our plan" has.
        wordings = [f"On the {plan}: {wordings[0]}", *wordings[1:]]
    quote = choices.checked(step.ask, quote, text, wordings)
    if not quote:
        return ""
    text = "\n".join(quoting.passages_behind(quote, text)) or text  # It would recite the others.
    if plan and quote not in " ".join(about_them):
        if FOR_SOME.search(quote) and not asked.startswith("What"):  # That needs no verdict.
            return _applied_to(plan, quote, step, message, text)
        if rules := _rules_for(plan, text):  # Either these or the quote may be what was asked.
            return _left_to_them(plan, quoting.sentences_behind(f"{quote}\n{rules}", text), text)
    draft = finished(step.words(reply_prompts.prompt(step, message, [text], facts, "")))
    records = [line for line in "\n".join(facts).splitlines() if ": " in line]
    reply = quoting.held_to("\n".join([*records, text]), draft, message, quote) or quote
    return reply if reply == draft else with_their_lock(reply, records)


def with_their_lock(quote: str, records: list[str]) -> str:
    """A quote on locked accounts begins by saying, in a sentence, that this one is."""
    standing = standing_in(records)
    if not (standing and standing.state.startswith("locked") and "locked" in quote):
        return quote
    return f"The account is {standing.in_full} {quote.replace(standing.record, '').strip()}".strip()


def their_standing(asked: str, records: list[str]) -> str:
    """The model doesn't see that "active" answers "Is my account locked?"."""
    standing = standing_in(records)
    is_asked = THEIR_STANDING.match(asked) and FIRST_PERSON.search(asked)
    return f"Your account is {standing.in_full}" if standing and is_asked else ""


def _rules_for(plan: str, passage: str) -> str:
    named = [each for each in quoting.sentences_of(passage) if plan.split()[0] in each]
    return "\n".join(filter(FOR_SOME.search, named))


def _left_to_them(plan: str, rule: str, text: str) -> str:
    return f"{quoting.in_context(rule, text)} You are on the {plan}."


def _applied_to(plan: str, rule: str, step: Drafting, message: str, text: str) -> str:
    """Until it has itself said whom a thing is for, the model tells them yes."""
    theirs, begun = f"They are on the {plan}.", f"{rule} You are on the {plan}, so"
    prompt = reply_prompts.prompt(step, message, [text], [theirs], begun)
    prompt = prompt._replace(hopeless=lambda so_far: bool(quoting.SENTENCE_END.search(so_far)))
    verdict = quoting.SENTENCE_END.split(finished(step.words(prompt)))[0]
    echoes = quoting.echoes(verdict, message, f"{text} {theirs}")
    if echoes or not _follows(verdict, plan, rule, text):
        return _left_to_them(plan, rule, text)
    return begun + verdict


def _follows(verdict: str, plan: str, rule: str, text: str) -> bool:
    """A yes needs a rule that names their plan, and a no needs one that doesn't.

    A plan that is listed after the rule may well have all that the earlier ones do.
    """
    name = plan.split()[0]
    if quoting.NEGATION.search(verdict):
        return name not in rule + text.partition(rule)[2]
    return name in rule and not quoting.NEGATION.search(rule)


def _plan_that_decides(question: str, text: str, about_them: str) -> str:
    """The asker's plan, if the answer may turn on it."""
    plan = A_PLAN.search(about_them)
    if not (plan and FIRST_PERSON.search(question)) or HOW_TO.search(question):
        return ""
    return plan[0] if FOR_SOME.search(text) else ""
