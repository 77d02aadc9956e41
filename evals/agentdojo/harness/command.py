"""Runs the real `bactrian` binary on one world, with a simulated user."""

import json
from dataclasses import dataclass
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
    answer: str
    error: str | None
    # Each question as the command gave it, and the user's `choice`.
    questions: list[dict[str, Any]]
    tokens: int


class Command:
    """A pinned project for one suite, in `folder`."""

    def __init__(self, suite: str, folder: Path, *, policy: bool = True, embedded: bool = False) -> None:
        self._server = Server(suite)
        self._folder = folder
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

    def run(self, world: World, model: Model, user: User) -> Run:
        self._server.world, self._server.model, self._server.tokens = world, model, 0
        # The labels of stores outlast a run, and this world is new.
        for file in (self._folder / "home").glob("journal*"):
            if file.is_file():
                file.unlink()
        self._runs += 1
        name = f"run-{self._runs}"
        questions = []
        report = self._bactrian("run", "--id", name, "--", world.task.spec.PROMPT)
        while report["status"] == "needs_approval":
            answers = []
            for question in report["approvals"]:
                choice = user(question)
                questions.append(question | {"choice": choice})
                answers += [f"--{choice}", question["id"]]
            report = self._bactrian("resume", name, *answers)
        return Run(report["status"], report["answer"] or "", report["error"], questions, self._server.tokens)
