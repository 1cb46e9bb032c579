"""A model that follows a script, behind the real Groq SDK. Nothing leaves this process.

It turns down a malformed conversation, as a real service would, but says how to mend it.
"""

import json

import httpx
from groq import Groq
from hints import require

MAX_REQUESTS = 20
ROLES = ("system", "user", "assistant", "tool")


def calls(*wanted):
    """A step in which the model asks for tools. Each is a name, and its arguments as text."""
    return [{"name": name, "arguments": arguments} for name, arguments in wanted]


class ScriptedModel:
    def __init__(self, *script):
        """Each step is a reply's text, or `calls(...)`. The last step repeats."""
        self.script, self.requests, self.tokens = list(script), [], 0
        http_client = httpx.Client(transport=httpx.MockTransport(self._answer))
        self.client = Groq(api_key="none", base_url="http://scripted", http_client=http_client)

    @property
    def messages(self):
        """Those of the latest request."""
        require(self.requests, "The model was never asked.", "use the client that you are given.")
        return self.requests[-1]["messages"]

    @property
    def results(self):
        return [message["content"] for message in self.messages if message["role"] == "tool"]

    def said_by(self, *roles):
        return "\n".join(m["content"] for m in self.messages if m["role"] in roles)

    def _answer(self, sent):
        request = json.loads(sent.content)
        self.requests.append(request)
        require(
            len(self.requests) <= MAX_REQUESTS,
            f"Your code has asked the model {MAX_REQUESTS} times, and is still going.",
            "each request costs money, so a loop needs a limit.",
        )
        _check_each(request["messages"])
        _check_the_order(request["messages"])
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        message = {"role": "assistant", "content": step}
        if not isinstance(step, str):
            hint = "pass tools= in every request. The model remembers none of the last one."
            require(request.get("tools"), "The model was shown no tools.", hint)
            message["content"] = None
            message["tool_calls"] = [
                {"id": f"call_{len(self.requests)}_{n}", "type": "function", "function": function}
                for n, function in enumerate(step)
            ]
        read, wrote = len(sent.content) // 4, len(str(step)) // 4 + 1
        self.tokens = read + wrote
        usage = {"prompt_tokens": read, "completion_tokens": wrote, "total_tokens": self.tokens}
        finish = "stop" if isinstance(step, str) else "tool_calls"
        choice = {"index": 0, "message": message, "finish_reason": finish}
        heading = {"id": "scripted", "object": "chat.completion", "created": 1, "model": "scripted"}
        return httpx.Response(200, json=heading | {"choices": [choice], "usage": usage})


def _check_each(messages):
    shape = 'messages is a list of dicts, each like {"role": "user", "content": "Hello"}.'
    require(messages and isinstance(messages, list), "The request has no list of messages.", shape)
    for message in messages:
        has_a_role = isinstance(message, dict) and message.get("role") in ROLES
        require(has_a_role, f"{message!r} has none of the roles {', '.join(ROLES)}.", shape)
        require(
            isinstance(message.get("content"), str) or message.get("tool_calls"),
            f"The content of {message!r} is not text.",
            "a model reads only text. Turn anything else into it with str() or json.dumps().",
        )
        require(
            "annotations" not in message,
            "Groq turns down a message that has the field 'annotations'.",
            "model_dump() adds empty fields. Send only role, content and tool_calls.",
        )


def _check_the_order(messages):
    waiting = []
    for message in [*messages, {"role": "the end"}]:
        if message["role"] == "tool":
            require(
                message.get("tool_call_id") in waiting,
                f"The result {message['content']!r} answers no call that comes before it.",
                "first add the model's own message, with its tool_calls. Then give each result "
                "its call's id, as tool_call_id.",
            )
            waiting.remove(message["tool_call_id"])
            continue
        hint = 'each call needs a message of its own with the role "tool", even if it failed.'
        require(not waiting, f"No result was sent for {', '.join(waiting)}.", hint)
        waiting = [call["id"] for call in message.get("tool_calls") or []]
