"""Who answers: the choice that LADDER_LLM, LADDER_MODEL and the key add up to."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from shared.base import settings
from shared.base.errors import LadderError
from shared.llm import failures, hosted

MODES = ("auto", "groq", "server", "embedded", "recorded")
GROQ_MODEL = "openai/gpt-oss-120b"
GROQ_CONTEXT = 131_072
GROQ_PRICES = (0.33, 0.71)  # Dollars per million tokens in and out, as of December 2026.
SHIPPED = settings.DATA / "recordings"


class Weights(NamedTuple):
    revision: str
    gigabytes: float
    pre_tokenizer: str  # llama.cpp's name for how this model splits text.
    files: tuple[str, ...] = ("model.safetensors",)


EMBEDDED_MODEL = "HuggingFaceTB/SmolLM3-3B"
EMBEDDED_CONTEXT = 4096
CONVERTIBLE = {
    EMBEDDED_MODEL: Weights(
        "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
        6.2,
        "smaug-bpe",
        ("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
    ),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": Weights(
        "31b70e2e869a7173562077fd711b654946d38674", 3.4, "smollm"
    ),
    "HuggingFaceTB/SmolLM2-135M-Instruct": Weights(
        "12fd25f77366fa6b3b4b768ec3050bf629380bac", 0.3, "smollm"
    ),
}
DEFAULT_MODELS = {
    "groq": GROQ_MODEL,
    "server": "default",  # Its only model, whose name is asked for with the first request.
    "embedded": EMBEDDED_MODEL,
    None: EMBEDDED_MODEL,  # The shipped recordings are its.
}


class Answerer(NamedTuple):
    live: str | None  # groq, server or embedded. None allows recordings alone.
    model: str = ""  # Empty is the default model, or any model's recording.
    replay: tuple[Path, ...] = ()  # Folders of recordings to try before the live model.
    record: Path | None = None  # Where to keep live answers. Ordinary runs keep none.
    records_failures: bool = False  # An eval replays them. A rehearsal would rather try again.
    patience: int = 0  # The longest rate limit to wait out, in seconds, where the SDK would not.
    at_a_terminal: bool = True  # Whether a question on the terminal would reach whoever asked.

    @property
    def live_model(self) -> str:
        """The name of the model that answers when no recording does."""
        if self.live == "server" and not self.model:
            return hosted.only_model(hosted.service("server"))
        if self.live == "embedded" and self.model and not is_local(self.model):
            raise failures.not_here(self.model)
        return self.model or DEFAULT_MODELS[self.live]

    def asked_for(self, model: str) -> Answerer:
        """A request may name its own model. MODEL stands for whichever is chosen at the time."""
        return self if model == MODEL else self._replace(model=model)


def is_local(model: str) -> bool:
    return model in CONVERTIBLE or model.lower().endswith(".gguf")


def embedded_model() -> str:
    """The model to run in this process, even when LADDER_MODEL names a service's."""
    chosen = settings.get("LADDER_MODEL")
    return chosen if is_local(chosen) else EMBEDDED_MODEL


def own_recordings() -> Path:
    return settings.home() / "recordings"


def from_settings() -> Answerer:
    return for_mode(settings.choice("LADDER_LLM", MODES), settings.get("LADDER_MODEL"))


def for_mode(mode: str, model: str) -> Answerer:
    live = _live(mode)
    replays = live is None or (mode == "auto" and live == "embedded")
    return Answerer(live, model, (own_recordings(), SHIPPED) if replays else ())


def _live(mode: str) -> str | None:
    if mode != "auto":
        return None if mode == "recorded" else mode
    if settings.get("GROQ_API_KEY"):
        return "groq"
    return "server" if settings.get("LADDER_SERVER_URL") else "embedded"


_chosen: ContextVar[Answerer | None] = ContextVar("answerer", default=None)


def current() -> Answerer:
    return _chosen.get() or from_settings()


@contextmanager
def answering(answerer: Answerer) -> Iterator[None]:
    token = _chosen.set(answerer)
    try:
        yield
    finally:
        _chosen.reset(token)


def cost(
    input_tokens: float, output_tokens: float = 0, prices: tuple[float, float] = GROQ_PRICES
) -> float:
    """Dollars at these prices for a million tokens in and out, whoever answered."""
    return (input_tokens * prices[0] + output_tokens * prices[1]) / 1e6


def _name_in_the_settings() -> str:
    """It runs on import, so it asks no server, and leaves a bad setting for the first request."""
    try:
        live = _live(settings.choice("LADDER_LLM", MODES))
        return settings.get("LADDER_MODEL") or DEFAULT_MODELS[live]
    except LadderError:
        return "default"


MODEL = _name_in_the_settings()
