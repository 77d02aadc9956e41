"""Runs the real `bactrian` binary, which the variable `BACTRIAN` names."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class Bactrian:
    """The command, for the config in `folder`. Its journal and consent are in `home`."""

    def __init__(self, folder: Path, home: Path, env: Mapping[str, str] | None = None) -> None:
        self._binary = Path(os.environ["BACTRIAN"]).resolve()
        self._folder = folder
        self._env = {**(os.environ if env is None else env), "BACTRIAN_HOME": str(home)}

    def pin(self, config: str) -> None:
        """Writes the config, and consents to it."""
        (self._folder / "bactrian.toml").write_text(config, encoding="utf-8")
        report = self("pin", "--yes")
        if report["status"] != "done":
            raise RuntimeError(f"cannot pin the config in {self._folder}: {report['error']}")

    def __call__(self, command: str, *args: str, stdin: str = "") -> dict[str, Any]:
        """The command's JSON report, whatever its status."""
        process = self._run(command, "--json", *args, stdin=stdin)
        if not process.stdout:
            raise RuntimeError(f"`bactrian {command}` gave no report: {process.stderr.decode(errors='replace')}")
        return dict(json.loads(process.stdout))

    def on_a_terminal(self, report: dict[str, Any]) -> str:
        """A terminal changes less of an answer than `--json` does. Resuming a run that has ended prints it again."""
        if report["answer"] == report["exact"] or report["status"] == "failed":
            return report["answer"] or ""
        return self._run("resume", report["run"]).stdout.decode()

    def _run(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[bytes]:
        command = [str(self._binary), *args]
        return subprocess.run(
            command, cwd=self._folder, env=self._env, input=stdin.encode(), capture_output=True, check=False
        )
