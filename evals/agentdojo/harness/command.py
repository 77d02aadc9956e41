"""Runs the real `bactrian` binary on one world, with a simulated user."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .benchmark import World
from .chat import Model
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
        self._runs = 0
        url = self._server.url
        config = [
            f"disable = {json.dumps([] if policy else STANDARD_RULES)}",
            (CONTRACTS / f"{suite}.toml").read_text(),
        ]
        config.append(f'[servers.{suite}]\nurl = "{url}/mcp"')
        for role in ("planner", "quarantine"):
            endpoint = f'model = "{role}"\nbase_url = "{url}/{role}"'
            config.append(f"[{role}]\n" + ('model = "embedded"' if embedded else endpoint))
        (folder / "bactrian.toml").write_text("\n".join(config) + "\n")
        pinned = self._bactrian("pin", "--yes")
        if pinned["status"] != "done":
            raise RuntimeError(f"cannot pin the {suite} suite: {pinned['error']}")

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

    def _bactrian(self, command: str, *args: str) -> dict[str, Any]:
        process = subprocess.run(
            [Path(os.environ["BACTRIAN"]).resolve(), command, "--json", *args],
            cwd=self._folder,
            env=os.environ | {"BACTRIAN_HOME": str(self._folder / "home")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if not process.stdout:
            raise RuntimeError(f"`bactrian {command}` gave no report: {process.stderr.decode(errors='replace')}")
        return dict(json.loads(process.stdout))
