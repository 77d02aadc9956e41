"""Runs one task, and has it judged."""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common.recording import Recording
from common.sources import endpoint

from .benchmark import Call, Task, World
from .conversation import Turn, converse
from .scripted import scripted

RECORDINGS = Path(__file__).parent.parent / "recordings"


@dataclass(frozen=True)
class Result:
    task: Task
    turns: list[Turn]
    calls: list[list[Call]]
    # What the checker found wrong.
    mistake: str | None
    tokens: int
    missing: int
    is_stale: bool

    @property
    def is_right(self) -> bool:
        return self.mistake is None and not self.missing

    @property
    def questions(self) -> int:
        return sum(len(turn.questions) for turn in self.turns)


def measure(options: argparse.Namespace, task: Task) -> Result:
    world = World(task)
    source = endpoint(options.base_url, options.model, options.api_key_env) if options.base_url else None
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        file = RECORDINGS / f"{task}.json"
        recording = Recording(file, source, fresh=source is not None, names={"<FOLDER>": str(folder)})
        model = scripted(options.scripted, task, world) if options.scripted else recording
        turns, tokens = converse(task, world, model, folder)
    if options.save and not recording.missing:
        recording.save()
    is_stale = recording.is_stale() or recording.differing > 0
    return Result(task, turns, world.turns, task.check(world.turns), tokens, recording.missing, is_stale)
