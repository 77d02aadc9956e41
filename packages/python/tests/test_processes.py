"""Cancelling, each death, forks and notebooks."""

import asyncio
import gc
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import pytest
from bactrian import Agent, BactrianError, Decision, RunContext, events
from jupyter_client.manager import run_kernel
from support import PACKAGE, REPLY, descendants, execute, is_alive, office, pid_of, wait_until

VICTIM = [sys.executable, str(PACKAGE / "tests/victim.py")]
WAITS = "pay(amount=1)\nwait()\npay(amount=2)\nprint('paid')"


class Bank:
    """An agent whose read `wait` hangs the first time."""

    def __init__(self) -> None:
        self.agent, self.waiting = Agent(), threading.Event()
        self.paid: list[int] = []

        @self.agent.tool(effect="write", audience=[])
        def pay(amount: int) -> None:
            self.paid.append(amount)

        @self.agent.tool(effect="read", audience=[])
        def wait(context: RunContext) -> None:
            if not self.waiting.is_set():
                self.waiting.set()
                wait_until(lambda: context.cancelled)

        self.plan = self.agent.load_sync(WAITS)

    def goes_on(self, run: str) -> None:
        assert self.paid == [1]
        assert self.agent.resume_sync(run).output == "paid" and self.paid == [1, 2]


def test_a_stream_is_cancelled_from_another_thread() -> None:
    bank = Bank()
    stream = bank.agent.stream(bank.plan)

    def cancel() -> None:
        bank.waiting.wait(60)
        stream.cancel()

    threading.Thread(target=cancel).start()
    assert list(stream)[-1] == events.Ended(run=stream.run, status="cancelled")
    assert [(action.tool, action.status) for action in stream.outcome.actions or []] == [("pay", "sent")]
    bank.goes_on(stream.run)


def test_leaving_a_stream_cancels_its_run() -> None:
    bank = Bank()
    for event in bank.agent.stream(bank.plan, name="rent"):
        if event.type == "call" and event.tool == "wait" and bank.waiting.wait(60):
            break
    bank.goes_on("rent")


def test_cancelling_a_task_cancels_its_run() -> None:
    bank = Bank()

    async def main() -> None:
        task = asyncio.create_task(bank.agent.run(bank.plan, name="rent"))
        await asyncio.to_thread(bank.waiting.wait, 60)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    bank.goes_on("rent")


def test_if_the_binary_dies_the_caller_is_told_and_the_run_goes_on_in_a_new_one() -> None:
    agent, paid = Agent(), []

    @agent.tool(effect="write", audience=[])
    def pay(amount: int, context: RunContext[int]) -> None:
        paid.append(amount)
        if amount == 2:
            os.kill(context.deps, signal.SIGKILL)
            wait_until(lambda: context.cancelled)

    with pytest.raises(BactrianError, match="signal 9") as caught:
        execute(agent, "for amount in [1, 2, 3]:\n    pay(amount=amount)", deps=pid_of(agent))
    assert caught.value.kind == "died" and caught.value.run
    [question] = agent.resume_sync(caught.value.run).approvals
    assert question.rules == ["unknown-outcome"]
    assert agent.resume_sync(caught.value.run, [Decision.happened(question.id)]).status == "done"
    assert paid == [1, 2, 3]


@pytest.mark.parametrize(
    ("how", "ending"),
    [("sync", signal.SIGKILL), ("fork", signal.SIGKILL), ("sync", signal.SIGINT), ("async", signal.SIGINT)],
)
def test_if_the_program_ends_no_child_is_left_and_the_run_goes_on(pinned_files: Path, how: str, ending: int) -> None:
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*VICTIM, how], start_new_session=True, **pipes) as victim:
        assert victim.stdout and victim.stderr and victim.stdout.readline() == "hanging\n"
        # The binary and its server. A forked copy of the program lives on until its input is closed.
        family = [pid for pid in descendants(victim.pid) if os.getsid(pid) != victim.pid]
        assert len(family) > 1
        if ending == signal.SIGINT:
            os.killpg(victim.pid, ending)  # As a terminal sends it.
            victim.wait(60)
            assert not any(map(is_alive, family)) and "resume_sync('rent')" in victim.stderr.read()
        else:
            victim.kill()
            wait_until(lambda: not any(map(is_alive, family)))
    assert subprocess.check_output([*VICTIM, "resume"], text=True) == "['unknown-outcome'] paid\n"
    assert Path("payments").read_text() == "123"


def test_an_agent_that_is_forgotten_ends_its_process() -> None:
    agent, _ = office()
    execute(agent, REPLY)
    pid = pid_of(agent)
    del agent
    gc.collect()
    wait_until(lambda: not is_alive(pid))


def test_a_missing_binary_says_what_to_do(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("BACTRIAN_BINARY", "./absent")
    with pytest.raises(BactrianError, match="cannot start ./absent.*install the wheel"):
        Agent().runs_sync()


def test_an_agent_works_on_both_sides_of_a_fork() -> None:
    script = """
import multiprocessing, os
from bactrian import Agent
agent = Agent()

@agent.tool(effect="read", audience=[])
async def pid() -> int:
    return os.getpid()

def is_own(_):
    return agent.run_sync(plan).output == str(os.getpid())

plan = agent.load_sync("print(pid())")
before, process = is_own(0), agent._connection
with multiprocessing.get_context("fork").Pool(2) as pool:
    forked = pool.map(is_own, range(4))
if os.fork() == 0:
    raise SystemExit  # It runs the handlers of an ordinary exit.
os.wait()
print(before, forked, is_own(0), agent._connection is process)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert printed == "True [True, True, True, True] True True\n"


@pytest.mark.filterwarnings("ignore")  # Jupyter's own.
def test_a_notebook_has_both_forms_and_shows_a_page(folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("IPYTHONDIR", str(folder))
    cell = """
from support import REPLY, office
agent, sent = office()
plan = await agent.load(REPLY)
outcome = agent.run_sync(plan)
print(outcome, await agent.run(plan), len(sent))
agent.page_sync(outcome.run)
"""
    outputs: list[Any] = []
    kernel: Any
    with run_kernel(startup_timeout=120) as kernel:
        reply = kernel.execute_interactive(cell, output_hook=lambda it: outputs.append(it["content"]), timeout=120)
    assert reply["content"]["status"] == "ok", reply["content"]
    assert "".join(output.get("text", "") for output in outputs) == "sent sent 4\n"
    [shown] = [output["data"] for output in outputs if "data" in output]
    assert shown["text/html"].startswith("<iframe sandbox") and "ann@example.com" in shown["text/html"]
