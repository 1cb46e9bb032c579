"""A chat completion from the small model: text as it is written, and then the whole response."""

from collections.abc import Generator

from shared.llm.embedded import (
    declared,
    errands,
    fields,
    notes,
    pleasantries,
    reply_prompts,
    tool_calling,
    tool_format,
)
from shared.llm.embedded.prompts import Answer, Turn, Writer
from shared.llm.wire import Json, schema_of_the_reply

TOKENS_ROUND_A_TURN = 4


def complete(engine: Writer, body: Json) -> Generator[str, None, Json]:
    if body.get("tools") and engine.calls_tools:
        return engine.chat(body)
    step = errands.Step if errands.applies(body) else tool_calling.Step
    answer = yield from step(engine, body).respond()
    return _completion(body, answer) | {"usage": _usage(engine, body, answer)}


def constants() -> list[list[Turn]]:
    """Every beginning that the course's own requests can need, so that none need be read cold."""
    found = []
    for opening, request in declared.shipped().items():
        found.append([opening])
        instructions = reply_prompts.instructions_in(request["messages"])
        if tools := tool_format.offered(request):
            found += errands.constants(instructions, tools)
        elif fields.flag_in(schema_of_the_reply(request) or {}):
            found.append(reply_prompts.examples() + instructions)
        elif notes.confine_the_reply(request):
            found.append(pleasantries.WANT.examples())
            if not notes.hold_facts(opening[1]):
                found.append(reply_prompts.examples() + instructions)
    # In order, each shares as much as it can with the one before, and that is not read again.
    return list(map(list, sorted(set(map(tuple, found)))))


def _completion(body: Json, answer: Answer) -> Json:
    message: Json = {"role": "assistant"}
    if answer.text or not answer.calls:
        message["content"] = answer.text
    if answer.calls:
        message["tool_calls"] = [
            {"id": f"call_{len(body['messages'])}_{n}", "type": "function", "function": call}
            for n, call in enumerate(answer.calls)
        ]
    finish = "length" if answer.cut_off else "tool_calls" if answer.calls else "stop"
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "x_steps": _steps(answer),
    }


def _usage(engine: Writer, body: Json, answer: Answer) -> Json:
    """What a service would count: the request and its answer, without the steps between them."""
    turns = tool_format.turns_in(body)
    read = engine.size("\n".join(text for _, text in turns)) + TOKENS_ROUND_A_TURN * len(turns)
    written = engine.size("".join([answer.text, *map(tool_format.written, answer.calls)]))
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _steps(answer: Answer) -> list[Json]:
    """What the model really read and wrote. A step that goes on from the last gives the rest."""
    steps, so_far = [], "\0"
    for step in answer.steps:
        rest = step.asked.removeprefix(so_far)
        read = "read" if rest == step.asked else "then read"
        steps.append({read: rest, "wrote": step.text, "stopped at": step.ending})
        so_far = step.asked + step.text
    return steps
