"""How a run ends or pauses, and the user's answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, TypeAdapter, ValidationError
from pydantic_core import to_json
from typing_extensions import TypeVar

from ._errors import BactrianError, problems_of

T = TypeVar("T", default=Any)
Status = Literal["done", "incomplete", "needs_approval", "denied", "failed", "cancelled"]


class Data(BaseModel):
    """Something that the binary reports. Its `repr` leaves out exact text, which is not safe to render."""

    model_config = ConfigDict(frozen=True, defer_build=True, hide_input_in_errors=True)


@dataclass(frozen=True)
class Decision:
    """The user's answer to a question, by the question's id. Never let a model choose one."""

    id: str
    choice: Literal["approve", "approve_all", "grant", "edit", "skip", "reject", "happened"]
    details: dict[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def approve(cls, id: str) -> Self:
        """Sends the call once, with the arguments shown. After an unknown outcome, sends it again."""
        return cls(id, "approve")

    @classmethod
    def approve_all(cls, pause: str) -> Self:
        """Approves each call of the pause that has this id, but those that get another answer."""
        return cls(pause, "approve_all")

    @classmethod
    def grant(cls, id: str, grant: dict[str, Any] | None = None) -> Self:
        """Approves the call, and gives the grant that its question offers, or this one."""
        return cls(id, "grant", {} if grant is None else {"grant": grant})

    @classmethod
    def edit(cls, id: str, /, **args: Any) -> Self:
        """Sends the call once, with these values in place of some of its arguments."""
        return cls(id, "edit", {"args": args})

    @classmethod
    def skip(cls, id: str) -> Self:
        """Goes on with the next turn of the loop, or ends the plan if there is none. The run will be incomplete."""
        return cls(id, "skip")

    @classmethod
    def reject(cls, id: str, words: str | None = None) -> Self:
        """Ends the run at this call. With words, which must be the user's own, the planner goes on as they say."""
        return cls(id, "reject", {} if words is None else {"words": words})

    @classmethod
    def happened(cls, id: str) -> Self:
        """Says that a call with an unknown outcome did happen, or that a repeat is done already."""
        return cls(id, "happened")


class Reason(Data):
    rule: str
    argument: str | None = None
    why: str


class Approval(Data):
    """One call that waits for the user. It prints as the whole question."""

    id: str
    tool: str
    server: str | None
    line: int | None
    summary: str
    args: dict[str, Any] = Field(repr=False)
    """Exactly what would be sent. Do not render it: show `inert_args`."""
    inert_args: dict[str, Any]
    rules: list[str]
    reasons: list[Reason] = Field(repr=False)
    diff: str | None = Field(repr=False)
    grant: dict[str, Any] | None = Field(repr=False)
    inert_grant: str | None = Field(repr=False)
    can_edit: bool
    may_have_happened: bool
    text: str = Field(repr=False)

    def __str__(self) -> str:
        return self.text


class Action(Data):
    """An effect that was sent, or a call that the user skipped."""

    status: Literal["sent", "failed", "skipped", "unknown"]
    tool: str
    line: int | None
    args: dict[str, Any] = Field(repr=False)
    text: str

    def __str__(self) -> str:
        return self.text


class Label(Data):
    """Who could have affected a result, and whether anyone may read it."""

    trust: Literal["trusted", "influenced", "untrusted"]
    """`influenced`: someone untrusted could have chosen among trusted values. `untrusted`: could have written it."""
    private: bool
    sources: list[str]


class Result(Data):
    exact: Any = Field(repr=False)
    inert: Any
    label: Label


class ModelUsage(Data):
    model: str
    input: int
    output: int
    cost: float | None


class Usage(Data):
    """The tokens of a request, over all its resumes. `cost` needs the setting `prices`."""

    input: int
    output: int
    cost: float | None
    models: list[ModelUsage]


class Outcome(Data, Generic[T]):
    """How a run ended or paused. It prints as the answer, or else as the questions or the error."""

    run: str
    status: Status
    answer: str
    """What the plan printed, made inert: safe on a terminal and as Markdown."""
    exact: str = Field(repr=False)
    """The same with nothing changed. Do not render it."""
    result: Result | None
    error: str | None
    pause: str | None
    """The id for `Decision.approve_all`."""
    approvals: list[Approval]
    actions: list[Action] | None
    """What was sent, skipped and left unknown. `None` if everything was done."""
    notices: list[str]
    can_resume: bool
    usage: Usage
    text: str | None = Field(default=None, repr=False)
    _output_type: Any = PrivateAttr(default=None)

    @cached_property
    def output(self) -> T:
        """The exact result, as the `output_type`. If the run has no typed result, this is the answer.

        It raises `BactrianError` unless the run is done, so that half a job cannot pass for the whole.
        """
        if self.status != "done":
            raise BactrianError(f"the run has no output, since it is not done.\n{self}", "not_done", self.run)
        if self.result is None and self._output_type is None:
            return cast(T, self.answer)
        if self.result is None:
            cure = "declare one in its plan, as in `result = Output(int)`, or give `output_type` when the run starts"
            raise BactrianError(f"the run has no typed result; {cure}", "invalid", self.run)
        try:
            return cast(T, TypeAdapter(self._output_type or Any).validate_json(to_json(self.result.exact)))
        except ValidationError as error:
            raise BactrianError(f"the result does not fit: {problems_of(error)}", "failed", self.run) from None

    @property
    def label(self) -> Label | None:
        """The label of the typed result, if there is one."""
        return None if self.result is None else self.result.label

    def __str__(self) -> str:
        return self.answer if self.text is None else self.text
