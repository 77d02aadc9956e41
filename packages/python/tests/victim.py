"""A program that hangs in its second payment, for tests that end it: `python victim.py sync|async|fork|resume`."""

import asyncio
import os
import signal
import sys
import time
from pathlib import Path

from bactrian import Agent, Decision

PLAN = "files.list_allowed_directories()\nfor amount in [1, 2, 3]:\n    pay(amount=amount)\nprint('paid')"


def main(how: str) -> None:
    agent = Agent(config=True)

    @agent.tool(effect="write", audience=[])
    def pay(amount: int) -> None:
        with Path("payments").open("a") as payments:
            payments.write(str(amount))
        if amount == 2:
            print("hanging", flush=True)
            time.sleep(600)

    plan = agent.load_sync(PLAN)
    if how == "fork" and os.fork() == 0:
        sys.stdin.read()
        os._exit(0)
    if how == "async":
        asyncio.run(agent.run(plan, name="rent"))
    elif how == "resume":
        [question] = agent.resume_sync("rent").approvals
        print(question.rules, agent.resume_sync("rent", [Decision.happened(question.id)]))
    else:
        agent.run_sync(plan, name="rent")


if __name__ == "__main__":
    # A shell starts its background jobs with Ctrl-C ignored, and the tests may be one.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    main(sys.argv[1])
