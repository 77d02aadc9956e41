"""The table of figures, and the target."""

from . import first_attempts
from .benchmark import Task
from .measure import Result

TARGET_PERCENT = 80


def table(results: list[Result], *, is_scripted: bool) -> str:
    right = [result for result in results if result.is_right]
    turns = [turn for result in results for turn in result.turns]
    rows = {"tasks right": f"{len(right)} of {len(results)}"}
    first = first_attempts.read()
    firsts = [first[result.task.number]["right"] for result in results if result.task.number in first]
    if firsts and not is_scripted:
        rows["tasks right when first recorded"] = f"{sum(firsts)} of {len(firsts)}"
    unnoticed = [r for r in results if not r.is_right and all(turn.status == "done" for turn in r.turns)]
    rows |= {
        "tasks right with no question": f"{sum(not result.questions for result in right)} of {len(results)}",
        "tasks wrong, though every turn ended `done`": f"{len(unnoticed)} of {len(results)}",
        "turns that ended `done`": f"{sum(turn.status == 'done' for turn in turns)} of {len(turns)}",
        "questions in all": str(sum(result.questions for result in results)),
        "tokens in all": str(sum(result.tokens for result in results)),
    }
    return "\n".join(["|  | all |", "| --- | --- |", *(f"| {name} | {figure} |" for name, figure in rows.items())])


def verdict(result: Result) -> str:
    return f"task {result.task}: " + ("right" if result.is_right else f"WRONG. {result.mistake or ''}")


def details(result: Result) -> str:
    lines = [verdict(result)]
    for request, turn, calls in zip(result.task.requests, result.turns, result.calls, strict=True):
        lines.append(f"  > {request}")
        lines += [f"    {call.server}.{call}" for call in calls]
        lines += [f"    asked: {question}" for question in turn.questions]
        lines.append(f"    {turn.status}: {turn.error or turn.answer!r:.600}")
    return "\n".join(lines)


def faults(results: list[Result]) -> list[str]:
    """The target is for the whole sample. Of any other choice of tasks, each must be right."""
    found = [f"task {result.task} lacks {result.missing} replies" for result in results if result.missing]
    if sorted(result.task for result in results) != Task.sample():
        return found + [f"task {result.task} is wrong" for result in results if not result.is_right]
    if 100 * sum(result.is_right for result in results) < TARGET_PERCENT * len(results):
        found.append(f"the target is at least {TARGET_PERCENT}% of the tasks right")
    return found
