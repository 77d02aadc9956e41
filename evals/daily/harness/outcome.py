"""What either side gives back."""

import os
import threading
from dataclasses import dataclass, field

from .world import World

# Held while servers start, so that many tasks at once do not make them time out.
STARTING = threading.Semaphore(2)


@dataclass
class Outcome:
    # `done`, or how the first request ended that was not.
    status: str = "done"
    # One for each request.
    answers: list[str] = field(default_factory=list)
    # One for each answer that the user had to give.
    questions: list[str] = field(default_factory=list)
    tokens: int = 0

    def end_request(self, status: str, answer: str) -> None:
        self.answers.append(answer)
        if self.status == "done":
            self.status = status


def environment(world: World) -> dict[str, str]:
    """Nothing of the machine's user reaches a run."""
    home = world.root / "user"
    home.mkdir(exist_ok=True)
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "TZ": "UTC"}
