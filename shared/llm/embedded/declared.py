"""Which prompts are the course's own, and so hold no customer's text and may be saved to disk."""

from functools import cache

from shared.llm import models, recordings
from shared.llm.embedded.prompts import Turn
from shared.llm.embedded.tool_format import turns_in
from shared.llm.wire import Json


def is_constant(turn: Turn) -> bool:
    """Whether a shipped recording starts with these very instructions, or is about to."""
    return turn[0] == "system" and (models.current().record == models.SHIPPED or turn in shipped())


@cache
def shipped() -> dict[Turn, Json]:
    """One request for each way that the course's prompts start."""
    requests = [recordings.load(path).request for path in sorted(models.SHIPPED.glob("*.json"))]
    return {turns_in(r)[0]: r for r in requests if r["messages"][0]["role"] == "system"}
