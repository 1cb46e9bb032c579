"""Where a call's arguments came from. A small model fills in whatever it doesn't know."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from shared.base.words import longer_words
from shared.llm.embedded.tool_kinds import takes_prose
from shared.llm.wire import Json

NAMES_AN_IDENTIFIER = re.compile(
    r"(?:^|_)(?:u?u?ids?|skus?|ref|reference|token|emails?|user_?name|serial)$|_(?:number|no)s?$"
)
LOOKS_LIKE_ONE = re.compile(r"#?[A-Za-z]+[-_]?\d{3,}[\w-]*|\d+[A-Z]+\d{3,}\w*|\S+@\S+\.\w+\.?")
NAMED = re.compile(r"\b(?:From:|called|named|(?:sender|user|username)(?: is)?) ([a-z][\w-]+)")
USERNAME = re.compile("(?i)user_?name")
NUMBER = re.compile(r"\d[\d.,]*")
DEFAULT = re.compile(rf"(?i)default\D*({NUMBER.pattern})")
FILLERS = ("", "all", "any", "none", "null", "n/a", "unknown", "default")


class Sources:
    """What the conversation says, and the values that one tool's schema offers."""

    def __init__(self, schema: Json, conversation: str) -> None:
        # Values in a description are only examples, so they don't count.
        offered = [v for key, v in leaves("", schema) if key in ("enum", "const", "default")]
        self.said = " ".join([conversation, *map(str, offered)])
        self.seen = _plain(self.said)
        self.required = schema.get("required") or []
        self.properties = schema.get("properties") or {}

    def made_up(self, values: Json) -> list[str]:
        """The arguments that hold an identifier which nobody has given."""
        return [
            name
            for name, whole in values.items()
            if any(self._is_made_up(*leaf) for leaf in leaves(name, whole))
        ]

    def _is_made_up(self, name: str, value: object) -> bool:
        text = str(value)
        if "_" in text and text.islower() and name.lower() in text and text not in self.said:
            return True  # A placeholder, such as user_city for a city.
        if not _is_an_identifier(name, value):
            return False
        if USERNAME.search(name) and len(text) == 1:
            return True  # The initial that they signed with.
        is_a_phrase = " " in _plain(text) and not re.search(r"\d", text)
        if is_a_phrase:  # Someone's name is in the conversation, but it is not their id.
            return " " in text or text.rstrip(".").casefold() not in self.said.casefold()
        return not self._has(value)

    def guessed(self, values: Json) -> list[str]:
        """The arguments whose text has no word in common with anything that was said."""
        seen = set(self.seen.split())
        texts = {
            name: _plain(text).split() for name, text in values.items() if isinstance(text, str)
        }
        return [name for name, words in texts.items() if words and seen.isdisjoint(words)]

    def tidied(self, values: Json) -> Json:
        """Without optional arguments that were only filled in, so the tool's defaults apply."""
        values = values | {n: self._unpadded(n, values[n]) for n in self.made_up(values)}
        padding = set(self.made_up(values))
        padding |= {n for n, v in values.items() if v in FILLERS and not self._has(v)}
        padding |= {
            n for n in self.guessed(values) if longer_words(values[n]) and not takes_prose([n])
        }
        padding |= {n for n, v in values.items() if self._is_its_default(n, v)}
        return {
            name: _trimmed(name, value)
            for name, value in values.items()
            if name in self.required or name not in padding
        }

    def _is_its_default(self, argument: str, value: object) -> bool:
        """A number that only the description gives, which the model is apt to copy wrongly."""
        if isinstance(value, bool) or not isinstance(value, int | float):
            return False
        default = DEFAULT.search(str(self.properties.get(argument, {}).get("description")))
        digits = _leading_digits(value)
        is_copied = bool(default and digits and _leading_digits(default[1]).startswith(digits))
        return is_copied and digits not in map(_leading_digits, NUMBER.findall(self.said))

    def _unpadded(self, argument: str, value: Any) -> Any:
        """Told that the sender is kim, the model writes kim_lee or K, from her signature."""
        if not isinstance(value, str) or not USERNAME.search(argument):
            return value
        unaccented = unicodedata.normalize("NFKD", value).encode("ascii", "ignore").decode()
        first_word = re.split("[ _.@-]", unaccented.lower())[0]
        named = {name for name in NAMED.findall(self.said) if first_word in (name, name[0])}
        return named.pop() if len(named) == 1 else value

    def _has(self, value: object) -> bool:
        """As whole words, however they are spaced or punctuated."""
        letters = _plain(str(value)).replace(" ", "")
        return bool(letters and re.search(rf"\b{' ?'.join(letters[:200])}\b", self.seen))


def _trimmed(name: str, value: Any) -> Any:
    """The model copies the full stop after an identifier."""
    if not isinstance(value, str):
        return value
    return value.rstrip(".") if _is_an_identifier(name, value) else value


def _is_an_identifier(name: str, value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int):
        return False
    name = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
    if isinstance(value, int) and name.endswith("number") and value < 1000:
        return False  # A page or a floor, which may be worked out or written as a word.
    return bool(NAMES_AN_IDENTIFIER.search(name) or LOOKS_LIKE_ONE.fullmatch(str(value)[:200]))


def _leading_digits(number: object) -> str:
    return re.sub(r"\D|e.*", "", str(number)).strip("0")


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", text.casefold()))


def leaves(name: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(key, inner)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(name, item)
    else:
        yield name, value
