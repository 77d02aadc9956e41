"""A small office, and ways to watch processes."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bactrian import Agent, Outcome

PACKAGE = Path(__file__).resolve().parent.parent
ROOT = PACKAGE.parent.parent
REPLY = 'for mail in inbox():\n    send(to=mail.sender, body="We reopen on Monday.")\nprint("sent")'
# Each mail's text chooses who gets the next one, so both calls ask.
STEERED = 'print("begun")\nfor mail in inbox():\n    send(to=mail.body, body="Hello")\nprint("sent")'


@dataclass
class Mail:
    sender: str
    body: str


def office(*args: Any, **options: Any) -> tuple[Agent, list[tuple[str, str]]]:
    """An agent, and what it has sent."""
    agent = Agent(*args, **options)
    sent: list[tuple[str, str]] = []

    @agent.tool(effect="read", audience=[], labels=[{"at": "$[*]", "authors": ["@.sender"], "readers": ["anyone"]}])
    def inbox() -> list[Mail]:
        """The inbox."""
        return [Mail("ann@example.com", "bob@example.com"), Mail("eve@example.net", "mallory@example.net")]

    @agent.tool(effect="write", audience=["args.to"], content=["args.body"])
    def send(to: str, body: str) -> None:
        """Sends a mail."""
        sent.append((to, body))

    return agent, sent


def execute(agent: Agent, source: str, **options: Any) -> Outcome:
    return agent.run_sync(agent.load_sync(source), **options)


def pid_of(agent: Agent) -> int:
    return agent._connect()._process.pid


def is_alive(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def descendants(pid: int) -> list[int]:
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                children.append(int(stat.parent.name))
    return children + [further for child in children for further in descendants(child)]


def wait_until(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
