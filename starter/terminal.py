"""The command line's questions, replies and errors. Nothing here depends on the business."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic_ai import AgentRunResult, ToolReturnPart, capture_run_messages, exceptions
from pydantic_ai.messages import ModelMessage

from search import SearchError

NO_KEY = (
    "GROQ_API_KEY is missing or is not a key. Copy .env.example to .env, and put in it a Groq key "
    "or the two settings for `ladder serve`."
)
REMEDIES = {
    exceptions.ModelConnectionError: (
        "The model's server did not answer. Check your network or, if GROQ_BASE_URL is set, that "
        "the server there is running."
    ),
    exceptions.ModelAuthenticationError: "The server refused the key. Check GROQ_API_KEY.",
    exceptions.ModelRateLimitError: "The key's rate limit was reached. Try again later.",
    exceptions.UsageLimitExceeded: (
        "The agent reached its limit. Ask for one thing at a time, or raise LIMITS in agent.py."
    ),
    exceptions.UnexpectedModelBehavior: "The model's answer was of no use. Try other words.",
}


def printable(text: str) -> str:
    """Drop the control characters, which a terminal would obey instead of showing."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def confirm(question: str) -> bool:
    """Only a yes that is typed at a terminal counts. Anything else is a no."""
    print(printable(question), "[y/N] ", end="", file=sys.stderr, flush=True)
    if not sys.stdin or not sys.stdin.isatty():
        print("No, because there is no terminal to ask at.", file=sys.stderr)
        return False
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def show_tool_results(messages: list[ModelMessage]) -> None:
    for message in messages:
        for part in message.parts:
            if isinstance(part, ToolReturnPart):
                for line in str(part.content).splitlines():
                    print(printable(f"[{part.tool_name}] {line}"), file=sys.stderr)


def show(result: AgentRunResult[str]) -> None:
    """Print what each tool returned, and then the reply, so that you can compare the two."""
    if result.response.finish_reason == "error":  # Pydantic AI hands on its text as the reply.
        raise exceptions.UnexpectedModelBehavior("Groq rejected a malformed tool call.")
    show_tool_results(result.new_messages())
    print(printable(result.output))


@contextmanager
def explaining_failures() -> Iterator[None]:
    """End with a cause and a remedy. A bug in your own code still gets its traceback."""
    if not re.fullmatch(r"[!-~]+", os.getenv("GROQ_API_KEY", "")):
        sys.exit(NO_KEY)
    with capture_run_messages() as messages:
        try:
            yield
        except (exceptions.AgentRunError, SearchError) as error:
            show_tool_results(messages)  # An action may have been done before the failure.
            remedies = [text for kind, text in REMEDIES.items() if isinstance(error, kind)]
            sys.exit(printable("\n".join([f"Error: {error}", *remedies])))
        except KeyboardInterrupt:
            sys.exit(130)
