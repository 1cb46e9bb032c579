"""Exercise 8: retrieve, augment, generate and cite.

`search` takes a question, and returns the text of each relevant passage by its id. Put those in
the prompt, and return the model's reply with the ids that it cites. Leave out any id that the
search didn't give. With no passage, or no true citation, return (DONT_KNOW, []).

    pytest exercises -k e08
"""

from collections.abc import Callable

from groq import Groq
from pydantic import BaseModel

from shared.llm import MODEL, system, user
from stages.s02_llm_classify import json_schema

INSTRUCTIONS = "Answer from the passages alone, and list the ids of those that you used."
DONT_KNOW = "I don't know."
Search = Callable[[str], dict[str, str]]


class Answer(BaseModel, extra="forbid"):
    reply: str
    sources: list[str]


def answer(client: Groq, search: Search, question: str) -> tuple[str, list[str]]:
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[system(INSTRUCTIONS), user(question)],
        response_format=json_schema(Answer),
    )
    draft = Answer.model_validate_json(completion.choices[0].message.content)
    return draft.reply, draft.sources
