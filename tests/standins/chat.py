"""A scripted model behind the chat completions API. Each service adds its own habits to this."""

import json
import uuid

from standins import StandIn


def completion(message, finish, prompt_tokens=None):
    def reply(request):
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
        read = prompt_tokens or tokens_in(request)
        usage = {"prompt_tokens": read, "completion_tokens": 10, "total_tokens": read + 10}
        body = {"id": "x", "object": "chat.completion", "created": 1, "model": request["model"]}
        return 200, {**body, "choices": [choice], "usage": usage}, {}

    return reply


def tokens_in(request):
    return len(json.dumps([request["messages"], request.get("tools")])) // 4


def say(text, finish="stop", prompt_tokens=None):
    return completion({"content": text}, finish, prompt_tokens)


def call(name, arguments, times=1):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": name, "arguments": text}

    def reply(request):
        calls = [
            {"id": f"fc_{uuid.uuid4()}", "type": "function", "function": function}
            for _ in range(times)
        ]
        return completion({"reasoning": "Hmm.", "tool_calls": calls}, "tool_calls")(request)

    return reply


def fail(status, code, message="It failed.", headers=None, **more):
    error = {"message": message, "type": "invalid_request_error", "code": code, **more}
    return status, {"error": error}, headers or {}


class ChatStandIn(StandIn):
    """Plays `script` to requests that offer tools, or to all if `everything`. The last repeats."""

    def __init__(self):
        self.requests, self.headers, self.paths = [], [], []
        self.script, self.everything, self.text = [say("Hello.")], False, "Hello."
        self.models = ["local"]
        self.between_chunks = lambda: None

    def play(self, *script, everything=False):
        self.script, self.everything = list(script), everything

    @property
    def prompts(self):
        return json.dumps([request["messages"] for request in self.requests])

    def answer(self, method, path, headers, body):
        self.headers.append({name.lower(): value for name, value in headers.items()})
        self.paths.append(path)
        request = json.loads(body or "null")
        self.requests += [request] if request else []
        if refusal := self.refuse(path, headers, request):
            return refusal
        if method == "GET":
            return 200, {"object": "list", "data": [{"id": name} for name in self.models]}, {}
        if self.everything or request.get("tools"):
            step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        else:
            step = say(self.in_shape(request) if "response_format" in request else self.text)
        while callable(step):
            step = step(request)
        status, reply, headers = step
        if status == 200 and isinstance(reply, dict):
            if refusal := self.alter(request, reply):
                return refusal
            if request.get("stream"):
                return 200, self.events(reply), {"content-type": "text/event-stream"}
        return step

    def in_shape(self, request):
        """Stage 2's category, or `text` as a reworded search or as stage 8's answer."""
        fields = request["response_format"].get("json_schema", {}).get("schema", {})
        if "question" in fields.get("properties", {}):
            return json.dumps({"question": self.text})
        if not (sources := fields.get("properties", {}).get("sources")):
            return '{"category": "Other"}'
        ids = sources["items"].get("enum") or [sources["items"]["const"]]
        answers = self.text != "I don't know."
        return json.dumps({"notes_answer_it": answers, "reply": self.text, "sources": ids})

    def refuse(self, path, headers, request):
        """What the service says before its model sees the request, if anything."""

    def alter(self, request, reply):
        """Change the model's reply as the service would, or return an error in its place."""

    def events(self, reply):
        [choice] = reply["choices"]
        text, calls = (choice["message"].get(name) or "" for name in ("content", "tool_calls"))
        deltas = [{"role": "assistant", "content": ""}]
        deltas += [{"content": text[start : start + 4]} for start in range(0, len(text), 4)]
        for index, whole in enumerate(calls):
            name, arguments = whole["function"].values()
            deltas += [
                {"tool_calls": [{**whole, "index": index, "function": {"name": name}}]},
                {"tool_calls": [{"index": index, "function": {"arguments": arguments}}]},
            ]
        for delta in [*deltas, {}]:
            part = {"index": 0, "delta": delta, "finish_reason": None}
            chunk = {**reply, "object": "chat.completion.chunk", "choices": [part], "usage": None}
            if not delta:
                part["finish_reason"] = choice["finish_reason"]
                chunk["x_groq"] = {"id": "x", "usage": reply["usage"]}
            yield f"data: {json.dumps(chunk)}\n\n"
            if delta.get("content"):
                self.between_chunks()
        yield "data: [DONE]\n\n"
