"""Requests with tools, and what came of them, for the adapter's tests."""

import json

from shared.llm import MODEL, client


def tool(name, *required, description="Use me.", **more):
    fields = {name: {"type": "string", "description": f"The {name}."} for name in required} | more
    schema = {"type": "object", "properties": fields, "required": list(required)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


SHOP = [tool("find_order", "email"), tool("track", "tracking_number"), tool("cancel", "order_id")]


def ask(*messages, tools=SHOP, **options):
    completion = client.chat.completions.create(
        model=MODEL, messages=messages, tools=tools, **options
    )
    return completion.choices[0]


def calls(choice):
    made = choice.message.tool_calls or []
    return [(call.function.name, json.loads(call.function.arguments)) for call in made]


def after(name, result, **arguments):
    """An earlier call, and its result."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": name, "type": "function", "function": function}
    return (
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": name, "content": result},
    )
