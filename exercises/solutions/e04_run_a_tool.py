"""One answer to exercise 4."""

from groq import Groq
from pydantic import BaseModel, ValidationError

from shared.llm import MODEL, user

TRACK_PARCEL = {
    "type": "function",
    "function": {
        "name": "track_parcel",
        "description": "Say where a parcel is.",
        "parameters": {
            "type": "object",
            "properties": {"number": {"type": "string"}},
            "required": ["number"],
        },
    },
}


def track_parcel(number: str) -> str:
    return f"Parcel {number} is in Leeds."


class Arguments(BaseModel, extra="forbid"):
    number: str


def execute(name: str, arguments: str) -> str:
    if name != "track_parcel":
        return "Error: there is no such tool."
    try:
        return track_parcel(Arguments.model_validate_json(arguments).number)
    except ValidationError:
        return "Error: give one argument, the parcel's number, as text."


def answer(client: Groq, question: str) -> str:
    messages = [user(question)]

    def ask():
        completion = client.chat.completions.create(
            model=MODEL, messages=messages, tools=[TRACK_PARCEL]
        )
        return completion.choices[0].message

    message = ask()
    if not message.tool_calls:
        return message.content
    messages.append({"role": "assistant", "tool_calls": [c.to_dict() for c in message.tool_calls]})
    for call in message.tool_calls:
        result = execute(call.function.name, call.function.arguments)
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return ask().content
