"""What a completion must be before a caller gets it: whole, and an answer rather than a slip."""

import copy
import json
import re

from shared.base import trace
from shared.base.errors import CaseError
from shared.llm import wire
from shared.llm.failures import CALL_MARKUP, ServiceError, Slip, Unacceptable
from shared.llm.wire import Json

OPENS = r"<(?:think|thinking|thought)>|\[THINK\]|<\|channel\|>analysis"
CLOSES = r"</(?:think|thinking|thought)>|\[/THINK\]|<\|channel\|>final<\|message\|>"
# Some templates open the tag themselves, so only its end is in the text. In quotes, it is a word.
THINKING = re.compile(
    rf"\s*+(?:{OPENS})(.*?)(?:{CLOSES}|\Z)|((?:(?!{OPENS}).)*?)(?<![`'\"])(?:{CLOSES})", re.S
)
WHOLE_CALL = re.compile(r"""(```\w*)?[\s\[]*\{\s*"name":\s*"\w+",\s*"(arguments|parameters)":""")
FENCE = re.compile(r"```\w*\n(.*)\n```", re.S)
# Tokenizers split text at about these places first, so each piece is at least one token.
PIECE = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+(?!\w)")


def usable(response: Json, request: Json, model: str) -> Json:
    """The response as Groq would have sent it, or the error that Groq would have sent instead."""
    match response:
        case {"choices": [{"message": dict()}, *_]}:
            # Servers leave out fields that Groq always sends, and that the SDKs insist on.
            defaults: Json = {"id": "", "object": "chat.completion", "created": 0, "model": model}
            response = defaults | copy.deepcopy(response)
            response.pop("x_steps", None)  # The embedded model's prompts are for the trace.
        case {"error": error}:
            said = error.get("message") if isinstance(error, dict) else error
            raise ServiceError(
                f"The service sent an error in place of a reply ({said}). Try again."
            )
        case _:
            raise ServiceError(
                "The service sent something that is not a chat completion. Check its address, "
                "and that the network has no sign-in page."
            )
    for number, choice in enumerate(response["choices"]):
        choice.setdefault("index", number)
        choice["finish_reason"] = choice.get("finish_reason") or "stop"
        _set_thinking_aside(choice["message"])
        _complete_calls(choice["message"], len(request["messages"]))
        if choice["finish_reason"] in ("error", "content_filter"):
            problem = f"The reply from {model} was broken off ({choice['finish_reason']})."
            raise Slip(problem, "output_parse_failed", "")
        if choice["finish_reason"] == "length":
            _cut_off(request, model)
        elif not choice["message"].get("tool_calls"):
            _check_text(choice["message"], request, model)
    return response


def _set_thinking_aside(message: Json) -> None:
    text = wire.text_of(message)
    if thinking := THINKING.match(text):
        message["reasoning"] = (thinking[1] or thinking[2] or "").strip()
        text = text[thinking.end() :].strip()
    if message.get("content") is not None:
        message["content"] = text


def _complete_calls(message: Json, turn: int) -> None:
    """Some servers give a call no id, or its arguments as an object rather than as text."""
    for number, call in enumerate(message.get("tool_calls") or []):
        call.update(id=call.get("id") or f"call_{turn}_{number}", type="function")
        if not isinstance(arguments := call["function"].get("arguments") or "{}", str):
            arguments = json.dumps(arguments)
        call["function"]["arguments"] = arguments


def _cut_off(request: Json, model: str) -> None:
    """A caller who set a limit reads `finish_reason`. Nobody expects a limit that they didn't."""
    if wire.limit_of(request) is None:
        raise CaseError(
            f"The reply from {model} was cut off at its length limit, so it was not used. "
            "Ask for less, or pass a larger max_completion_tokens in the stage."
        )
    trace.emit("notice", f"The reply was cut off at {wire.limit_of(request)} tokens, as asked.")


def _check_text(message: Json, request: Json, model: str) -> None:
    text = wire.text_of(message).strip()
    if _is_a_call(text, request):
        problem = f"{model} wrote a tool call as text, so it did not run."
        raise Slip(problem, "output_parse_failed", text)
    if not text and request.get("tool_choice") != "required":
        raise Slip(f"{model} sent an empty reply.", "output_parse_failed", "")
    if schema := wire.schema_of_the_reply(request):
        message["content"] = fenced[1] if (fenced := FENCE.fullmatch(text)) else text
        if not _fits(message["content"], schema):
            problem = f"The reply from {model} is not the JSON that the request asked for."
            raise Slip(problem, "json_validate_failed", text)


def _is_a_call(text: str, request: Json) -> bool:
    if CALL_MARKUP.search(text):
        return True
    tools = [tool["function"] for tool in request.get("tools") or [] if "function" in tool]
    names = "|".join(re.escape(tool["name"]) for tool in tools)
    forms = [
        rf"""\b({names})\((\w+ ?=|["'{{)])""",
        rf"""["'](name|tool|function|action)["']\s*:\s*["']({names})["']""",
        rf"^({names})\s*\{{",
    ]
    like_code = "|".join(forms)
    return bool(tools and (WHOLE_CALL.match(text) or re.search(like_code, text)))


def _fits(text: str, schema: Json) -> bool:
    try:
        value = json.loads(text)
    except ValueError, RecursionError:
        return False
    return _has_the_fields(value, schema)


def _has_the_fields(value: object, schema: Json) -> bool:
    """Enough to notice a server that ignored the schema. Full validation is the caller's."""
    if "enum" in schema:
        return value in schema["enum"]
    if schema.get("type") != "object":
        return True
    fields = schema.get("properties", {})
    return (
        isinstance(value, dict)
        and all(name in value for name in schema.get("required", []))
        and all(_has_the_fields(value[name], fields[name]) for name in fields if name in value)
    )


def require_whole_prompt(response: Json, request: Json) -> None:
    """Ollama cuts a prompt to fit its context and answers anyway. Only `usage` shows it."""
    read = (response.get("usage") or {}).get("prompt_tokens") or 0
    at_least = sum(len(PIECE.findall(wire.text_of(message))) for message in request["messages"])
    too_few = read < 0.9 * at_least and (read >= 250 or at_least >= 2000)
    # A cut of a few words leaves no gap to see, but it stops the count at the context's own size.
    exactly_full = any(read in (2**power - 1, 2**power) for power in range(11, 21))
    if read and (too_few or (exactly_full and at_least > 0.75 * read)):
        raise Unacceptable(
            f"The model server cut the prompt to {read:,} tokens, so its answer was not used. "
            "Give it a larger context (OLLAMA_CONTEXT_LENGTH=16384 ollama serve), or send less."
        )
