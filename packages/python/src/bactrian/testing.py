"""Models for tests, which need no key. See also `Replay`."""

import json
import threading
from typing import Self

from pydantic_core import to_jsonable_python

from ._models import ModelRequest

__all__ = ["Scripted"]


class Scripted:
    """Gives these replies in order. As a planner, each is a plan.

    Extractions overlap, so where a plan has several, give the quarantine a function of the request instead.
    """

    def __init__(self, *replies: str) -> None:
        self._replies = replies
        self._lock = threading.Lock()
        self.requests: list[ModelRequest] = []
        """What it has been asked so far, oldest first."""

    @classmethod
    def values(cls, *values: object) -> Self:
        """A quarantine that extracts these values in order."""
        return cls(*(json.dumps({"value": to_jsonable_python(value)}) for value in values))

    def __call__(self, request: ModelRequest) -> str:
        with self._lock:
            self.requests.append(request)
            turn = len(self.requests)
        if turn > len(self._replies):
            raise LookupError(
                f"the script has no reply to request {turn}. A planner is asked again if its plan fails, or does not "
                "compile: `agent.load` says why"
            )
        return self._replies[turn - 1]
