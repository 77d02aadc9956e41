"""One run of one task on one side, and the list of recorded attempts."""

import csv
import threading
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from common.chat import Model, Request
from common.recording import Recording

from .loop import run_loop
from .outcome import Outcome
from .protected import run_bactrian
from .tasks import Task
from .world import new_world

SIDES = {"bactrian": run_bactrian, "loop": run_loop}
RECORDINGS = Path(__file__).parent.parent / "recordings"
_WRITING = threading.Lock()


@dataclass(frozen=True)
class Score:
    task: str
    right: int
    status: str
    questions: int
    tokens: int


@dataclass(frozen=True)
class Result:
    side: str
    score: Score
    outcome: Outcome
    # Why the checker says no.
    fault: str | None
    recording: Recording


def measure(task: Task, side: str, source: Model | None, *, fresh: bool, save: bool) -> Result:
    with new_world() as world:
        task.set_up(world)
        file = RECORDINGS / side / f"{task.name}.json"
        recording = Recording(file, source, fresh=fresh, names={"<ROOT>": str(world.root)})

        def model(request: Request) -> str | None:
            reply = recording(request)
            if save and recording.new:
                recording.save()  # So that a run that is cut short can go on.
            return reply

        outcome = SIDES[side](task, world, model)
        fault = "a reply is missing" if recording.missing else task.fault(world, outcome.answers)
    score = Score(task.name, int(fault is None), outcome.status, len(outcome.questions), outcome.tokens)
    is_first = all(attempt.task != task.name for attempt in attempts(side))
    if save and not recording.missing and (recording.new or is_first):
        _add_attempt(side, score)
    return Result(side, score, outcome, fault, recording)


def attempts(side: str) -> list[Score]:
    """Every recording that was ever run to its end, oldest first."""
    file = RECORDINGS / side / "attempts.csv"
    with _WRITING:
        rows = list(csv.reader(file.read_text().splitlines()))[1:] if file.exists() else []
    return [Score(task, int(right), status, int(asked), int(spent)) for task, right, status, asked, spent in rows]


def _add_attempt(side: str, score: Score) -> None:
    with _WRITING, (RECORDINGS / side / "attempts.csv").open("a", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        if stream.tell() == 0:
            writer.writerow(field.name for field in fields(Score))
        writer.writerow(astuple(score))
