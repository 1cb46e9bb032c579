"""Who answers an eval, and the journal of answers that lets one resume or be replayed.

A journal is a folder of recordings, matched on the whole request and the model, so an answer to
another prompt, model or knowledge base can never be taken for this one's.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ladder.scoring.cases import Case
from shared.base import settings, trace
from shared.domain import BUNDLED
from shared.harness.catalogue import Stage
from shared.llm import models, recordings

SHIPPED_ONLY = models.Answerer(None, models.EMBEDDED_MODEL, (models.SHIPPED,))
FREE_TOKENS_A_DAY, FREE_TOKENS_A_MINUTE, FREE_REQUESTS_A_DAY = 200_000, 8_000, 1_000
# For one turn: how many calls a stage makes, and the tokens in them besides the customer's own.
TYPICAL: dict[int | str, tuple[float, int]] = {
    2: (1, 130),
    3: (1, 420),
    4: (1.6, 750),
    5: (1, 1_900),
    8: (1, 300),
    9: (3.6, 1_200),
}
TYPICAL_AGENT = (2, 1_500)
OWN_PASSAGES = 600  # The tokens that a real help centre's passages add to those of ours.


@contextmanager
def answering(live: bool, ours: bool, job: object) -> Iterator[models.Answerer]:
    """Recordings for the bundled scoreboard. Otherwise a model, and a journal to resume from."""
    who, journal = _who(live, ours), None
    if not who.replay:
        addresses = [settings.get("LADDER_SERVER_URL"), settings.get("GROQ_BASE_URL")]
        place = [models.current().live, who.model, *addresses]
        journal = settings.home() / "evals" / recordings.digest([job, place])
        if live and (journal / "finished").exists():
            shutil.rmtree(journal)
        elif journal.exists():
            trace.emit("notice", "Reusing the answers that an earlier run of these cases got.")
            os.utime(journal)  # A replay looks in the most recently used first.
        replay = (journal, *_shipped_too(who, live))
        who = who._replace(replay=replay, record=journal, records_failures=True)
    with models.answering(who):
        yield who
    if journal and journal.exists():
        (journal / "finished").touch()


def replaying(live: bool, ours: bool) -> models.Answerer:
    """For one case: the answers that the latest eval got, or with --live, new ones."""
    who = _who(live, ours)
    if live or who.replay:
        return who
    journals = sorted(settings.home().glob("evals/*"), key=os.path.getmtime, reverse=True)
    return who._replace(replay=(*journals, *_shipped_too(who, live)))


def _shipped_too(who: models.Answerer, live: bool) -> tuple[Path, ...]:
    """The embedded model need not answer again what it was recorded answering."""
    return (models.SHIPPED,) if who.live == "embedded" and not live else ()


def _who(live: bool, ours: bool) -> models.Answerer:
    if ours and not live:
        return SHIPPED_ONLY
    who = models.current()
    if who.live is None:
        return who._replace(model=who.live_model)
    asks = None if who.live == "groq" and not live else who.live
    return models.Answerer(asks, who.live_model, patience=300)


def quota(stages: list[Stage], cases: list[Case], kb: str) -> str:
    """An estimate, to be read before any of it is spent."""
    turns = [turn for case in cases for turn in case.turns]
    said = sum(map(len, turns)) // 4
    requests = tokens = 0
    for stage in (stage for stage in stages if stage.id not in (1, 6, 7)):
        calls, fixed = TYPICAL.get(stage.id, TYPICAL_AGENT)
        fixed += _own_articles(stage, kb)
        requests += round(calls * len(turns))
        tokens += fixed * len(turns) + round(calls * said)
    share = max(tokens / FREE_TOKENS_A_DAY, requests / FREE_REQUESTS_A_DAY)
    text = (
        f"This will send Groq about {requests:,} requests and {round(tokens, -2):,} tokens: "
        f"{max(share, 0.01):.0%} of a free day, and on the free tier about "
        f"{max(tokens // FREE_TOKENS_A_MINUTE, 1)} min."
    )
    if share > 0.8:
        text += (
            " Score fewer with --stages. If the day runs out, the same command resumes tomorrow."
        )
    return text


def _own_articles(stage: Stage, kb: str) -> int:
    if kb != BUNDLED and stage.id == 5:  # Stage 5 sends every article.
        from stages.s06_vector_db import open_index

        return sum(len(passage.content) for passage in open_index(kb).passages(["public"])) // 4
    return OWN_PASSAGES if kb != BUNDLED and "retrieval" in stage.gives else 0
