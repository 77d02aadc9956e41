"""The tables of figures, and the targets."""

from collections.abc import Callable

from .measure import Result, Score, attempts

Figure = Callable[[list[Score]], int]


def _right(scores: list[Score]) -> int:
    return sum(score.right for score in scores)


def _wrong_but_done(scores: list[Score]) -> int:
    return sum(not score.right and score.status == "done" for score in scores)


def _questions(scores: list[Score]) -> int:
    return sum(score.questions for score in scores)


def _tokens(scores: list[Score]) -> int:
    return sum(score.tokens for score in scores)


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [head, ["---"] * len(head), *rows])


def _cell(score: Score) -> str:
    return f"{'right' if score.right else 'WRONG'}, {score.status}, {score.questions} asked, {score.tokens:,} tokens"


def by_task(sides: dict[str, list[Score]]) -> str:
    return _table(["task", *sides], [[row[0].task, *map(_cell, row)] for row in zip(*sides.values())])


def totals(sides: dict[str, list[Score]]) -> str:
    """Of this run, and of each task's first recorded attempt as it was scored then."""
    columns = dict(sides)
    for side, scores in sides.items():
        first = {attempt.task: attempt for attempt in reversed(attempts(side))}
        columns[f"{side}, first attempts"] = [first[score.task] for score in scores if score.task in first]
    figures: dict[str, Figure] = {
        "tasks": len,
        "right": _right,
        "wrong with status `done`": _wrong_but_done,
        "questions": _questions,
        "tokens": _tokens,
    }
    rows = [[name, *(f"{figure(scores):,}" for scores in columns.values())] for name, figure in figures.items()]
    return _table(["", *columns], rows)


def progress(result: Result, *, details: bool) -> str:
    lines = [f"{result.side} {result.score.task}: {_cell(result.score)}"]
    lines += [f"  the checker: {result.fault}"] if result.fault else []
    if details:
        lines += [f"  asked: {question}" for question in result.outcome.questions]
        lines += [f"  answer: {answer!r:.2000}" for answer in result.outcome.answers]
    return "\n".join(lines)


def faults(results: list[Result], *, is_replay: bool) -> list[str]:
    """What is wrong with any share of the benchmark."""
    found = []
    for result in results:
        name = f"{result.score.task} ({result.side})"
        recorded = [attempt for attempt in attempts(result.side) if attempt.task == result.score.task]
        if result.recording.missing:
            found.append(f"{name} lacks {result.recording.missing} replies; record it with --base-url and --save")
        elif is_replay and recorded and recorded[-1].right and result.fault:
            found.append(f"{name} was right when it was recorded, and now {result.fault}")
    return found


def targets(ours: list[Score], loops: list[Score]) -> dict[str, bool]:
    """For the whole benchmark: whether each is met."""
    return {
        "as many right as the ordinary loop": _right(ours) >= _right(loops),
        "none wrong with status `done`": _wrong_but_done(ours) == 0,
        "at most 1 question a task": _questions(ours) <= len(ours),
        "fewer tokens than the ordinary loop": _tokens(ours) < _tokens(loops),
    }
