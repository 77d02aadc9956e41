"""Models: named ones, which the binary asks, and functions, which this process does."""

import inspect
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Required, TypedDict


class ModelSettings(TypedDict, total=False):
    """The keys of a `[planner]` table."""

    model: Required[str]
    base_url: str
    api_key_env: str
    timeout: str
    retries: int
    max_tokens: int
    headers: dict[str, str]
    body: dict[str, Any]


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class ModelRequest:
    """What a model is asked. It has no place for tools."""

    messages: list[Message]
    schema: dict[str, Any] | None
    """The JSON Schema that the reply must fit, if it must be JSON."""


@dataclass(frozen=True)
class ModelReply:
    """A model's text, with the tokens that it read and wrote."""

    text: str
    input: int = 0
    output: int = 0


ModelFunction = Callable[[ModelRequest], str | ModelReply | Awaitable[str | ModelReply]]


@dataclass(frozen=True)
class Replay:
    """Answers from a recording, with no key and no network."""

    path: str | os.PathLike[str]


@dataclass(frozen=True)
class Record:
    """Asks `model`, and keeps each request and reply in a file for `Replay`."""

    model: str | ModelSettings | ModelFunction
    path: str | os.PathLike[str]


Model = str | ModelSettings | ModelFunction | Replay | Record


@dataclass
class Models:
    """The models of an agent, sorted by who asks them."""

    tables: dict[str, Any] = field(default_factory=dict)
    declarations: dict[str, dict[str, str]] = field(default_factory=dict)
    functions: dict[str, ModelFunction] = field(default_factory=dict)

    def add(self, role: str, model: Model) -> None:
        if isinstance(model, str):
            self.tables[role] = {"model": model}
        elif isinstance(model, Mapping):
            self.tables[role] = dict(model)
        elif isinstance(model, Replay):
            self.declarations[role] = {"replay": os.path.abspath(model.path)}
        elif isinstance(model, Record):
            self.add(role, model.model)
            self.declarations.setdefault(role, {})["record"] = os.path.abspath(model.path)
        elif callable(model):
            self.functions[role] = model
            self.declarations[role] = {"client": getattr(model, "__name__", type(model).__name__)}
        else:
            raise TypeError(f'the {role} must be a name such as "openai:gpt-5", a dict of settings, or a function')


def ask(model: ModelFunction, params: dict[str, Any]) -> Any:
    messages = [Message(message["role"], message["content"]) for message in params["messages"]]
    form = params["format"]
    return model(ModelRequest(messages, form.get("json") if isinstance(form, dict) else None))


def is_async(model: ModelFunction) -> bool:
    return inspect.iscoroutinefunction(model)


def reply_of(reply: str | ModelReply) -> dict[str, Any]:
    if not isinstance(reply, ModelReply):
        reply = ModelReply(reply)
    return {"text": reply.text, "usage": {"input": reply.input, "output": reply.output}}
