"""How each task went when it was first recorded. A row is written once, so no later attempt can improve it."""

import csv
from pathlib import Path

from .measure import Result

FILE = Path(__file__).parent.parent / "first-attempts.csv"


def read() -> dict[int, dict[str, int]]:
    if not FILE.exists():
        return {}
    rows = csv.DictReader(FILE.read_text().splitlines())
    return {int(row["task"]): {name: int(value) for name, value in row.items()} for row in rows}


def add(result: Result) -> None:
    row = {"task": result.task.number, "right": int(result.is_right), "questions": result.questions}
    rows = {result.task.number: row} | read()
    with FILE.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(row), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows[number] for number in sorted(rows))
