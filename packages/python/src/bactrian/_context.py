"""What a tool can know of its call."""

from dataclasses import dataclass, field
from typing import Any, Generic

from typing_extensions import TypeVar

Deps = TypeVar("Deps", default=Any)


@dataclass(slots=True)
class RunContext(Generic[Deps]):
    """A tool's parameter of this type gets the context of its call. The planner does not see that parameter."""

    run: str
    """The run's name."""
    user: str | None
    key: str
    """Names this call, and is the same when it is tried again. Give it to a service as an idempotency key."""
    line: int
    """The line of the plan."""
    deps: Deps = field(repr=False)
    """What the caller gave as `deps`."""
    cancelled: bool = False
    """Turns true once nobody waits for the result. An async tool is also cancelled."""
