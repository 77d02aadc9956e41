"""A frozen plan, and what can be said of it before it runs."""

from typing import Any

from pydantic import Field, PrivateAttr

from ._outcome import Data


class Risk(Data):
    """A rule that could ask about a call or deny it."""

    rule: str
    argument: str | None
    flow: dict[str, Any] | None = Field(repr=False)


class CallReport(Data):
    tool: str
    line: int
    may_ask: bool
    always_denied: bool
    risks: list[Risk]


class Trifecta(Data):
    """An attacker needs all three to steal data."""

    private_data: bool
    untrusted_content: bool
    way_out: bool


class Check(Data):
    """Which calls of a plan may ask, and why. It prints in plain words."""

    never_asks: bool
    """Whether every run allows every call, so that the plan can run with nobody to ask."""
    calls: list[CallReport]
    trifecta: Trifecta
    catalogue_trifecta: Trifecta
    text: str = Field(repr=False)

    def __str__(self) -> str:
        return self.text


class Plan(Data):
    """A plan that is compiled and frozen. It prints as a stable text without comments, which suits snapshots."""

    source: str
    hash: str
    inputs: list[str]
    result_schema: dict[str, Any] | None = Field(repr=False)
    check: Check = Field(repr=False)
    frozen: str = Field(repr=False)
    """The plan as a versioned file, which `Agent.load` refuses once the tools have changed."""
    mermaid: str = Field(repr=False)
    text: str = Field(repr=False)
    handle: str | None = Field(repr=False)
    # What the planner wrote it for, which its run must have too.
    _options: dict[str, Any] = PrivateAttr(default_factory=dict)

    def __str__(self) -> str:
        return self.text
