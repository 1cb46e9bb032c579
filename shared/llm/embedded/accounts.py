"""Reading an account's record, such as "Account kim: Gold plan, locked since May."."""

import re
from collections.abc import Sequence
from typing import NamedTuple

A_PLAN = re.compile(r"\b([A-Z][a-z]+) (?:plan|tier)\b")
A_RECORD = re.compile(rf"\w+ \S+: {A_PLAN.pattern},")
STATE = r"(?:(?:un)?b?locked(?: out)?|active|suspended|frozen)\b"
WITH_A_STATE = re.compile(rf"(?m)^[^:\n]*: .*?\b(({STATE}).*)")
# A question or a condition that is about nothing else.
THEIR_STANDING = re.compile(
    r"(?i)(?:(?:check|if|whether|I|I'm|we|we're|my|our|the|account(?:'s)?|login|am|is|are|isn't|not"
    rf"|still|has|have|been|got|shows?|showing|marked|as) )*{STATE}"
    r"(?: (?:on|at) your (?:side|end))?\W*$"
)


class Standing(NamedTuple):
    record: str
    in_full: str  # Such as "locked since May."
    state: str  # Such as "locked".


def standing_in(records: Sequence[str]) -> Standing | None:
    """Of several accounts, any might be somebody else's, so there must be just one."""
    found = list(WITH_A_STATE.finditer("\n".join(records)))
    return Standing(found[0][0], found[0][1], found[0][2]) if len(found) == 1 else None
