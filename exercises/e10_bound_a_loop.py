"""Exercise 10: bound a loop.

Some models never stop calling tools. Let the agent make at most four requests and run at most
three tools. If it hasn't answered by then, return HANDED_OVER instead of raising.

    pytest exercises -k e10
"""

from pydantic_ai import Agent

HANDED_OVER = "A person will take this over."


def ask(agent: Agent, request: str) -> str:
    return agent.run_sync(request).output
