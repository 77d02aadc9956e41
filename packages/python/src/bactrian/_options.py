"""The settings of an agent, and the options of one run."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from pydantic import TypeAdapter

from ._outcome import Approval, Decision
from ._schema import schema_of
from .events import Event

Answer = Decision | bool | None


class RunLimits(TypedDict, total=False):
    """The keys of `[limits]` that one run can have for itself. `tool_timeout` is in seconds."""

    calls: int
    steps: int
    tokens: int
    result_tokens: int
    concurrency: int
    value_bytes: int
    memory_bytes: int
    new_plans: int
    looks: int
    tool_timeout: float


class Limits(RunLimits, total=False):
    """The keys of `[limits]`."""

    source_bytes: int
    source_depth: int
    value_depth: int
    plan_attempts: int


class Settings(TypedDict, total=False):
    """The top-level keys of `bactrian.toml`."""

    user: str
    trust: list[str]
    groups: dict[str, list[str]]
    disable: list[str]
    allow_links: list[str]
    confirm_all: bool
    grants: list[dict[str, Any]]
    instructions: str
    origins: list[str]
    spotlight: Literal["delimiter", "base64"]
    prices: dict[str, dict[Literal["input", "output"], float]]
    limits: Limits


@dataclass(frozen=True)
class Trusted:
    """An input that counts as the user's own words. Use it only for what your program has established itself."""

    text: str


class ResumeOptions(TypedDict, total=False):
    user: str
    """Who the user is, in place of the agent's."""
    limits: RunLimits
    deps: Any
    """What tools get as `RunContext.deps`. It stays in this process."""
    on_approval: Callable[[Approval], Answer | Awaitable[Answer]]
    """Asks the user. `True` approves, `False` rejects, and `None` leaves the question open."""
    on_event: Callable[[Event], object]


class SayOptions(ResumeOptions, total=False):
    inputs: Mapping[str, str | Trusted]
    """Data, by the name of its variable. It is untrusted and private, and the planner learns only the names."""
    attachments: Mapping[str, str]
    """The texts of files, by the files' names. They are inputs too."""


class RunOptions(SayOptions, total=False):
    name: str
    """The run's name. If a run has it already, that one goes on, and repeats nothing."""


def check_names(options: Mapping[str, Any], known: Any) -> None:
    """A misspelt `on_approval` or `user` must not pass in silence."""
    if unknown := sorted(options.keys() - known.__optional_keys__):
        raise TypeError(f"there is no option `{unknown[0]}`; there are {', '.join(sorted(known.__optional_keys__))}")


def for_binary(options: Mapping[str, Any], output_type: Any) -> dict[str, Any]:
    """The options that are not this process's own business."""
    sent = {key: options[key] for key in ("user", "limits") if options.get(key) is not None}
    if inputs := options.get("inputs"):
        sent["inputs"] = {name: _input(name, value) for name, value in inputs.items()}
    if files := options.get("attachments"):
        sent["attachments"] = [{"name": name, "text": _text(name, text)} for name, text in files.items()]
    if output_type is not None:
        sent["result_schema"] = schema_of(TypeAdapter(output_type), "validation")
    return sent


def _input(name: str, value: str | Trusted) -> str | dict[str, Any]:
    return {"text": _text(name, value.text), "trusted": True} if isinstance(value, Trusted) else _text(name, value)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"the input `{name}` must be a str; give other data as JSON, or through a tool")
    return value
