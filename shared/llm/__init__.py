"""One way to a model: the real Groq SDK, over a transport that decides who answers."""

import httpx
from groq import Groq
from groq.types.chat import ChatCompletionSystemMessageParam, ChatCompletionUserMessageParam

from shared.llm.transport import Transport
from shared.models import GROQ_MODEL

MODEL = GROQ_MODEL  # The transport swaps in the name of the model that really answers.
NO_KEY = "the transport holds the key"  # ...and does the retrying.

client = Groq(api_key=NO_KEY, max_retries=0, http_client=httpx.Client(transport=Transport()))


def system(text: str) -> ChatCompletionSystemMessageParam:
    return {"role": "system", "content": text}


def user(text: str) -> ChatCompletionUserMessageParam:
    return {"role": "user", "content": text}
