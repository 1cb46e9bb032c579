"""llama.cpp in this process, and its memory of the prompts' constant beginnings."""

import atexit
import json
import math
import os
import re
import secrets
import shutil
import threading
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any

import httpx
import xllamacpp

from shared.base import settings, trace
from shared.base.errors import LadderError
from shared.llm import models, streams
from shared.llm.embedded import weights
from shared.llm.embedded.prompts import Prompt, Text, Turn, finished
from shared.llm.failures import too_long
from shared.llm.recordings import digest, model_label
from shared.llm.wire import Json

DISK_CACHE_BYTES = 2_000_000_000
MEMORY_CACHE_MEGABYTES = 400
LIKELIEST = 20  # A token that is not among this many has no chance.
NO_KEEP_ALIVE = httpx.Limits(max_keepalive_connections=0)
# llama.cpp holds one prompt in each slot. Only the first slot is ever saved to disk.
SAVED_SLOT, UNSAVED_SLOT = 0, 1


class Engine:
    def __init__(self, model: str, path: Path) -> None:
        self.name = model_label(model)
        self.prefixes = settings.cache_folder() / "constant-prefixes"
        self.prefixes.mkdir(exist_ok=True)
        # Version 0.1.0 kept any caller's first system message there, whatever it held.
        shutil.rmtree(settings.cache_folder() / "prefixes", ignore_errors=True)
        self._identity = [self.name, path.stat().st_mtime_ns, xllamacpp.__version__]
        self._current = ""  # The prefix that the saved slot holds now.
        self._lock = threading.Lock()

        key = secrets.token_hex()  # llama.cpp listens on a loopback port. Only we may use it.
        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        params.n_parallel = 2
        params.n_ctx = 2 * models.EMBEDDED_CONTEXT
        params.n_batch = 32  # It reports progress, and notices Ctrl-C, between batches.
        params.cache_ram_mib = MEMORY_CACHE_MEGABYTES
        # On a CPU, flash attention reads long prompts more slowly.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.cache_idle_slots = False
        params.slot_save_path = f"{self.prefixes}{os.sep}"
        # Mapped into memory, the weights would count twice.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
        params.api_keys = [key]
        params.ui = params.warmup = params.fit_params = False
        params.verbosity = -1
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise LadderError(
                f"llama.cpp can't load {path}. Check that it is a whole GGUF file and that "
                "4 GB of memory is free; delete it if it is ours, and it will be built again."
            ) from error
        self._http = httpx.Client(
            base_url=self._server.listening_address,
            headers={"Authorization": f"Bearer {key}"},
            # Plain HTTP needs no certificates. llama.cpp drops a connection after each stream.
            transport=httpx.HTTPTransport(verify=False, limits=NO_KEEP_ALIVE),
            timeout=None,
        )
        atexit.register(self._http.close)
        abilities = self._http.get("/props").json().get("chat_template_caps", {})
        self.calls_tools = model not in models.CONVERTIBLE and bool(abilities.get("supports_tools"))

    def write(self, prompt: Prompt, limit: int, **sampling: Any) -> Generator[str, None, Text]:
        """Yield the model's answer piece by piece, and return the whole of it."""
        text = self._render([*prompt.constant, *prompt.turns]) + prompt.begun
        tokens = self._post("/tokenize", content=text, add_special=True)["tokens"]
        if len(tokens) + min(limit, 100) > models.EMBEDDED_CONTEXT:
            raise too_long(f"{len(tokens):,} and room for a reply", models.EMBEDDED_CONTEXT)
        with self._lock:
            trace.emit("waiting", "reading", quiet=True)  # Its caller may have left the queue.
            if prompt.constant:
                self._recall(prompt.constant)
            if prompt.weigh:
                sampling = {"n_probs": LIKELIEST}
            written, result = yield from self._complete(
                "reading",
                prompt.hopeless,
                prompt=tokens,
                n_predict=limit,
                id_slot=SAVED_SLOT if prompt.constant else UNSAVED_SLOT,
                grammar=_json_grammar(prompt) if prompt.schema else prompt.grammar,
                stop=prompt.stop,
                preserved_tokens=prompt.stop,  # Or a stop that is a control token goes unseen.
                logit_bias=[[token, math.log(factor)] for token, factor in prompt.leanings],
                **sampling,
            )
        if prompt.weigh:
            written = " ".join(f"{self._chance(token, result):.3f}" for token in prompt.weigh)
        ending = result["stopping_word"] or result["stop_type"]
        return Text(text, written, len(tokens), result["tokens_predicted"], ending)

    def size(self, text: str) -> int:
        """In tokens."""
        return len(self._post("/tokenize", content=text)["tokens"])

    def _chance(self, token: str, result: Json) -> float:
        wanted = self._post("/tokenize", content=token)["tokens"][0]
        likeliest = result["first_token"]["top_logprobs"]
        return sum(math.exp(each["logprob"]) for each in likeliest if each["id"] == wanted)

    def read_ahead(self, constant: Sequence[Turn]) -> None:
        with self._lock:
            self._recall(constant)

    def chat(self, body: Json) -> Json:
        """llama.cpp's own chat endpoint, for a model whose template has tool calling."""
        with self._lock:
            return self._post("/v1/chat/completions", **body | {"id_slot": UNSAVED_SLOT})

    def _complete(
        self, task: str, hopeless: Callable[[str], bool] | None, **body: Any
    ) -> Generator[str, None, tuple[str, Json]]:
        """Show the work as it goes. If an event stops us, llama.cpp sees us leave and stops too."""
        body = {"temperature": 0, **body, "stream": True, "return_progress": True}
        text, first_token = "", None
        with self._http.stream("POST", "/completion", json=body) as response:
            if response.is_error:
                response.read()
                raise _failure(response)
            for part in streams.read(response.iter_bytes()):
                first_token = first_token or next(
                    iter(part.get("completion_probabilities", [])), None
                )
                if progress := part.get("prompt_progress"):
                    count = f"{progress['processed']:,} of {progress['total']:,} tokens"
                    trace.emit("waiting", f"{task}: {count}", quiet=True)
                elif part["content"]:
                    text += part["content"]
                    trace.emit("waiting", f"draft: {text}", quiet=True)
                    yield part["content"]
                    if hopeless and hopeless(text):
                        return text, part | {"stopping_word": "hopeless"}
        return text, part | {"first_token": first_token}

    def _render(self, turns: Sequence[Turn]) -> str:
        # A customer who types <|im_end|> has typed text, and has not ended their turn.
        messages = [{"role": role, "content": text.replace("<|", "< |")} for role, text in turns]
        return str(self._post("/apply-template", messages=messages)["prompt"])

    def _recall(self, constant: Sequence[Turn]) -> None:
        """Have llama.cpp hold these turns, from disk if any earlier run has read them."""
        prefix = self._render([*constant, ("user", "\ue000")]).partition("\ue000")[0]
        if prefix == self._current:
            return
        self._current, slot = "", f"/slots/{SAVED_SLOT}?action="
        file = self.prefixes / f"{digest([self._identity, prefix])}.bin"
        restore = {"filename": file.name}
        if file.exists() and self._http.post(slot + "restore", json=restore).is_success:
            file.touch()
        else:
            trace.emit("waiting", "reading the instructions (slow once, then kept)")
            # llama.cpp keeps what the slot shares with this prefix, and drops all the rest.
            task = "reading the instructions"
            finished(self._complete(task, None, prompt=prefix, n_predict=0, id_slot=SAVED_SLOT))
            draft = file.with_suffix(f".{os.getpid()}.part")
            self._post(slot + "save", filename=draft.name)
            draft.replace(file)
            self._trim()
        self._current = prefix

    def _trim(self) -> None:
        total = 0
        for file in sorted(self.prefixes.iterdir(), key=os.path.getmtime, reverse=True):
            total += file.stat().st_size
            if total > DISK_CACHE_BYTES:
                file.unlink(missing_ok=True)

    def _post(self, path: str, **body: Any) -> Json:
        response = self._http.post(path, json=body)
        if response.is_error:
            raise _failure(response)
        result: Json = response.json()
        return result


def _failure(response: httpx.Response) -> LadderError:
    error = response.json()["error"]
    if error.get("type") == "exceed_context_size_error":
        return too_long(f"{error['n_prompt_tokens']:,}", models.EMBEDDED_CONTEXT)
    return LadderError(f"The embedded model failed: {error['message']}. Try another request.")


def _json_grammar(prompt: Prompt) -> str:
    """A grammar for JSON of its schema, on one line: every token of indentation costs time."""
    # Wheels compile schemas with llguidance and source builds may not, so tell both.
    compact = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    schema = {**(prompt.schema or {}), "x-guidance": compact}
    grammar: str = xllamacpp.json_schema_to_grammar(schema)
    grammar = re.sub(r"(?m)^space ::= .*$", 'space ::= " "?', grammar)
    if not prompt.closing:
        return grammar
    closing = json.dumps(prompt.closing)
    if grammar.startswith("%llguidance"):
        return f"{grammar.rstrip()} {closing}"
    return re.sub("(?m)^root ::=", "whole ::=", grammar) + f"\nroot ::= whole {closing}"


_loaded: dict[str, Engine] = {}
_loading = threading.Lock()


def load(model: str) -> Engine:
    """The engine, loaded once for the process."""
    with _loading:
        if model not in _loaded:
            path = weights.fetch(model, ask=False)
            trace.emit("waiting", f"loading {model_label(model)}")
            _loaded[model] = Engine(model, path)
        return _loaded[model]
