"""Side trip: the same agent in LangGraph. The loop becomes a graph, and its state a checkpoint.

    uv run --extra langgraph stages/extras/langgraph_agent.py
    uv run --extra langgraph stages/extras/langgraph_agent.py "What time is it in Tokyo?" --as yuki

With --thread NAME, the next run goes on from this one.
"""

from typing import Any

from shared import Outcome, Ticket, run_stage, trace
from shared.llm.graphs import calls_in, chat_model, checkpoints, recent
from stages.extras.loop_by_hand import GAVE_UP, MAX_STEPS, TOOLBOX, briefing, schema_of
from stages.s04_tool_execution import MAX_CALLS, execute
from stages.s08_rag import checked

# isort: split
# These come last so that, if the extra is missing, shared.llm.graphs can say how to get it.
from langchain_core.messages import HumanMessage, ToolMessage
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.runtime import Runtime

model = chat_model.bind_tools([dict(schema_of(tool)) for tool in TOOLBOX.values()])


def agent(state: MessagesState, runtime: Runtime[Ticket]) -> dict[str, Any]:
    # The ticket is context, not state: it is never saved, and no message can change it.
    return {"messages": [model.invoke(briefing(runtime.context) + recent(state["messages"]))]}


def tools(state: MessagesState, runtime: Runtime[Ticket]) -> dict[str, Any]:
    results = []
    for number, (id, call) in enumerate(calls_in(state["messages"][-1])):
        allowed = TOOLBOX if number < MAX_CALLS else {}
        results.append(ToolMessage(execute(runtime.context, call, allowed), tool_call_id=id))
    return {"messages": results}


def next_node(state: MessagesState) -> str:
    return "tools" if calls_in(state["messages"][-1]) else END


graph = StateGraph(MessagesState, context_schema=Ticket)
graph.add_node(agent)
graph.add_node(tools)
graph.add_edge(START, "agent")
graph.add_conditional_edges("agent", next_node, ["tools", END])
graph.add_edge("tools", "agent")


def handle(ticket: Ticket) -> Outcome:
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
                    "configurable": {"thread_id": f"{ticket.user.username}/{ticket.thread}"},
                    "recursion_limit": 2 * MAX_STEPS,
                },
                context=ticket,
            )
        except GraphRecursionError:
            return Outcome(GAVE_UP)
    reply = checked(state["messages"][-1].text, ticket.passages)
    return Outcome(reply, sources=ticket.passages)


if __name__ == "__main__":
    run_stage(handle)
