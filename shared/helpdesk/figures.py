"""The figures, ids and addresses in a text, in a form that can be compared with another's."""

import re
from typing import NamedTuple

WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
VALUES = {word: n for n, word in enumerate(WORDS)} | {
    "once": 1,
    "twice": 2,
    "a year": 12,
    "an hour": 1,
}
NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
FIGURE = re.compile(
    rf"""(?aix)
      (?P<address>(?<![\w.+-])(?:https?://)?(?:[\w.+-]+@)?(?:[\w-]+\.)+[a-z]{{2,}}\b(?:/[\w/.%-]*\w)?)
    | (?P<id>\b[a-z]+-?\d{{3,}}\w*)
    | (?P<money>[$€£]\ ?{NUMBER}|(?<![\d,]){NUMBER}\ ?(?:[$€£]|dollars|euros|pounds|usd|eur|gbp))
    | (?P<number>{NUMBER}
        | \b(?:{"|".join(WORDS[2:])})(?=(?:\ business|\ working)?\ (?:minute|hour|day|week|month)))
    """
)
LIST_MARKER = re.compile(r"(?m)(?:^[ \t]*|(?<=[:.] ))\d\d?[.)] (?=\S)|\bStep \d\d?\b|\b24/7\b")


class Figure(NamedTuple):
    kind: str  # address, id, money or number
    value: str | float


def stated_in(text: str) -> dict[Figure, str]:
    """Each figure, with the way that it was written."""
    found = FIGURE.finditer(LIST_MARKER.sub("", plain(text)))
    return {_figure(str(match.lastgroup), match[0].lower()): match[0] for match in found}


def known_from(text: str) -> set[Figure]:
    """What a reply may state on the strength of this text, which may write it another way."""
    text = plain(text).lower()
    known = {_figure(str(match.lastgroup), match[0]) for match in FIGURE.finditer(text)}
    numbers = [_value(number) for number in re.findall(NUMBER, text)]
    numbers += [VALUES[word] for word in re.findall(rf"\b(?:{'|'.join(VALUES)})\b", text)]
    # A reply may write 18:00 as 6 pm.
    numbers += [int(hour) % 12 or 12 for hour in re.findall(r"\b(\d\d):\d\d", text)]
    hosts = [str(figure.value).partition("/")[0] for figure in known if figure.kind == "address"]
    known |= {Figure("address", host) for host in hosts}
    return known | {Figure("number", float(number)) for number in numbers}


def plain(text: str) -> str:
    """Without the typography, the bold type and the citation marks that models like."""
    text = re.sub("\u3010[^\u3011]{0,200}\u3011", "", text)
    text = re.sub("[\u2010\u2011]", "-", text).replace("\u2019", "'").replace("**", "")
    return re.sub("[\u00a0\u202f]", " ", re.sub(r"(?<=\d)\u202f(?=\d{3})", ",", text))


def _figure(kind: str, written: str) -> Figure:
    if kind in ("address", "id"):
        return Figure(kind, re.sub(r"^https?://(www\.)?|^www\.", "", written))
    digits = re.search(NUMBER, written)
    return Figure(kind, _value(digits[0]) if digits else float(VALUES[written]))


def _value(number: str) -> float:
    return float(number.replace(",", ""))
