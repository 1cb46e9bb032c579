"""Stage 3: tool schemas. Describe what could be done, and the model proposes a call.

    uv run stages/s03_tool_schemas.py
    uv run stages/s03_tool_schemas.py "I cannot login, my username is dewmal" --as dewmal
    uv run stages/s03_tool_schemas.py "Please send me my latest bill" --as sarah
"""

from typing import Literal

from groq.types.chat import ChatCompletionToolParam

from shared import Call, Outcome, Ticket, run_stage
from shared.llm import MODEL, client, system, user

USERNAME = {"type": "string", "description": "Whose account the message is about"}

SCHEMAS: list[ChatCompletionToolParam] = [
    {
        "type": "function",
        "function": {
            "name": "reset_password",
            "description": "Email a password reset link to a user who can't sign in.",
            "parameters": {
                "type": "object",
                "properties": {"username": USERNAME},
                "required": ["username"],
            },
        },
    },
    {
        "type": "function",
        "function": {
            "name": "get_invoice",
            "description": "Fetch a user's latest invoice.",
            "parameters": {
                "type": "object",
                "properties": {"username": USERNAME},
                "required": ["username"],
            },
        },
    },
    {
        "type": "function",
        "function": {
            "name": "create_support_ticket",
            "description": "Open a ticket about a fault or a complaint.",
            "parameters": {
                "type": "object",
                "properties": {
                    "username": USERNAME,
                    "issue": {"type": "string", "description": "The problem, in a few words"},
                },
                "required": ["username", "issue"],
            },
        },
    },
]

INSTRUCTIONS = """\
You work on Fernway's support desk. Call the tools that the customer's message needs.
"It won't accept my password" -> reset_password
"What did you charge us last month?" -> get_invoice
"The calendar freezes when I scroll" -> create_support_ticket
"Which languages do you offer?" -> none
"I'm shut out of my account" -> reset_password
"Search is broken. Also, I need our receipt" -> create_support_ticket, get_invoice
"How often are bills sent out?" -> none
"Can two people share a password?" -> none
"""


def propose(
    ticket: Ticket, choice: Literal["required", "auto"] = "required", hint: str = ""
) -> list[Call]:
    """Ask which tools to call. With "required", the model may not answer in words instead."""
    who = f"The message is from the user {ticket.user.username}. {hint}".strip()
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[system(INSTRUCTIONS), system(who), user(ticket.text)],
        tools=SCHEMAS,
        tool_choice=choice,
        temperature=0,
    )
    calls = completion.choices[0].message.tool_calls or []
    return [Call(call.function.name, call.function.arguments) for call in calls]


def handle(ticket: Ticket) -> Outcome:
    return Outcome(proposals=propose(ticket))  # A name and a string. Nothing has run.


if __name__ == "__main__":
    run_stage(handle)
