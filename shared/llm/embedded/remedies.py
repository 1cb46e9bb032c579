"""Which tool puts a problem right. In its own format, the small model takes the first that acts."""

import json

from shared.llm.embedded.prompts import Prompt, Turn, worked
from shared.llm.embedded.tool_kinds import for_the_gist, summary
from shared.llm.embedded.wishes import longer_words
from shared.llm.wire import Json

TASK = "Say what kind of problem each line is, and choose the tool that is meant for it, or none."
TOOLS = """\
Tools:
new_card: Post a new card. Use it when a card is lost or won't work.
get_fines: Fetch a member's fines. Use it when they want to see what they owe.
tell_staff: Tell the staff. Use it for damage or for a complaint."""
EXAMPLES = [
    (f"{TOOLS}\n\nThe gate won't let me through.", "A card that won't work. Tool: new_card"),
    ("The reading lamp flickers.", "Something is damaged. Tool: tell_staff"),
    ("My train was late.", "Nothing to do with us. Tool: none"),
    ("I can't find the letter about my fine.", "They want to see their fines. Tool: get_fines"),
    ("You fined me for a book that I returned.", "A complaint. Tool: tell_staff"),
]


def question(problem: str, tools: list[Json], tools_are_constant: bool) -> Prompt:
    takes_anything = any(map(for_the_gist, tools))
    names = [tool["name"] for tool in tools] + ["none"] * (not takes_anything)
    grammar = rf'root ::= [^.:\n]{{4,60}} ". Tool: " ({" | ".join(map(json.dumps, names))})'
    if tools_are_constant:
        return Prompt([("user", problem)], examples() + offered(tools), grammar=grammar)
    return Prompt([*offered(tools), ("user", problem)], examples(), grammar=grammar)


def chosen(answer: str) -> str:
    return answer.rpartition("Tool: ")[2]


def fits(tool: Json, problem: str, answer: str) -> bool:
    """Whether the tool takes any problem, or has a word in common with this one or its kind."""
    said = longer_words(f"{problem} {answer.rpartition('Tool: ')[0]}")
    described = longer_words(f"{tool['name'].replace('_', ' ')} {summary(tool)}")
    return bool(for_the_gist(tool) or said & described - {"when", "they", "their", "want", "with"})


def offered(tools: list[Json]) -> list[Turn]:
    lines = [f"{tool['name']}: {summary(tool)}" for tool in tools]
    return [("user", "\n".join(["Now use these tools:", *lines])), ("assistant", "Ready.")]


def examples() -> list[Turn]:
    return worked(TASK, EXAMPLES)
