"""Side trip: the loop by hand. What stage 10's framework does, with the bare SDK.

    uv run stages/extras/loop_by_hand.py
    uv run stages/extras/loop_by_hand.py "What would 14 Premium seats cost for a year?" --as dewmal
    uv run stages/extras/loop_by_hand.py "What time is it in Tokyo?" --as yuki

It also gets a calculator and a clock, which models are bad at being.
"""

from typing import Any

from groq.types.chat import ChatCompletionToolParam

from shared import Call, Outcome, Ticket, run_stage
from shared.gadgets import calculate, current_time
from shared.llm import MODEL, client, system, user
from shared.rules import Tool
from shared.tools import TOOLS
from stages import s09_rag_tools
from stages.s04_tool_execution import MAX_CALLS, arguments_of, execute
from stages.s07_semantic_retrieval import records
from stages.s08_rag import as_notes, checked, evidence

MAX_STEPS = 6
GAVE_UP = "I couldn't finish this within my limits. Please ask again, one thing at a time."
INSTRUCTIONS = f"""\
{s09_rag_tools.INSTRUCTIONS}\
Your notes come from tools. Look up every question in the articles, and never do sums yourself.
"It won't accept my password" -> can't sign in: search_articles; a reset: reset_password
"What did you charge us last month?" -> wants own bill: get_invoice
"Can two people share a password?" -> a question: search_articles
"The calendar is so slow today" -> a fault: create_support_ticket
"What would 3 add-ons cost for 6 months?" -> the price: search_articles; then a sum: calculate
"Is it morning in Lima?" -> the time: current_time
"How often are bills sent out?" -> a question: search_articles
"""


def search_articles(ticket: Ticket, query: str) -> str:
    """Search the help articles. If nothing fits, try again in other words."""
    passages = evidence(query, ticket)
    ticket.passages += passages
    return "\n".join(as_notes(passages)) or "Nothing was found."


TOOLBOX = TOOLS | {tool.__name__: tool for tool in (search_articles, calculate, current_time)}


def schema_of(tool: Tool) -> ChatCompletionToolParam:
    """What stage 3 wrote by hand, from the function's name, docstring and type hints."""
    return {
        "type": "function",
        "function": {
            "name": tool.__name__,
            "description": tool.__doc__ or "",
            "parameters": arguments_of(tool).model_json_schema(),
        },
    }


def briefing(ticket: Ticket) -> list[Any]:
    who = [f"The message is from the user {ticket.user.username}.", *records(ticket)]
    return [system(INSTRUCTIONS), system("\n".join(who))]


def handle(ticket: Ticket) -> Outcome:
    messages = [*briefing(ticket), user(ticket.text)]  # This list is all the memory there is.
    for _ in range(MAX_STEPS):
        completion = client.chat.completions.create(  # Think.
            model=MODEL,
            messages=messages,
            tools=[schema_of(tool) for tool in TOOLBOX.values()],
            temperature=0,
        )
        message = completion.choices[0].message
        if not message.tool_calls:
            reply = checked(message.content or GAVE_UP, ticket.passages)
            return Outcome(reply, sources=ticket.passages)

        calls = message.tool_calls[:MAX_CALLS]
        messages.append({"role": "assistant", "tool_calls": [call.to_dict() for call in calls]})
        for call in calls:
            result = execute(
                ticket, Call(call.function.name, call.function.arguments), TOOLBOX
            )  # Act.
            messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": result}
            )  # Observe.
    return Outcome(GAVE_UP)


if __name__ == "__main__":
    run_stage(handle)
