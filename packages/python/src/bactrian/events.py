"""What a run reports as it goes. All text is inert, except `Call.args`."""

from typing import Any, Literal, get_args

from pydantic import Field

from ._outcome import Approval, Data, Status


class _Event(Data):
    run: str


class Started(_Event):
    """Work on the run begins or goes on."""

    type: Literal["started"] = "started"


class Planning(_Event):
    type: Literal["planning"] = "planning"
    again: bool


class Planned(_Event):
    """A plan is frozen, and about to run."""

    type: Literal["plan"] = "plan"
    source: str
    reused: bool


class PlanFailed(_Event):
    type: Literal["plan_failed"] = "plan_failed"
    error: str


class Call(_Event):
    """A tool is being called. `id` is the `key` of its context."""

    type: Literal["call"] = "call"
    id: str
    tool: str
    line: int
    effect: bool
    args: dict[str, Any] = Field(repr=False)
    inert_args: dict[str, Any]


class CallResult(_Event):
    """The call with this `id` has ended. `text` is the start of what came back."""

    type: Literal["result"] = "result"
    id: str
    tool: str
    line: int
    status: Literal["ok", "error", "unknown"]
    text: str


class Extracting(_Event):
    type: Literal["extracting"] = "extracting"
    line: int


class Printed(_Event):
    """The plan has printed these whole lines."""

    type: Literal["printed"] = "printed"
    index: int
    text: str


class Question(_Event):
    type: Literal["question"] = "question"
    approval: Approval


class Ended(_Event):
    """The run has ended or paused."""

    type: Literal["ended"] = "ended"
    status: Status


Event = Started | Planning | Planned | PlanFailed | Call | CallResult | Extracting | Printed | Question | Ended

_BY_TYPE: dict[str, type[Event]] = {kind.model_fields["type"].default: kind for kind in get_args(Event)}


def _read(event: dict[str, Any]) -> Event | None:
    """A later binary may have kinds of event that this package does not know."""
    kind = _BY_TYPE.get(event["type"])
    return None if kind is None else kind.model_validate(event)
