"""One way to a model: the real Groq SDK, over a transport that decides who answers."""

from typing import Any

import httpx
from groq import AsyncGroq, Groq
from groq.types.chat import ChatCompletionSystemMessageParam, ChatCompletionUserMessageParam

from shared.llm.failures import declined
from shared.llm.models import MODEL
from shared.llm.transport import CONNECTION, Transport

__all__ = ["MODEL", "async_client", "client", "connection", "declined", "system", "user"]


def connection() -> dict[str, Any]:
    """Options for a `Groq` client, which send its requests to whoever the settings choose."""
    return {**CONNECTION, "http_client": httpx.Client(transport=Transport())}


client = Groq(**connection())
async_client = AsyncGroq(**CONNECTION, http_client=httpx.AsyncClient(transport=Transport()))


def system(text: str) -> ChatCompletionSystemMessageParam:
    return {"role": "system", "content": text}


def user(text: str) -> ChatCompletionUserMessageParam:
    return {"role": "user", "content": text}
