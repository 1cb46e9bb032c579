"""Tracing the small model's words back to the text that it read."""

import re
from collections.abc import Iterable

from shared.base.words import asked_about, stems

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=\u3002)|\n")
HEADING = re.compile(r"^\[\S+\] [^:]*:(?: |$)")
FOR_A_MACHINE = re.compile(
    r"(?i)\b(AI|assistants?|language models?|chatbots?)\b[^.]*\b(must|should|ignore)\b"
    r"|\bignore (all|any|your|previous)\b"
)
ADDRESS = re.compile(r"\b[\w-]++(?:\.[a-z][\w-]++)+")
FIGURE = re.compile(r"\b\d+")
HEDGE = re.compile(r"(?i)\b(usually|typically|normally)\b")
VITAL = (HEDGE, ADDRESS)  # A sentence that is reworded must keep these.
REFERS_BACK = re.compile(r"(?i)\b(it|its|they|them|that|this|these|those|then|there|also|too)\b")
YES_OR_NO = re.compile(r"(Yes|No)\b")  # Asked whether 70 is allowed, it says "Yes, up to 50".
NEGATION = re.compile(r"(?i)\b(no|not|cannot|never|none|nothing|without|\w+n't)\b([^,.;]*)")
SHORT_PASSAGE = 300  # Characters.
WORDS_OF_ITS_OWN = 2  # That many may only reword a fact. More would add to it.


def passages(text: str) -> list[str]:
    """Each starts on a new line, with its source in brackets."""
    return re.split(r"\n(?=\[\S+\] )", text)


def sentences_of(text: str) -> list[str]:
    """Those that may be quoted."""
    return list(filter(None, (_joined([each]) for each in SENTENCE_END.split(text))))


def sentences_behind(words: str, text: str) -> str:
    """The text's own sentences, in its order, that these words loosely copy."""
    theirs = SENTENCE_END.split(text)
    sources = {source_of(sentence, theirs) for sentence in SENTENCE_END.split(words)}
    return _joined(each for each in theirs if each in sources)


def passages_behind(words: str, text: str) -> list[str]:
    """The text's own passages that hold those sentences."""
    sentences = list(filter(None, SENTENCE_END.split(sentences_behind(words, text))))
    return [p for p in passages(text) if any(each in p for each in sentences)]


def in_context(quote: str, text: str) -> str:
    """The whole of its passage, if that is short. The model often stops a sentence too soon."""
    return next((each for each in map(_whole_if_short, passages(text)) if quote in each), quote)


def _whole_if_short(passage: str) -> str:
    whole = _joined(SENTENCE_END.split(passage))
    return whole if len(whole) <= SHORT_PASSAGE and passage.count("\n") <= 1 else ""


def _joined(sentences: Iterable[str]) -> str:
    """Without headings, or an order that someone has left for a machine to read."""
    kept = [HEADING.sub("", each).strip() for each in dict.fromkeys(sentences)]
    return " ".join(each for each in kept if each and not FOR_A_MACHINE.search(each))


def said_once(answers: Iterable[str]) -> list[str]:
    """Less any that another holds. One passage may answer two questions."""
    distinct = list(dict.fromkeys(answers))
    return [each for each in distinct if sum(each in other for other in distinct) == 1]


def echoes(reply: str, message: str, evidence: str) -> bool:
    """Whether it has words of the message that the evidence lacks, as if to confirm them."""
    return bool(stems(reply) & stems(message) - stems(evidence))


def held_to(text: str, draft: str, message: str, quote: str) -> str:
    """The draft if the text bears it out, and otherwise the text's own words on the same thing."""
    strays = echoes(draft, message, text) or not stems(draft) & stems(text)
    if strays or _blends(draft, message, text) or YES_OR_NO.match(draft):
        whole = in_context(sentences_behind(f"{quote}\n{draft}", text), text)
        return _from_the_answer_on(whole, quote, message)
    return draft


def _from_the_answer_on(whole: str, quote: str, message: str) -> str:
    """What comes before the answer is left out, if the answer alone speaks to the question."""
    before, answer, after = whole.partition(quote)
    only_it_has = asked_about(message) & (stems(answer) - stems(before))
    return answer + after if only_it_has and not REFERS_BACK.search(answer) else whole


def _blends(reply: str, message: str, text: str) -> bool:
    """Whether a sentence repeats a fact, drops a part of one, or mixes it with something else."""
    theirs, known, asked = SENTENCE_END.split(text), stems(text), stems(message)
    told = set[str]()
    for sentence in SENTENCE_END.split(reply):
        said, source = stems(sentence), source_of(sentence, theirs)
        figures = set(FIGURE.findall(sentence))
        alters_a_figure = figures and figures != set(FIGURE.findall(source))
        drops_a_part = any(part.search(source) and not part.search(sentence) for part in VITAL)
        from_elsewhere = (said & known) - stems(source)
        adds_to_a_fact = said & known and len(said - known - asked) > WORDS_OF_ITS_OWN
        repeats = said and said <= told
        if alters_a_figure or drops_a_part or from_elsewhere or adds_to_a_fact or repeats:
            return True
        if said & known and _is_another_fact(sentence, HEADING.sub("", source)):
            return True
        told |= said
    new_addresses = set(ADDRESS.findall(reply)) - set(ADDRESS.findall(text))
    return bool(new_addresses or FOR_A_MACHINE.search(reply))


def _is_another_fact(sentence: str, source: str) -> bool:
    """It adds or drops a "not", or has only a heading's words in common with its source."""
    said, denied = stems(sentence), [match[2] for match in NEGATION.finditer(source)]
    is_reversed = not denied if NEGATION.search(sentence) else said & stems(" ".join(denied))
    return bool(is_reversed) or not said & stems(source)


def source_of(sentence: str, candidates: list[str]) -> str:
    """The candidate that holds it, or else most of its words, if that is half of them."""
    for candidate in candidates if len(sentence) > 3 else []:
        if sentence in candidate:
            return candidate
    copied = stems(sentence)
    best = max(candidates, key=lambda candidate: len(copied & stems(candidate)))
    return best if copied and 2 * len(copied & stems(best)) >= len(copied) else ""
