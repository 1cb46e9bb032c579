"""`ladder doctor`: who will answer and why, what works, and the fix for what doesn't."""

import time
from collections.abc import Callable

from shared.base import settings, trace
from shared.base.errors import LadderError, behind
from shared.domain import BUNDLED
from shared.harness.terminal import Terminal
from shared.kb import embedder
from shared.llm import MODEL, client, models, user

FETCH = "not downloaded yet. `ladder doctor --download` fetches it."


def examine(terminal: Terminal, download: bool) -> bool:
    """Run every check, even after one fails."""
    checks: dict[str, Callable[[bool], str]] = {
        "answers": _who,
        "embedder": _embedder,
        "store": _store,
        "embedded": _embedded,
        "service": _service,
    }
    healthy = True
    for name, check in checks.items():
        try:
            with trace.only("notice", "waiting"):
                finding = check(download)
        except Exception as error:
            if not isinstance(cause := behind(error), LadderError):
                raise
            finding, healthy = f"FAILED: {cause}", False
        trace.emit(name, finding)
    terminal.row("home", str(settings.home()))
    terminal.row("cache", str(settings.cache_folder()))
    return healthy


def _who(download: bool) -> str:
    who = models.current()
    mode = settings.choice("LADDER_LLM", models.MODES)
    why = f"LADDER_LLM is {mode}"
    if mode == "auto":
        settled_by = {"groq": "GROQ_API_KEY is set", "server": "LADDER_SERVER_URL is set"}
        why = settled_by.get(str(who.live), "there is no GROQ_API_KEY")
    order = ["a recording of the exact request"] if who.replay else []
    order += [f"{who.live} ({who.live_model})"] if who.live else []
    own = len(list(models.own_recordings().glob("*.json")))
    return f"{', or else '.join(order)}, because {why}. You have {own} recordings of your own."


def _has_embedder() -> bool:
    return all(embedder.path_of(name).exists() for name in embedder.FILES)


def _embedder(download: bool) -> str:
    if not (download or _has_embedder()):
        return f"{embedder.REPOSITORY} (90 MB) is {FETCH}"
    return f"ok: {embedder.REPOSITORY} gives {embedder.embed(['hello']).shape[1]} dimensions."


def _store(download: bool) -> str:
    from shared.kb.index import Index, connect_to
    from stages.s06_vector_db import STORES, open_index

    if not _has_embedder():
        Index(BUNDLED, connect_to(*STORES))
        return "ok: it opens. Searching it needs the embedder."
    index = open_index(BUNDLED)
    index.nearest("password", ["public"], 1)
    kind = type(index.store).__name__.removesuffix("Store")
    where = f"at {index.store.address}" if index.store.address else "on this disk"
    return f"ok: {kind} {where} has {index.keywords.count()} passages."


def _embedded(download: bool) -> str:
    from shared.llm.embedded import weights

    model = models.embedded_model()
    if not download:
        if weights.path_of(model).is_file():
            return f"ok: {model} is on this disk."
        if (
            model not in models.CONVERTIBLE
            and weights.path_of(model).parent != settings.cache_folder()
        ):
            raise LadderError(f"There is no file {model}. Check LADDER_MODEL.")
        return f"{model} is {FETCH}"
    weights.fetch(model, ask=False)
    _warm_up(model)
    return f"ok: {model} is on this disk, and has read each stage's instructions."


def _warm_up(model: str) -> None:
    """Have the model read every constant beginning, which is then kept on disk."""
    from shared.llm.embedded import adapter, engine

    constants = adapter.constants()
    for done, constant in enumerate(constants):
        trace.progress("reading the instructions", done, len(constants))
        engine.load(model).read_ahead(constant)


def _service(download: bool) -> str:
    who = models.current()
    if who.live not in ("groq", "server"):
        return "none is used."
    started = time.perf_counter()
    client.chat.completions.create(model=MODEL, messages=[user("Say OK.")])
    return f"ok: {who.live_model} answered in {time.perf_counter() - started:.1f} s."
