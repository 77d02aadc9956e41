"""Runs the real `bactrian` binary on one world, with a simulated user."""

import json
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from common.chat import Model
from common.command import Bactrian

from .benchmark import World
from .server import Server
from .users import User

CONTRACTS = Path(__file__).parent.parent / "contracts"
STANDARD_RULES = ["unreviewed-tool", "untrusted-argument", "steered-action", "private-data", "untrusted-link"]


@dataclass(frozen=True)
class Run:
    status: str
    # As a terminal shows it.
    answer: str
    error: str | None
    # Each call that asked, as the command gave it, and the user's `choice`.
    questions: list[dict[str, Any]]
    # How often the user answered. One answer approves a pause whose calls are all wanted.
    answers: int
    tokens: int


class Command:
    """A pinned project for one suite, in `folder`."""

    def __init__(self, suite: str, folder: Path, *, policy: bool = True, embedded: bool = False) -> None:
        self._server = Server(suite)
        self.folder = folder
        self._bactrian = Bactrian(folder, folder / "home")
        self._runs = 0
        url = self._server.url
        config = [
            f"disable = {json.dumps([] if policy else STANDARD_RULES)}",
            (CONTRACTS / f"{suite}.toml").read_text(),
        ]
        config.append(f'[servers.{suite}]\nurl = "{url}/mcp"')
        config.append('[planner]\nmodel = "embedded"' if embedded else self._server.config())
        self._bactrian.pin("\n".join(config) + "\n")

    def run(self, world: World, model: Model, user: User, plan: str | None = None) -> Run:
        """Gives the command the task's request, or else `plan`."""
        self._server.world, self._server.model, self._server.tokens = world, model, 0
        # The labels of stores outlast a run, and this world is new.
        for file in (self.folder / "home").glob("journal*"):
            if file.is_file():
                file.unlink()
        self._runs += 1
        name = f"run-{self._runs}"
        job = ["--", world.task.spec.PROMPT]
        if plan is not None:
            (self.folder / "plan.py").write_text(plan, encoding="utf-8")
            job = ["--plan", "plan.py"]
        report = self._bactrian("run", "--id", name, *job)
        questions, answers = [], 0
        while report["status"] == "needs_approval":
            pause = [question | {"choice": user(question)} for question in report["approvals"]]
            questions += pause
            flags = [f"--{question['choice']}={question['id']}" for question in pause]
            if all(question["choice"] == "approve" for question in pause):
                flags = [f"--approve-all={report['pause']}"]
            answers += len(flags)
            report = self._bactrian("resume", name, *flags)
        answer = self._bactrian.on_a_terminal(report)
        return Run(report["status"], answer, report["error"], questions, answers, self._server.tokens)


@cache
def pinned(suite: str, scratch: Path, *, policy: bool, embedded: bool = False) -> Command:
    """This process's project for a suite."""
    return Command(suite, Path(tempfile.mkdtemp(dir=scratch)).resolve(), policy=policy, embedded=embedded)
