"""The peers' side of each workload, in a process of its own: `python peers.py NAME SIZE [JOURNAL]`."""

import gc
import json
import operator
import sqlite3
import sys
import time
from pathlib import Path
from typing import Annotated, Any, TypedDict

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


def order(number: int) -> dict[str, Any]:
    """The same on the side of Bactrian."""
    mixed = number * 2_654_435_761 % 4_294_967_291
    sender, region = f"sender{mixed}@mail.example", f"region {mixed % 23}"
    return {"id": number, "sender": sender, "region": region, "amount": mixed % 10_000}


def cpython(name: str, size: int) -> tuple[float, str]:
    """Runs Bactrian's own plan, inside a function, where CPython is fastest."""
    laps: list[float] = []
    printed: list[object] = []
    orders = [order(number) for number in range(size)]
    tools: dict[str, Any] = {
        "list_orders": lambda: orders,
        "lap": lambda: laps.append(time.perf_counter()),
        "print": printed.append,
    }
    lines = (PLANS / f"{name}.py").read_text().splitlines()
    exec("\n    ".join(["def plan():", *lines]), tools)  # noqa: S102 (the plan is our own file)
    gc.collect()
    tools["plan"]()
    return laps[-1] - laps[0], str(printed[0])


if __name__ == "__main__":
    name, size, journal = sys.argv[1], int(sys.argv[2]), next(iter(sys.argv[3:]), None)
    seconds, answer = cpython(name, size) if name == "records" else langgraph(name, size, journal)
    print(json.dumps({"seconds": seconds, "answer": answer}))
