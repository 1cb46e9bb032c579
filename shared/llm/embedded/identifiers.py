"""Which identifier in the results so far an argument should have. Mostly, its name says which.

Given a list, the small model takes the first item. It does better when choosing is its only task.
"""

import json
import re
from typing import Any

from pydantic_core import from_json

from shared.llm.embedded.arguments import leaves
from shared.llm.embedded.progress import Done
from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.embedded.tool_format import inert
from shared.llm.embedded.tool_kinds import words_in

KINDS = ("id", "code", "number", "no", "ref", "reference", "sku")
TASK = "Say which words of the request pick out one thing, and which thing fits. Then give its key."
EXAMPLES = [
    (
        'Result: [{"slot_id": "S-4", "from": "15:00"}, {"slot_id": "S-9", "from": "09:30"}]\n'
        "Request: Book the study room for tomorrow morning.\nWanted: slot_id",
        "It says morning, and 09:30 is in the morning.\nKey: S-9",
    ),
    (
        'Result: {"member_id": 71, "name": "Kim Lee", "guardian_id": 18}\n'
        "Request: What is the address of Kim Lee's guardian?\nWanted: member_id",
        "It says guardian, and the guardian is 18.\nKey: 18",
    ),
    (
        'Result: [{"id": "F-1", "due": 9, "paid": false}, {"id": "F-2", "due": 2, "paid": true}, '
        '{"id": "F-3", "due": 4, "paid": false}]\n'
        "Request: Pay the smallest fine that I still owe.\nWanted: fine_id",
        "It says smallest and owed. Of 9 and 4, the smallest is 4.\nKey: F-3",
    ),
]


def is_named_as_one(argument: str) -> bool:
    return words_in(argument)[-1] in KINDS


def is_only_a_name(argument: str, value: str) -> bool:
    """The model passes "the blue lamp" as a lamp's id."""
    return is_named_as_one(argument) and not (re.search(r"\d", value) or value.isupper())


def keys_in(calls: list[Done]) -> set[str]:
    return {key for done in calls for key, _ in _leaves_of(done)}


def candidates(argument: str, done: Done, request: str) -> list[Any]:
    """The values under its name. A `manager_id` joins them if the request speaks of a manager."""
    *_, kind = name = words_in(argument)
    found = [(words_in(key), value) for key, value in _leaves_of(done)]
    named = [value for key, value in found if _mean_the_same(key, name)]
    said = set(re.findall(r"\w+", request.lower()))
    rivals = [value for key, value in found if key[-1] == kind and key[0] in said]
    items = [value for key, value in found if key == [kind]]
    return list(dict.fromkeys(named + rivals if named else items if len(items) > 1 else []))


def _mean_the_same(key: list[str], name: list[str]) -> bool:
    """A `head_staff_id` is a `staff_id`, but not every key that ends in `id` is an `id`."""
    shared = max(min(len(key), len(name)), 2)
    return key[-shared:] == name[-shared:]


def question(argument: str, done: Done, request: str, values: list[Any]) -> Prompt:
    asked = f"Result: {done.result}\nRequest: {request}\nWanted: {argument}"
    keys = " | ".join(json.dumps(str(value), ensure_ascii=False) for value in values)
    grammar = rf'root ::= "It says " [^\n]{{3,160}} "\nKey: " ({keys})'
    return Prompt([("user", inert(asked))], examples(), grammar=grammar)


def chosen(answer: str, values: list[Any]) -> Any:
    return {str(value): value for value in values}.get(answer.rpartition("\nKey: ")[2])


def _leaves_of(done: Done) -> list[tuple[str, object]]:
    try:
        found = leaves("", from_json(done.result))
    except ValueError:
        return []
    return [(key, value) for key, value in found if type(value) in (str, int, float)]


def examples() -> list[Turn]:
    return worked(TASK, EXAMPLES)
