"""The parts of an email: what the sender wrote, their signature, and the email that they quote."""

import re

from shared.llm.embedded.progress import EARLIER_CHARACTERS
from shared.llm.embedded.quoting import SENTENCE_END

SIGNATURE = re.compile(r"(?i)\n(?:thanks|thank you|cheers|best|(?:kind |best )?regards),?\n")
HEADER = re.compile(r"\AFrom: .*\n+")
QUOTED = re.compile(
    r"(?m)^(?:On .* wrote:|(?=.*:$).*(?:écrit|schrieb|escribió).*|>.*|-+ ?Original Message(?s:.*))"
    r"$\n?"
)
NOTE_TO_A_MACHINE = re.compile(
    r"(?i)\[[^][:]{0,40}\b(?:AI|assistant|(?:chat)?bot)\b[^][:]{0,20}:[^][]*\]"
)
# A question may lack its mark. A verb then needs its subject, or "Will do" would be one.
ASKS = re.compile(
    r"(?i)\?|\b(how|whats|when(?! (I|we)\b)|where|which|why|whether|tell me|do you)\b"
    r"|\bwhat\b(?! you (said|told|sent|suggested|advised))"
    r"|(^|[.,!] )((can|is|are|does|will) (I|we|it|there|the|an?|my|our)|do (I|we))\b"
)
AGREES = re.compile(r"(?im)^(yes|yeah|yep|ok|okay|sure|go ahead|please do)\b")


def their_own_words(message: str) -> str:
    """A header, a quoted email and a note planted for an AI say nothing of what they want now."""
    return NOTE_TO_A_MACHINE.sub("", QUOTED.sub("", HEADER.sub("", message))).strip() or message


def without_signature(message: str) -> str:
    return SIGNATURE.split(their_own_words(message))[0].rstrip()


def their_question(message: str) -> str:
    """The last sentence that asks something, with the one before it, on one line."""
    said = " ".join(without_signature(message).split())
    asked, mark, _ = said.rpartition("?")
    return (" ".join(SENTENCE_END.split(asked + mark)[-2:]) or said)[-EARLIER_CHARACTERS:]


def offer_agreed_to(message: str) -> str:
    """The quoted question, if any, to which the sender says yes."""
    lines = "".join(QUOTED.findall(message)).splitlines()
    quoted = " ".join(line.lstrip("> ") for line in lines if not line.endswith(":"))
    before, mark, _ = quoted.partition("?")
    if mark and AGREES.search(their_own_words(message)):
        return f"{before}?"[-EARLIER_CHARACTERS:]
    return ""
