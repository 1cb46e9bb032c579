"""Reading the JSON of the chat completions API."""

import json
import re
from typing import Any

from shared.base import settings

Json = dict[str, Any]
ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def parse(text: str) -> Json:
    """A service's JSON object, without our keys or broken characters. Anything else is empty."""
    try:
        parsed = json.loads(settings.redact(text))
    except ValueError, RecursionError:
        return {}
    if ESCAPED_SURROGATE.search(text):  # Half an emoji is valid JSON, but can't be saved or sent.
        parsed = json.loads(json.dumps(parsed, ensure_ascii=False).encode(errors="replace"))
    return parsed if isinstance(parsed, dict) else {}


def text_of(message: Json) -> str:
    """A message's content, which may be text, a list of parts, or missing."""
    content = message.get("content") or ""
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return str(content)


def limit_of(body: Json) -> int | None:
    """How many tokens a request allows for its reply, under either of the option's names."""
    return body.get("max_completion_tokens") or body.get("max_tokens")


def schema_of_the_reply(body: Json) -> Json | None:
    """The JSON schema that a request holds its reply to, if it wants JSON."""
    wanted = body.get("response_format") or {}
    if wanted.get("type", "text") == "text":
        return None
    return (wanted.get("json_schema") or {}).get("schema") or {"type": "object"}
