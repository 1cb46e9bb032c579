"""Exercise 10: write the agent loop.

An agent is exercise 4's round trip in a loop, so that each result can decide the next step. Ask
the model, run the calls that it wants, send the results back, and go round until it replies with
no call. Some models never stop, so after MAX_STEPS requests return HANDED_OVER.

`execute(name, arguments)` validates and runs one call, and returns its result.

    pytest exercises -k e10
"""

from collections.abc import Callable

from groq import Groq

from shared.llm import MODEL, user

MAX_STEPS = 4
HANDED_OVER = "A person will take this over."


def run(client: Groq, request: str, schemas: list[dict], execute: Callable[[str, str], str]) -> str:
    messages = [user(request)]
    completion = client.chat.completions.create(model=MODEL, messages=messages, tools=schemas)
    return completion.choices[0].message.content
