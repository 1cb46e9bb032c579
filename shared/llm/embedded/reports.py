"""Whether the small model's report of what a tool did may be sent in place of the tool's words."""

import re

from shared.base.words import stems
from shared.llm.embedded.quoting import SENTENCE_END, WORDS_OF_ITS_OWN, echoes

DENIAL = re.compile(r"(?i)\b(can't|cannot|unable|couldn't|don't have access)\b")
PROMISE = re.compile(r"(?i)\b(I|we)('ll| will| can(?!'t))\b")
I_OR_WE = re.compile(r"\b(I|[Ww]e)\b")
MONEY = re.compile(r"[$£€][\d,.]*\d")


def is_faithful(draft: str, results: str, message: str, tools: str = "", names: str = "") -> bool:
    """It may borrow words that describe the `tools`, and say "you" in place of the `names`."""
    evidence = f"{results} {tools}"
    adds = _denies_or_promises(draft, results) or _speaks_for_itself(draft, evidence)
    return not (adds or echoes(draft, message, evidence) or _drops(draft, results, names))


def _denies_or_promises(draft: str, results: str) -> bool:
    """A report may have a denial or a promise only if a result does."""
    return any(kind.search(draft) and not kind.search(results) for kind in (DENIAL, PROMISE))


def _speaks_for_itself(draft: str, evidence: str) -> bool:
    """Whether a sentence with "I" or "we" has a word that the evidence lacks, other than "sent"."""
    its_own = filter(I_OR_WE.search, SENTENCE_END.split(draft))
    return bool(stems(" ".join(its_own)) - stems(f"{evidence} sent"))


def _drops(draft: str, results: str, names: str) -> bool:
    """A near copy must keep every word. One in another style or language must keep each sum."""
    if len(stems(draft) - stems(results)) > WORDS_OF_ITS_OWN:
        return any(each not in draft for each in MONEY.findall(results))
    return bool(stems(results) - stems(f"{draft} {names}"))
