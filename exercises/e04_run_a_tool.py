"""Exercise 4: run a tool, and send its result back.

The model may ask for `track_parcel`. Run each call that it asks for, send the results back, and
return the reply that it then writes. If it asks for none, return its first reply. If a call names
another tool or has the wrong arguments, don't raise: send back a result that starts with "Error".

    pytest exercises -k e04
"""

from groq import Groq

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


def answer(client: Groq, question: str) -> str:
    messages = [user(question)]
    completion = client.chat.completions.create(
        model=MODEL, messages=messages, tools=[TRACK_PARCEL]
    )
    return completion.choices[0].message.content
