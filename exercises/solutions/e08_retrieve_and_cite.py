"""One answer to exercise 8."""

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
    passages = search(question)
    if not passages:
        return DONT_KNOW, []
    lines = [f"[{name}] {text}" for name, text in passages.items()]
    prompt = "\n".join(["Passages:", *lines, "", f"Question: {question}"])
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[system(INSTRUCTIONS), user(prompt)],
        response_format=json_schema(Answer),
    )
    draft = Answer.model_validate_json(completion.choices[0].message.content)
    cited = [name for name in draft.sources if name in passages]
    return (draft.reply, cited) if cited else (DONT_KNOW, [])
