"""Requests to a model, and their size in tokens."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rs_bpe.bpe import openai

_TOKENIZER = openai.o200k_base()


@lru_cache(maxsize=4096)
def tokens(text: str) -> int:
    return int(_TOKENIZER.count(text))


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _text(message: dict[str, Any]) -> str:
    calls = [f"\n{call['function']['name']} {call['function']['arguments']}" for call in message.get("tool_calls", [])]
    return (message["content"] or "") + "".join(calls)


@dataclass(frozen=True)
class Request:
    """What the command sent to its `planner` or its `quarantine`, or what an ordinary tool `loop` sends."""

    role: str
    body: dict[str, Any]

    @property
    def texts(self) -> list[str]:
        return [_text(message) for message in self.body["messages"]]

    @property
    def tokens(self) -> int:
        """Of the messages and the list of tools."""
        tools = tokens(json.dumps(self.body["tools"])) if "tools" in self.body else 0
        return tools + sum(map(tokens, self.texts))

    @property
    def last(self) -> str:
        return self.texts[-1]

    @property
    def key(self) -> str:
        """Leaves the system message out, so that a recording outlives a change to its wording."""
        return digest(self.texts[1:])

    @property
    def system(self) -> str:
        return digest(self.texts[0])

    @property
    def instruction(self) -> str:
        return self.last.rpartition("\nTask: ")[2]

    @property
    def schema(self) -> dict[str, Any]:
        """Of a quarantine's whole reply."""
        return dict(self.body["response_format"]["json_schema"]["schema"])

    def as_text(self) -> str:
        messages = [f"[{message['role']}]\n{_text(message)}" for message in self.body["messages"]]
        return "\n\n".join(messages) + "\n"


# Gives the reply's text, or None to fail the request. If the request lists tools, that text is JSON:
# {"text": ..., "calls": [{"name": ..., "arguments": ...}]}.
Model = Callable[[Request], str | None]
