"""Groq's chat completions, with the response and error shapes that it documents."""

import json
import uuid

from standins import StandIn

FIELDS = {"model", "messages", "tools", "tool_choice", "temperature", "response_format"}
FIELDS |= {"max_completion_tokens", "reasoning_effort", "service_tier"}
MESSAGE_FIELDS = {"role", "content", "tool_calls", "tool_call_id"}


def completion(message, finish):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    body = {"id": "x", "object": "chat.completion", "created": 1, "model": "scripted"}
    return 200, {**body, "choices": [choice], "usage": usage}, {}


def say(text, finish="stop"):
    return completion({"content": text}, finish)


def call(name, arguments, times=1):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": name, "arguments": text}

    def reply(body):
        calls = [
            {"id": f"fc_{uuid.uuid4()}", "type": "function", "function": function}
            for _ in range(times)
        ]
        return completion({"reasoning": "Hmm.", "tool_calls": calls}, "tool_calls")

    return reply


def fail(status, code, message="It failed.", headers=None, **more):
    error = {"message": message, "type": "invalid_request_error", "code": code, **more}
    return status, {"error": error}, headers or {}


class GroqStandIn(StandIn):
    """Plays `script` to requests that offer tools, or to all if `everything`. The last repeats."""

    def __init__(self):
        self.requests, self.headers, self.paths = [], [], []
        self.script, self.everything, self.text = [say("Hello.")], False, "Hello."

    def play(self, *script, everything=False):
        self.script, self.everything = list(script), everything

    @property
    def prompts(self):
        return json.dumps([request["messages"] for request in self.requests])

    def answer(self, method, path, headers, body):
        self.headers.append(dict(headers))
        self.paths.append(path)
        if path == "/v1/models":
            return 200, {"data": [{"id": "local"}]}, {}
        request = json.loads(body)
        self.requests.append(request)
        unknown = request.keys() - FIELDS
        unknown |= {name for message in request["messages"] for name in message} - MESSAGE_FIELDS
        if unknown and path.startswith("/openai"):
            return fail(400, None, f"property {unknown} is unsupported")
        if not (self.everything or request.get("tools")):
            return say('{"category": "Other"}' if "response_format" in request else self.text)
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return step(request) if callable(step) else step
