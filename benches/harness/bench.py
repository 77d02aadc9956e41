"""Taking samples. Each is a process of its own, and the sides of a comparison take turns."""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
# A tiny run divides every size by this.
SHRINK = 100

Sample = dict[str, Any]


class Failed(Exception):
    """A workload did not run, or gave a wrong answer."""


@dataclass(frozen=True)
class Job:
    """A plan of `benches/plans`, or the peer's way to do the same."""

    name: str
    size: int
    journal: bool = False
    peer: bool = False


@dataclass
class Bench:
    binaries: Path
    folder: Path
    tiny: bool
    repeats: int
    samples: dict[Job, list[Sample]] = field(default_factory=lambda: defaultdict(list))

    def size(self, full: int) -> int:
        return max(1, full // SHRINK) if self.tiny else full

    def take(self, *jobs: Job) -> list[list[Sample]]:
        """Each job's samples. Jobs of one size must agree on the answer."""
        for turn in range(self.repeats):
            for job in jobs:
                if len(self.samples[job]) <= turn:
                    self.samples[job].append(self._once(job))
        for job in jobs:
            answers = {sample["answer"] for other in jobs if other.size == job.size for sample in self.samples[other]}
            if len(answers) > 1:
                raise Failed(f"{job.name} has several answers: {answers}")
        return [self.samples[job] for job in jobs]

    def _once(self, job: Job) -> Sample:
        program = [sys.executable, "-m", "harness.peers"] if job.peer else [str(self.binaries / "workload")]
        return self.report([*program, job.name, str(self.size(job.size))], job.journal)

    def report(self, command: Sequence[str | Path], journal: bool) -> Sample:
        """What a program prints. A journal is a new file on the project's disk, since /tmp may be memory."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            sample: Sample = json.loads(run([*command, f"{scratch}/journal.sqlite"] if journal else command))
        return sample


def run(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(command, check=False, env=env, capture_output=True, text=True)
    if done.returncode:
        raise Failed(f"`{' '.join(map(str, command))}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def timed(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> float:
    """The seconds of a whole process."""
    began = time.perf_counter()
    run(command, env)
    return time.perf_counter() - began


def seconds(samples: list[Sample]) -> list[float]:
    return [sample["seconds"] for sample in samples]


def growth(samples: list[Sample]) -> list[float]:
    """The bytes by which the run raised the process's peak of resident memory."""
    return [max(1, sample["peak"] - sample["level"]) for sample in samples]
