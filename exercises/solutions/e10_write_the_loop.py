"""One answer to exercise 10."""

from collections.abc import Callable

from groq import Groq

from shared.llm import MODEL, user

MAX_STEPS = 4
HANDED_OVER = "A person will take this over."


def run(client: Groq, request: str, schemas: list[dict], execute: Callable[[str, str], str]) -> str:
    messages = [user(request)]
    for _ in range(MAX_STEPS):
        completion = client.chat.completions.create(model=MODEL, messages=messages, tools=schemas)
        message = completion.choices[0].message
        if not message.tool_calls:
            return message.content
        calls = [call.to_dict() for call in message.tool_calls]
        messages.append({"role": "assistant", "tool_calls": calls})
        for call in message.tool_calls:
            result = execute(call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return HANDED_OVER
