"""The peers' side of each workload, in a process of its own: `python -m harness.peers NAME SIZE [JOURNAL]`."""

import asyncio
import gc
import importlib
import json
import operator
import sqlite3
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, TypedDict, cast

from . import shop

PLANS = Path(__file__).parent.parent / "plans"


class Total(TypedDict):
    total: Annotated[int, operator.add]


class Number(TypedDict):
    n: int


def step(n: int) -> dict[str, int]:
    return {"n": n + 1}


def langgraph(name: str, size: int, journal: str | None) -> tuple[float, str]:
    """Each call is one node that calls the function, with no `ToolNode` and no messages, which would cost more."""
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph
    from langgraph.types import Send

    graph: Any
    if name == "fan_out":
        key, graph = "total", StateGraph(Total)
        graph.add_node("step", lambda state: {"total": step(state["n"])["n"]}, input_schema=Number)
        graph.add_conditional_edges(START, lambda _: [Send("step", {"n": n}) for n in range(size)])
    else:
        key, graph = "n", StateGraph(Number)
        graph.add_node("step", lambda state: step(state["n"]))
        graph.add_edge(START, "step")
        graph.add_conditional_edges("step", lambda state: "step" if state["n"] < size else END)
    saver, options = None, {}
    if journal:
        # As in Bactrian's journal: a step is committed before the next begins, to a write-ahead log with no sync.
        saver, options = SqliteSaver(sqlite3.connect(journal, check_same_thread=False)), {"durability": "sync"}
        saver.setup()
        saver.conn.executescript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000")
    compiled = graph.compile(checkpointer=saver)
    began = time.perf_counter()
    state = compiled.invoke({key: 0}, {"recursion_limit": size + 1, "configurable": {"thread_id": "run"}}, **options)
    return time.perf_counter() - began, str(state[key])


def as_function(name: str, tools: dict[str, Any]) -> Callable[[], None]:
    """Bactrian's own plan, inside a function, where CPython is fastest."""
    lines = (PLANS / f"{name}.py").read_text().splitlines()
    exec("\n    ".join(["def plan():", *lines]), tools)  # noqa: S102 (the plan is our own file)
    return cast("Callable[[], None]", tools["plan"])


def cpython(name: str, size: int) -> tuple[float, str]:
    laps: list[float] = []
    printed: list[object] = []
    orders = shop.orders(size)["orders"]
    tools = {"list_orders": lambda: orders, "lap": lambda: laps.append(time.perf_counter()), "print": printed.append}
    plan = as_function(name, tools)
    gc.collect()
    plan()
    return laps[-1] - laps[0], str(printed[0])


async def over_mcp(kind: str, size: int) -> tuple[float, str]:
    """Calls the server with the official client, which checks a typed result against its schema, and runs the plan."""
    from mcp import Client, StdioServerParameters

    printed: list[object] = []
    server = SimpleNamespace()
    plan = as_function("load", {"shop": server, "print": printed.append})
    async with Client(StdioServerParameters(command="python3", args=[shop.__file__, str(size), kind])) as client:
        await client.list_tools()
        # The client would import this during the call.
        importlib.import_module("jsonschema")
        began = time.perf_counter()
        result = await client.call_tool("list_orders")
        server.list_orders = lambda: result.structured_content
        plan()
        return time.perf_counter() - began, str(printed[0])


if __name__ == "__main__":
    name, size, journal = sys.argv[1], int(sys.argv[2]), next(iter(sys.argv[3:]), None)
    if name.startswith("load-"):
        seconds, answer = asyncio.run(over_mcp(name.removeprefix("load-"), size))
    else:
        seconds, answer = cpython(name, size) if name == "records" else langgraph(name, size, journal)
    print(json.dumps({"seconds": seconds, "answer": answer}))
