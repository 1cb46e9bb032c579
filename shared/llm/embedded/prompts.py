"""What the small model is asked, and what it answers."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, Protocol

from shared.llm.wire import Json

Turn = tuple[str, str]  # A role and its text.


class Prompt(NamedTuple):
    turns: Sequence[Turn]
    constant: Sequence[Turn] = ()  # These go first. They are saved to disk, so they must be ours.
    begun: str = ""  # The start of the answer, for the model to go on from.
    schema: Json | None = None  # The answer must be JSON of this shape,
    grammar: str = ""  # or text that fits this GBNF grammar.
    closing: str = ""  # What must follow the JSON.
    stop: Sequence[str] = ()
    hopeless: Callable[[str], bool] | None = None  # Whether to stop at the answer so far.
    weigh: Sequence[str] = ()  # Tokens. The answer is then each one's chance of coming next.
    leanings: Sequence[tuple[str, float]] = ()  # Tokens, each with a factor for its odds.


class Text(NamedTuple):
    asked: str  # The whole prompt, as the model read it.
    text: str
    read: int  # Tokens in the prompt.
    written: int
    ending: str  # "eos", "limit", "hopeless", or the stop that it reached.


class Answer(NamedTuple):
    """What all the steps of one request come to."""

    text: str
    calls: list[Json]  # Each with a name, and arguments as JSON text.
    steps: list[Text]
    cut_off: bool


class Writer(Protocol):
    """The engine, or a test's stand-in for it."""

    name: str
    calls_tools: bool  # Whether its template has tool calling, for llama.cpp's own `chat`.

    def __hash__(self) -> int: ...
    def size(self, text: str) -> int: ...
    def chat(self, body: Json) -> Json: ...
    def write(self, prompt: Prompt, limit: int, **sampling: Any) -> Generator[str, None, Text]: ...


def worked(task: str, examples: Sequence[Sequence[str]]) -> list[Turn]:
    """A task and its worked examples, in each of which the user and the model take turns."""
    roles = ("user", "assistant")
    turns = [(roles[n % 2], text) for example in examples for n, text in enumerate(example)]
    return [("system", task), *turns]


def finished[Value](writing: Generator[Any, None, Value]) -> Value:
    """Run a generator to its end, for what it returns."""
    while True:
        try:
            next(writing)
        except StopIteration as end:
            value: Value = end.value
            return value
