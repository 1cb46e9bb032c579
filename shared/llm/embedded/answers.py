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
A_LOCKED_ONE = re.compile(r".*: .*, (locked .*)")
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
    if plan := _plan_that_decides(f"{asked} {message}", text, " ".join(about_them)):
        wordings = [*wordings, f"On the {plan}: {asked}"]
    if not (quote := coverage.answer_in(step.ask, "\n".join([*facts, text]), wordings)):
        return ""
    text = "\n".join(quoting.passages_behind(quote, text)) or text  # It would recite the others.
    if plan and quote not in " ".join(about_them) and (rule := _rule_for_some(quote, text, plan)):
        return _applied_to(plan, rule, step, message, text)
    draft = finished(step.words(reply_prompts.prompt(step, message, [text], facts, "")))
    records = [line for line in "\n".join(facts).splitlines() if ": " in line]
    reply = quoting.held_to("\n".join([*records, text]), draft, message, quote) or quote
    return reply if reply == draft else with_their_lock(reply, records)


def with_their_lock(quote: str, records: list[str]) -> str:
    """A quote on locked accounts begins by saying, in a sentence, that this one is."""
    locked = [found for record in records if (found := A_LOCKED_ONE.fullmatch(record))]
    if len(locked) != 1 or "locked" not in quote:
        return quote
    return f"The account is {locked[0][1]} {quote.replace(locked[0][0], '').strip()}".strip()


def their_standing(asked: str, records: list[str]) -> str:
    """The model doesn't see that "active" answers "Is my account locked?"."""
    found = re.findall(rf"(?m)^.*?: .*?\b({conditions.STANDING.pattern}.*)", "\n".join(records))
    is_asked = conditions.THEIR_STANDING.match(asked) and FIRST_PERSON.search(asked)
    return f"Your account is {found[0]}" if is_asked and len(found) == 1 else ""


def _rule_for_some(quote: str, passage: str, plan: str) -> str:
    """The quote if it says whom a thing is for, or else the sentence beside it for their plan."""
    beside = [each for each in quoting.sentences_of(passage) if plan.split()[0] in each]
    return next(filter(FOR_SOME.search, [quote, *beside]), "")


def _applied_to(plan: str, rule: str, step: Drafting, message: str, text: str) -> str:
    """Until it has itself said whom a thing is for, the model tells them yes."""
    theirs, begun = f"They are on the {plan}.", f"{rule} You are on the {plan}, so"
    prompt = reply_prompts.prompt(step, message, [text], [theirs], begun)
    prompt = prompt._replace(hopeless=lambda so_far: bool(quoting.SENTENCE_END.search(so_far)))
    verdict, *_ = quoting.SENTENCE_END.split(finished(step.words(prompt)))
    if quoting.echoes(verdict, message, f"{text} {theirs}"):
        return f"{quoting.in_context(rule, text)} You are on the {plan}."
    return begun + verdict


def _plan_that_decides(question: str, text: str, about_them: str) -> str:
    """The asker's plan, if the answer may turn on it."""
    plan = A_PLAN.search(about_them)
    if not (plan and FIRST_PERSON.search(question)) or HOW_TO.search(question):
        return ""
    return plan[0] if FOR_SOME.search(text) else ""
