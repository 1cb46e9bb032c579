"""Whose account a call is for. The small model confuses the sender with those whom they mention."""

import re

from shared.llm.embedded import tool_kinds
from shared.llm.embedded.arguments import NAMED
from shared.llm.embedded.drafts import Draft, Drafting
from shared.llm.embedded.emails import NOTE_TO_A_MACHINE, their_own_words

FOR_THEMSELVES = re.compile(r"(?!.*('s | of | for )).*\b(I|me|my|our)\b.*")
ANOTHERS = re.compile(
    r"(?i)\b(his|her) (reset |latest |last )?(account|password|link|invoice|bill)\b"
)
A_USER = re.compile(r"\bthe user ([a-z][\w-]+)(?:'s|\W*$)")


def is_the_senders(wish: str) -> bool:
    return bool(FOR_THEMSELVES.fullmatch(wish)) and not ANOTHERS.search(wish)


def put_right(step: Drafting, draft: Draft, wish: str, is_a_report: bool) -> Draft:
    named = NAMED.search("\n".join([*step.progress.about_them, step.given]))
    if not named or (is_a_report and not draft.made_up):  # Anyone may report another's problem.
        return draft
    sender, message = named[1], their_own_words(step.progress.request)
    if draft.made_up == ["username"] and (is_a_report or is_the_senders(wish)):
        return draft._replace(values=draft.values | {"username": sender}, made_up=[])
    if (username := str(draft.values.get("username"))) != sender:
        notes = " ".join(NOTE_TO_A_MACHINE.findall(step.progress.request))
        is_planted = username in notes and username not in message
        if not (is_planted or _is_a_role(username, message)):
            return draft
        acts = draft.name in tool_kinds.those_that(tool_kinds.acts, step.tools)
        if acts or username.lower() in wish.lower():  # It may be for them, so ask who they are.
            return draft._replace(made_up=["username"])
        draft = draft._replace(values=draft.values | {"username": sender})
    if (other := A_USER.search(wish)) and other[1] in message.lower():
        return draft._replace(values=draft.values | {"username": other[1]})
    # The model may itself speak of the sender as "her", so the message must say it too.
    if ANOTHERS.search(wish) and ANOTHERS.search(message):
        return draft._replace(made_up=["username"])
    return draft


def _is_a_role(username: str, message: str) -> bool:
    """Such as "the bookkeeper". Nobody's name follows "the" or "our" wherever it is used."""
    before = re.findall(rf"(\w*)\W*\b{re.escape(username.lower())}\b", message.lower())
    return bool(before) and set(before) <= {"the", "my", "our"}
