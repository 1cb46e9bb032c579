"""Getting the embedded model's file: ask, download, and convert, once."""

import shutil
import sys
from pathlib import Path

import click
from filelock import FileLock

from shared.base import settings, trace
from shared.base.downloads import download
from shared.base.errors import LadderError
from shared.base.files import holding, replacing
from shared.llm import models


def path_of(model: str) -> Path:
    """Where this model's GGUF file is, or will be."""
    if model in models.CONVERTIBLE:
        return settings.cache_folder() / f"{model.replace('/', '--')}-Q4_K.gguf"
    local = Path(model).expanduser()
    on_hub = not local.is_absolute() and model.count("/") >= 2 and not Path(local.parts[0]).exists()
    return settings.cache_folder() / model.replace("/", "--") if on_hub else local


def download_needed(model: str) -> str:
    """What `fetch` would download, as a sentence. It is empty if there is nothing."""
    path = path_of(model)
    if path.is_file() or path.parent != settings.cache_folder():
        return ""
    weights = models.CONVERTIBLE.get(model)
    size = f"a {weights.gigabytes} GB download" if weights else "a download, often of some GB"
    return f"This needs the embedded model, {model}: {size} from huggingface.co, once."


def fetch(model: str, ask: bool) -> Path:
    """The model's file. Another process doing the same is waited for, and Ctrl-C is safe."""
    path = path_of(model)
    if path.is_file():
        return path
    if path.parent != settings.cache_folder():
        raise LadderError(f"There is no file {path}. Check LADDER_MODEL.")
    trace.emit("notice", download_needed(model))
    if ask:
        _consent()
    with holding(FileLock(f"{path}.lock"), "fetching the model"):
        if not path.is_file():
            _build(model, path)
    return path


def _consent() -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return
    other_way = "The other way is a free key from https://console.groq.com/keys, as GROQ_API_KEY."
    if not click.confirm(f"{other_way}\nDownload the model?", default=True, err=True):
        raise LadderError(f"Nothing was downloaded. {other_way}")


def _build(model: str, path: Path) -> None:
    for leftover in path.parent.glob(f"{path.name}.*.part"):  # From a process that was killed.
        leftover.unlink()
    with replacing(path) as draft:
        if weights := models.CONVERTIBLE.get(model):
            from shared.llm.embedded.convert import convert

            names = ["config.json", "tokenizer.json", *weights.files]
            folder = download(model, weights.revision, names)
            convert(folder, draft, weights.pre_tokenizer)
            # Version 0.1.0's conversion of the same weights, which nothing reads now.
            path.with_name(path.name.replace("Q4_K", "Q4_0")).unlink(missing_ok=True)
        else:
            owner, name, file = model.split("/", 2)
            shutil.copyfile(download(f"{owner}/{name}", None, [file]) / file, draft)
