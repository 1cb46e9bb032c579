"""One answer to exercise 10."""

from pydantic_ai import Agent, UsageLimitExceeded, UsageLimits

HANDED_OVER = "A person will take this over."


def ask(agent: Agent, request: str) -> str:
    limits = UsageLimits(request_limit=4, tool_calls_limit=3)
    try:
        return agent.run_sync(request, usage_limits=limits).output
    except UsageLimitExceeded:
        return HANDED_OVER
