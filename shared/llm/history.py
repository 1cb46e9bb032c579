"""How much of a conversation goes back to the model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from shared.base import trace

CHARACTERS = 4000  # About 1,000 tokens, which keeps a request inside Groq's free tier.
SMALLEST_TURN = 300
GAP = " [...] "


class Turn[Message](NamedTuple):
    request: str
    reply: str
    messages: Sequence[Message]  # All of it, with its tool calls and their results.
    size: int  # Of the messages, in characters.


def that_fits[Message](
    newest_first: Sequence[Turn[Message]], plain: Callable[[str, str], list[Message]]
) -> list[Message]:
    """The most recent turns, oldest first. No call is ever parted from its result.

    A turn that is too large loses its tool calls, and then the middle of its text, so that it
    never crowds out all the turns before it. `plain` makes the messages of such a turn.
    """
    kept: list[Sequence[Message]] = []
    room, shortened = CHARACTERS, 0
    for turn in newest_first:
        share = room if turn is newest_first[-1] else room * 3 // 4
        if turn.size <= share:
            kept.append(turn.messages)
            room -= turn.size
        elif share >= SMALLEST_TURN:
            reply = _clipped(turn.reply, max(share // 2, share - len(turn.request)))
            request = _clipped(turn.request, share - len(reply))
            kept.append(plain(request, reply))
            room -= len(request) + len(reply)
            shortened += (request, reply) != (turn.request, turn.reply)
        else:
            break
    if shortened or len(kept) < len(newest_first):
        trace.emit("memory", f"the last {len(kept)} turns are sent, {shortened} of them shortened")
    return [message for turn in reversed(kept) for message in turn]


def _clipped(text: str, length: int) -> str:
    half = (length - len(GAP)) // 2
    return text if len(text) <= length else text[:half] + GAP + text[-half:]
