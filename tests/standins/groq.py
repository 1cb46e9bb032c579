"""Groq and its gpt-oss models, with the response and error shapes that they are known to send."""

import json

import jsonschema
from groq.types.chat.completion_create_params import CompletionCreateParams

from standins.chat import ChatStandIn, call, fail, say

__all__ = ["GroqStandIn", "call", "fail", "like_gpt_oss", "say"]

FIELDS = set(CompletionCreateParams.__annotations__)
MESSAGE_FIELDS = {"role", "content", "name", "reasoning", "tool_calls", "tool_call_id"}
BLOCKED_NETWORK = 403, {"error": {"message": "Access denied. Check your network settings."}}, {}
NO_CAPACITY = fail(498, "capacity_exceeded")


def like_gpt_oss(text, citation):
    """A sentence with that model's narrow spaces, hyphens, apostrophes and citation marks."""
    typeset = text.replace("'", "\u2019").replace("-", "\u2011").replace(" days", "\u202fdays")
    return f"{typeset}\u3010{citation}\u3011"


class GroqStandIn(ChatStandIn):
    def __init__(self):
        super().__init__()
        # Off, a bad or repeated call reaches the client, as it does from other services.
        self.checks_calls = False

    def refuse(self, path, headers, request):
        if not path.startswith("/openai/v1/"):
            return fail(404, "unknown_url")
        if request:
            unknown = request.keys() - FIELDS
            unknown |= {name for message in request["messages"] for name in message}
            if unknown := unknown - MESSAGE_FIELDS:
                return fail(400, None, f"property {unknown} is unsupported")
            first, *rest = request["messages"]  # The template drops any later system message.
            request["messages"] = [first, *(m for m in rest if m["role"] != "system")]
        return None

    def alter(self, request, reply):
        [choice] = reply["choices"]
        text, calls = choice["message"].get("content"), choice["message"].get("tool_calls")
        if (
            request.get("tool_choice") == "required"
            and not calls
            and choice["finish_reason"] == "stop"
        ):
            message = "Tool choice is required, but model did not call a tool"
            return fail(400, "tool_use_failed", message, failed_generation=text)
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
        if schema and not _valid(
            text, schema
        ):  # A reply that was cut off is reported this way too.
            return fail(400, "json_validate_failed", "Failed to validate", failed_generation=text)
        if calls and self.checks_calls:
            del calls[1:]  # gpt-oss makes one call a turn.
            name, arguments = calls[0]["function"].values()
            offered = {t["function"]["name"]: t["function"]["parameters"] for t in request["tools"]}
            if name not in offered or not _valid(arguments, offered[name]):
                written = f'{{"name": "{name}", "arguments": {arguments}}}'
                message = "Tool call validation failed"
                return fail(400, "tool_use_failed", message, failed_generation=written)
        return None


def _valid(text, schema):
    try:
        return jsonschema.Draft202012Validator(schema).is_valid(json.loads(text))
    except TypeError, ValueError:
        return False
