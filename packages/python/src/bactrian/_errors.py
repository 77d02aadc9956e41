"""What Bactrian raises, and what a tool can raise."""

from typing import Literal, Self

from pydantic import ValidationError

ErrorKind = Literal["invalid", "failed", "busy", "cancelled", "died", "not_done"]
ToolErrorKind = Literal["failed", "unavailable", "busy", "unknown_outcome", "fatal"]


class BactrianError(Exception):
    """A run could not start or go on. How a run itself ends is an `Outcome`.

    `kind` is `invalid` if the caller must mend something, `failed` if a model or the machine is at fault, `busy` if the
    run is at work elsewhere, and `died` if the binary has ended. `run` is the name to resume, if there is one.
    """

    def __init__(self, message: str, kind: ErrorKind = "invalid", run: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.run = run


class ToolError(Exception):
    """Raise it in a tool to say that the call did not happen. The plan can catch it.

    Any other exception fails a read, and leaves an effect with an unknown outcome.
    """

    kind: ToolErrorKind = "failed"
    retry_after: float | None = None

    @classmethod
    def unavailable(cls, message: str) -> Self:
        """The call did not happen, because of a fault that may pass. It is tried again."""
        return cls._of("unavailable", message)

    @classmethod
    def busy(cls, message: str, retry_after: float) -> Self:
        """The call did not happen, because of a rate limit. It is tried again after so many seconds."""
        error = cls._of("busy", message)
        error.retry_after = retry_after
        return error

    @classmethod
    def unknown_outcome(cls, message: str) -> Self:
        """No answer came. A read is tried again, and an effect is not sent again unless the user says so."""
        return cls._of("unknown_outcome", message)

    @classmethod
    def fatal(cls, message: str) -> Self:
        """The call did not happen, and the run must end. No plan can catch this."""
        return cls._of("fatal", message)

    @classmethod
    def _of(cls, kind: ToolErrorKind, message: str) -> Self:
        error = cls(message)
        error.kind = kind
        return error


def problems_of(error: ValidationError) -> str:
    """Where a value does not fit its type, and why."""
    places = ((".".join(map(str, it["loc"])), it["msg"]) for it in error.errors())
    return "; ".join(f"`{place}`: {why}" if place else why for place, why in places)
