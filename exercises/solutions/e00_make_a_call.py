"""One answer to exercise 0."""

from groq import Groq

from shared.llm import MODEL

INSTRUCTIONS = "You are a patient teacher. Answer in one sentence."


def ask(client: Groq, question: str) -> tuple[str, int]:
    completion = client.chat.completions.create(
        model=MODEL,
        messages=[
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": question},
        ],
    )
    return completion.choices[0].message.content, completion.usage.total_tokens


if __name__ == "__main__":
    from shared.llm import client

    print(ask(client, "What is a token?"))
