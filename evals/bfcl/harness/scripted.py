"""Planners that know the true answers. They test the harness, and say nothing about Bactrian's score."""

from common.chat import Model, Request

from .benchmark import Call, Task, World


def _plan(calls: list[Call]) -> str:
    # Some true answers hold a call that fails.
    steps = [f"try:\n    {call.server}.{call}\nexcept ToolError:\n    print('{call.tool} failed')\n" for call in calls]
    return f"```python\n{''.join(steps)}print('Done.')\n```"


def scripted(kind: str, task: Task, world: World) -> Model:
    """`true` plans each turn's true calls. `short` leaves out the task's last one."""
    turns = task.solution()
    if kind == "short":
        next(turn for turn in reversed(turns) if turn).pop()

    def reply(request: Request) -> str | None:
        return _plan(turns[len(world.turns) - 1]) if request.role == "planner" else None

    return reply
