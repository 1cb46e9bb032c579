"""Tools, calls and results as text, in the format that the small model was trained on."""

import json
import re
from typing import Any

from shared.llm.embedded.prompts import Turn
from shared.llm.wire import Json, schema_of_the_reply, text_of

CALL, END_CALL = "<tool_call>", "</tool_call>"
RESULT = "<tool_response>\n{}\n</tool_response>"
# The model's own template puts this first, with today's date. Without it, any tool will do.
UNINSTRUCTED = """\
## Metadata

Knowledge Cutoff Date: June 2025
Reasoning Mode: /no_think

## Custom Instructions

You are a helpful AI assistant named SmolLM, trained by Hugging Face."""
TOOLS = """\
### Tools

You may call one or more functions to assist with the user query.
You are provided with function signatures within <tools></tools> XML tags:

<tools>
{}
</tools>

For each function call, return a json object with function name and arguments within \
<tool_call></tool_call> XML tags:
<tool_call>
{{"name": <function-name>, "arguments": <args-json-object>}}
</tool_call>"""


def offered(request: Json) -> list[Json]:
    """The tools that this request lets the model call."""
    choice = request.get("tool_choice") or "auto"
    tools = [tool["function"] for tool in request.get("tools") or [] if choice != "none"]
    named = choice["function"]["name"] if isinstance(choice, dict) else None
    return [tool for tool in tools if named in (None, tool["name"])]


def turns_in(request: Json) -> list[Turn]:
    return turns_of(request["messages"], offered(request), schema_of_the_reply(request))


def turns_of(messages: list[Json], tools: list[Json], shape: Json | None = None) -> list[Turn]:
    """The conversation as text. Calls and results are written as the model itself writes them.

    The first turn holds what seldom changes: the first instructions, the tools and any schema.
    """
    system = [inert(text_of(m)) for m in messages if m["role"] in ("system", "developer")]
    steady = system[:1]
    if tools:
        listed = TOOLS.format("\n".join(inert(_dumps(tool)) for tool in tools))
        steady += [listed] if system else [UNINSTRUCTED, f"{listed}\n\n"]
    if '"description":' in json.dumps(shape):  # The grammar shows it the rest as it writes.
        steady.append(f"Answer in JSON that fits this schema: {inert(_dumps(shape))}")
    turns = [("system", "\n\n".join(texts)) for texts in (steady, system[1:]) if texts]
    for message in messages:
        text = inert(text_of(message))
        if message["role"] == "assistant":
            calls = [written(call["function"]) for call in message.get("tool_calls") or []]
            turns.append(("assistant", "\n".join(filter(None, [text, *calls]))))
        elif message["role"] == "user":
            turns.append(("user", text))
        elif message["role"] in ("tool", "function"):
            earlier = [turns.pop()[1]] if turns and turns[-1][0] == "user" else []
            turns.append(("user", "\n".join([*earlier, RESULT.format(text)])))
    return turns


def written(call: Json) -> str:
    text = f'{{"name": {_dumps(call["name"])}, "arguments": {call["arguments"]}}}'
    return f"{CALL}\n{inert(text)}\n{END_CALL}"


def _dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def inert(text: str) -> str:
    """Text that can't pass for a call, a result or the model's own thinking."""
    return re.sub(r"<(/?(?:tool_call|tool_response|think)>)", r"< \1", text)


def schema_of_arguments(tool: Json) -> Json:
    return {"type": "object", "additionalProperties": False, **(tool.get("parameters") or {})}


def schema_of_a_call(tools: list[Json]) -> Json:
    """One JSON schema for a call to any of these tools."""
    definitions, calls = {}, []
    for number, tool in enumerate(tools):
        place = f"#/$defs/tool{number}"  # Each tool's own references now start from here.
        parameters = schema_of_arguments(tool)
        definitions[f"tool{number}"] = json.loads(
            json.dumps(parameters).replace('"$ref": "#', f'"$ref": "{place}')
        )
        fields = {"name": {"const": tool["name"]}, "arguments": {"$ref": place}}
        shape = {"properties": fields, "required": list(fields), "additionalProperties": False}
        calls.append({"type": "object", **shape})
    return {"anyOf": calls, "$defs": definitions}
