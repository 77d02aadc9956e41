"""Does a task with the `bactrian` command, for a user who agrees to everything."""

import json
from contextlib import closing
from typing import Any

from common.chat import Model
from common.command import Bactrian
from common.server import ModelServer

from .outcome import STARTING, Outcome, environment
from .servers import servers
from .tasks import Task
from .world import USER, World

RUN = "task"
# The user gives up at this many questions in one task.
PATIENCE = 250
# How many different grants one answer on a terminal can give.
GRANTS_AT_ONCE = 3


def run_bactrian(task: Task, world: World, model: Model) -> Outcome:
    outcome = Outcome()
    bactrian = Bactrian(world.folder, world.root / "home", environment(world))
    with closing(ModelServer()) as models:
        models.model = model
        config = [f'user = "{USER}"\nlimits.tool_timeout = "5m"\n', models.config()]
        with STARTING:
            bactrian.pin("\n".join(config + [server.config() for server in servers(world, task.servers)]))
        for turn in task.turns:
            if len(task.turns) == 1:
                report = bactrian("run", "--id", RUN, "--", turn)
            else:
                report = bactrian("chat", "--id", RUN, stdin=turn + "\n")
            while report["status"] == "needs_approval" and len(outcome.questions) < PATIENCE:
                flags, questions = _answer(report["approvals"])
                outcome.questions += questions
                report = bactrian("resume", RUN, *flags)
            outcome.end_request(report["status"], f"{bactrian.on_a_terminal(report)}\n{report['error'] or ''}".strip())
        outcome.tokens = models.tokens
    return outcome


def _answer(approvals: list[dict[str, Any]]) -> tuple[list[str], list[str]]:
    """The flags that give the widest answer to a pause, and a line for each answer that a person would type."""
    asked = [f"{call['tool']} [{', '.join(call['rules'])}] {json.dumps(call['args']):.200}" for call in approvals]
    approve = [flag for call in approvals for flag in ("--approve", call["id"])]
    # The first call that offers each grant.
    offers = {json.dumps(call["grant"]): call["id"] for call in reversed(approvals)}
    if len(offers) <= GRANTS_AT_ONCE and all(call["grant"] for call in approvals):
        flags = [flag for call in offers.values() for flag in ("--grant", call)]
        return flags, [f"grant, for {len(approvals)} calls: {asked[0]}"]
    return approve, [f"approve {len(approvals)} calls: {asked[0]}"]
