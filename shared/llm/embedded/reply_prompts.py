"""How the small model is asked for a reply: after worked examples, with the tools out of sight."""

from collections.abc import Sequence

from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.embedded.tool_format import inert, turns_of
from shared.llm.wire import Json

TASK = "Reply to each message from its results. Give their figures, and add nothing of your own."
EXAMPLES = [
    (
        "Results:\nA new card was posted to kim. It arrives in 3 days.\n\nMessage: lost my card",
        "I've posted you a new card, and it arrives in 3 days.",
    ),
    (
        "Results:\nFine F-27 for ann: $15, unpaid.\n[hours] Hours: We open at 9 and close at 5. "
        "The cafe opens at 10.\n\nMessage: What do I owe? And when do you close?",
        "Your fine F-27 is for $15 and is unpaid. We close at 5.",
    ),
    ("Message: Don't renew it for now", "Understood, I'll leave it for now."),
    (
        "Results:\nJob 12 was opened for the caretaker.\n\nMessage: The radiator is cold.",
        "I've opened job 12 for the caretaker.",
    ),
    (
        "Results:\n[rooms] Rooms: Gold members may book a room, for two hours.\n\nAbout them:\n"
        "Member omar: Silver, 2 loans.\n\nMessage: Can I book a room with my membership?",
        "You are a Silver member, so no: rooms are for Gold members.",
    ),
    (
        "Results:\nRefused. Members may see only their own loans.\n\nMessage: List Jo's loans",
        "I can't do that, because members may see only their own loans.",
    ),
    (
        "Results:\n[fines] Paying: Pay at the desk, by card. We don't take cash.\n\n"
        "Message: can i pay in coins or does it have to be a card",
        "We don't take cash, so please pay by card at the desk.",
    ),
    (
        "Results:\n[loans] Limits: Silver members may borrow 4 books. Gold adds 8 more, and maps."
        "\n\nAbout them:\nMember ann: Gold, 1 loan.\n\nMessage: Am I allowed to take out a map?",
        "You are a Gold member, so yes: Gold includes maps.",
    ),
    ("Message: Great, ta", "You're welcome!"),
    (
        "Results:\n[returns] Returns: Books can be left in the box by the door. Open its flap and "
        "push them in.\n\nMessage: How do I return a book at night?",
        "Leave it in the box by the door: open the flap and push it in.",
    ),
]


def prompt(
    step: Drafting, message: str, results: Sequence[str], about_them: Sequence[str], begun: str
) -> Prompt:
    """The caller's instructions come after ours, so that they have the last word."""
    messages, start = step.body["messages"], step.progress.start
    headed = {"Results:": results, "About them:": about_them}
    parts = ["\n".join([heading, *lines]) for heading, lines in headed.items() if lines]
    # A reply that was turned down, and why. One part of a reply can't mend the whole.
    is_whole = all(done.result in results for done in step.progress.calls)
    turns = [
        *_spoken(messages[:start]),
        ("user", inert("\n\n".join([*parts, f"Message: {message}"]))),
        *_spoken(messages[start + 1 :] if is_whole else []),
    ]
    if step.constant:
        return Prompt(turns, examples() + instructions_in(messages), begun)
    return Prompt(instructions_in(messages) + turns, examples(), begun)


def instructions_in(messages: list[Json]) -> list[Turn]:
    return turns_of([m for m in messages[:1] if m["role"] in ("system", "developer")], [])


def _spoken(messages: list[Json]) -> list[Turn]:
    said = [m for m in messages if m["role"] in ("user", "assistant") and not m.get("tool_calls")]
    return turns_of(said, [])


def examples() -> list[Turn]:
    return worked(TASK, EXAMPLES)
