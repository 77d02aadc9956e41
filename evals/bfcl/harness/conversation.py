"""One task as one conversation of the real `bactrian chat`."""

import json
from dataclasses import dataclass
from pathlib import Path

from common.chat import Model
from common.command import Bactrian

from .benchmark import Task, World
from .server import Server

CONTRACTS = Path(__file__).parent.parent / "contracts"

# The leaderboard's models have no code of their own to compute with, and get no reply but the next turn.
INSTRUCTIONS = """\
Carry out each request in full, with the tools. The user will not answer a question.
Where a tool does a step of the work, such as a calculation, a conversion, a count, a sort or a comparison, call \
that tool, and do not do the step in Python.
The tools keep their state between requests, such as the current directory and who is logged in."""


@dataclass(frozen=True)
class Turn:
    status: str
    answer: str
    error: str | None
    # The tool and the rules of each call that asked.
    questions: list[str]


def _config(task: Task, server: Server) -> str:
    tables = [f"instructions = {json.dumps(INSTRUCTIONS)}", server.config()]
    for name in task.servers:
        tables += [f'[servers.{name}]\nurl = "{server.url}/mcp/{name}"', (CONTRACTS / f"{name}.toml").read_text()]
    return "\n".join(tables)


def converse(task: Task, world: World, model: Model, folder: Path) -> tuple[list[Turn], int]:
    """Each turn's ending, and the tokens that both models read and wrote."""
    server = Server(world, model)
    try:
        bactrian = Bactrian(folder, folder / "home")
        bactrian.pin(_config(task, server))
        turns = []
        for request in task.requests:
            world.turns.append([])
            turns.append(_say(bactrian, request))
        return turns, server.tokens
    finally:
        server.close()


def _say(bactrian: Bactrian, request: str) -> Turn:
    """The user approves every question, since any other answer would take knowledge of the task."""
    report = bactrian("chat", "--id", "task", stdin=request + "\n")
    questions = []
    while report["status"] == "needs_approval":
        approvals = report["approvals"]
        questions += [f"{approval['tool']} ({', '.join(approval['rules'])})" for approval in approvals]
        report = bactrian("resume", "task", *(f"--approve={approval['id']}" for approval in approvals))
    return Turn(report["status"], report["answer"] or "", report["error"], questions)
