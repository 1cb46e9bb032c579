"""Side trip: the same agent in LangGraph. The loop becomes a graph, and its state a checkpoint.

    uv run --extra langgraph stages/extras/langgraph_agent.py
    uv run --extra langgraph stages/extras/langgraph_agent.py "What time is it in Tokyo?" --as yuki

With --thread NAME, the next run goes on from this one.
"""

from dataclasses import dataclass
from typing import Any

from shared import Outcome, Passage, Ticket, run_stage, trace
from shared.helpdesk.claims import desks_words
from shared.helpdesk.sources import drawn_on
from shared.llm.graphs import calls_in, chat_model, checkpoints, recent, thread_id, with_transcript
from shared.rules import Tool
from stages.extras.loop_by_hand import GAVE_UP, INSTRUCTIONS, MAX_STEPS, SCHEMAS, toolbox
from stages.s04_tool_execution import checked, execute_all

# isort: split
# These come last so that, if the extra is missing, shared.llm.graphs can say how to get it.
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.runtime import Runtime


@dataclass
class Context:
    """Context is not state: it is never saved, and no message can change it."""

    ticket: Ticket
    tools: dict[str, Tool]


def agent(state: MessagesState, runtime: Runtime[Context]) -> dict[str, Any]:
    ticket, messages = runtime.context.ticket, recent(state["messages"])
    briefing = [
        SystemMessage(INSTRUCTIONS),
        SystemMessage(f"The sender is {ticket.user.username}."),
    ]
    message = chat_model.bind_tools(SCHEMAS).invoke([*briefing, *messages])
    if not calls_in(message):  # Check it here, so that the thread keeps the reply that was sent.
        notes = [m.text for m in messages if isinstance(m, ToolMessage)]
        message = AIMessage(checked(message.text, ticket, notes))
    return {"messages": [message]}


def tools(state: MessagesState, runtime: Runtime[Context]) -> dict[str, Any]:
    ticket = with_transcript(runtime.context.ticket, state["messages"])
    ids, calls = zip(*calls_in(state["messages"][-1]), strict=True)
    results = execute_all(ticket, list(calls), runtime.context.tools, SCHEMAS)
    pairs = zip(ids, results, strict=True)
    return {"messages": [ToolMessage(result, tool_call_id=id) for id, result in pairs]}


def next_node(state: MessagesState) -> str:
    return "tools" if calls_in(state["messages"][-1]) else END


graph = StateGraph(MessagesState, context_schema=Context)
graph.add_node(agent)
graph.add_node(tools)
graph.add_edge(START, "agent")
graph.add_conditional_edges("agent", next_node, ["tools", END])
graph.add_edge("tools", "agent")


def handle(ticket: Ticket) -> Outcome:
    passages: list[Passage] = []
    with checkpoints(ticket) as saver:
        app = graph.compile(checkpointer=saver)
        trace.emit(
            "graph", "as Mermaid", app.get_graph().draw_mermaid(with_styles=False).splitlines()
        )
        try:
            state = app.invoke(
                {"messages": [HumanMessage(ticket.text)]},
                {
                    # The user is part of the id, so nobody can open another's thread.
                    "configurable": {"thread_id": thread_id(ticket.user, ticket.thread)},
                    "recursion_limit": 2 * MAX_STEPS,
                },
                context=Context(ticket, toolbox(passages)),
            )
        except GraphRecursionError:
            return Outcome(desks_words(ticket.desk.actions(ticket.run), then=GAVE_UP))
    reply = state["messages"][-1].text
    return Outcome(reply, sources=drawn_on(reply, passages))


if __name__ == "__main__":
    run_stage(handle)
