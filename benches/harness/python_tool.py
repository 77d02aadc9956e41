"""The chain of calls, to a tool in Python, in a process of its own: `python python_tool.py BINARY SIZE JOURNAL`."""

import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


@dataclass
class Number:
    n: int


def chain(size: int, journal: str) -> tuple[float, str]:
    sys.path.insert(0, str(ROOT / "packages/python/src"))
    from bactrian import Agent, Tool

    def step(n: int) -> Number:
        return Number(n + 1)

    tools = [Tool(step, effect="read", audience=[]), Tool(lambda: size, name="size", effect="read", audience=[])]
    with Agent(tools=tools, journal=journal) as agent:
        plan = agent.load_sync((ROOT / "benches/plans/chain.py").read_text())
        began = time.perf_counter()
        answer = agent.run_sync(plan).output
        return time.perf_counter() - began, answer


if __name__ == "__main__":
    os.environ["BACTRIAN_BINARY"] = sys.argv[1]
    seconds, answer = chain(int(sys.argv[2]), sys.argv[3])
    print(json.dumps({"seconds": seconds, "answer": answer}))
