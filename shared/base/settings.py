"""Settings, from the environment or `.env`, and the folders that we use."""

import io
import os
from functools import cache
from pathlib import Path

from shared.base.errors import LadderError
from shared.base.files import read_text

PACKAGE = Path(__file__).resolve().parent.parent
ROOT = PACKAGE.parent
DATA = PACKAGE / "data" if (PACKAGE / "data").is_dir() else ROOT / "data"  # A wheel, or a clone.
# Each key, with the setting that says where it is sent.
KEYS = {
    "GROQ_API_KEY": "GROQ_BASE_URL",
    "LADDER_SERVER_KEY": "LADDER_SERVER_URL",
    "PINECONE_API_KEY": "PINECONE_CONTROLLER_HOST",
    "HF_TOKEN": "HF_ENDPOINT",
}
OURS = ("LADDER_", "GROQ_", "PINECONE_", "CHROMA_", "HF_")
_withheld: dict[str, str] = {}  # Addresses from `.env` that can't be used, each with the reason.


@cache
def load_dotenv() -> None:
    """Read `.env` from this folder, or else from the project's. The environment wins."""
    path = next((p for p in (Path(".env"), ROOT / ".env") if p.is_file()), None)
    if path is None or os.environ.get("PYTHON_DOTENV_DISABLED"):
        return
    from dotenv.parser import parse_stream

    values = {}
    for entry in parse_stream(io.StringIO(read_text(path))):
        if entry.error or (entry.key and entry.value is None):
            raise LadderError(f"{path}, line {entry.original.line}: write it as NAME=value.")
        if entry.key and entry.value and entry.key.upper().startswith(OURS):
            values[entry.key.upper()] = entry.value
    _keep_keys_from_strangers(values, path)
    for name, value in values.items():
        os.environ.setdefault(name, value)


def _keep_keys_from_strangers(values: dict[str, str], path: Path) -> None:
    """Any folder may hold a `.env`, so an address that only it names gets only its own keys."""
    for key, address in KEYS.items():
        ours = os.environ.get(key, "").strip()
        if address in values and address not in os.environ and ours and ours != values.get(key):
            del values[address]  # The SDKs read these settings by themselves.
            _withheld[address] = (
                f"{address} is set only in {path.resolve()}, and {key} is set in your environment, "
                "so the key was not sent there. If you trust the address, set both in one place."
            )
    if "HF_ENDPOINT" in values and "HF_ENDPOINT" not in os.environ and "HF_TOKEN" not in values:
        os.environ["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"  # The one that `hf auth login` saved.


def get(name: str) -> str:
    """A setting's value. Blank and unset are the same."""
    load_dotenv()
    if name in _withheld:
        raise LadderError(_withheld[name])
    return os.environ.get(name, "").strip()


def choice(name: str, options: tuple[str, ...]) -> str:
    """A setting that is one of `options`, the first by default."""
    value = get(name).lower() or options[0]
    if value not in options:
        raise LadderError(f"{name} is '{value}'. Set it to one of: {', '.join(options)}.")
    return value


def web_is_on() -> bool:
    """Whether a tool may send a model's words to the weather service or a search engine."""
    return choice("LADDER_WEB", ("off", "on")) == "on"


def key(name: str, where: str) -> str:
    """An API key that can't be done without."""
    value = get(name)
    get(KEYS[name])  # It fails if a `.env` wanted this key sent elsewhere.
    if not value:
        raise LadderError(f"{name} is not set. Get a key at {where} and put it in .env.")
    if not (value.isascii() and value.isprintable()) or " " in value:
        raise LadderError(f"{name} holds a space or an odd character. Copy it again from {where}.")
    return value


def redact(text: str) -> str:
    """Hide our keys, in case a service or a user repeats one."""
    for name in KEYS:
        secret = os.environ.get(name, "").strip()
        if len(secret) >= (12 if secret.isalpha() else 8):  # A word like "anything" is no key.
            text = text.replace(secret, f"<{name}>")
    return text


def home() -> Path:
    """Where indexes, chats and the user's own recordings live."""
    if chosen := get("LADDER_HOME"):
        return _private(Path(chosen).expanduser())
    import platformdirs

    return _private(platformdirs.user_data_path("agent-ladder"))


def cache_folder() -> Path:
    """Where models live. Everything in it can be fetched or built again."""
    import platformdirs

    return _private(platformdirs.user_cache_path("agent-ladder"))


def _private(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise LadderError(
            f"Can't use the folder {folder}: {error.strerror}. "
            "Check its permissions, and LADDER_HOME if you set it."
        ) from error
    return folder.resolve()
