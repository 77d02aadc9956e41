"""The keys of a contract, as in `bactrian.toml`. The binary checks them, and alone knows what they mean."""

from typing import Any, Literal, Required, TypedDict

Effect = Literal["read", "write", "critical"]


class LabelRule(TypedDict, total=False):
    """Who wrote the part of a result that `at` matches, and who may read it."""

    at: Required[str]
    authors: list[str]
    readers: list[str]
    handle: bool
    kind: str


class Store(TypedDict, total=False):
    """A place that tools both write and read."""

    name: Required[str]
    key: str


class When(TypedDict, total=False):
    """What holds in place of the contract's keys when each of `args` matches its pattern."""

    args: Required[dict[str, str | list[str]]]
    effect: Effect
    content: list[str]
    audience: list[str]
    discloses: list[str]
    store: Store
    labels: list[LabelRule]


class Contract(TypedDict, total=False):
    """What a tool does, who sees its calls, and who wrote its results. Whatever is left out fails closed."""

    effect: Effect
    content: list[str]
    audience: list[str]
    discloses: list[str]
    ids: dict[str, str]
    store: Store
    isolated: bool
    runs_code: bool
    labels: list[LabelRule]
    paths: list[str]
    returns_file: bool
    finds: str
    idempotent: bool
    when: list[When]
    fixed: dict[str, Any]
    parse: Literal["json", "lines", "text"]
    empty: str
    returns: dict[str, Any]
