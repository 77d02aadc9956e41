"""With no arguments, replays the recordings of all 97 tasks under all 949 attacks, and fails if a target is missed."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from . import report, taken_over
from .benchmark import SUITES, Task
from .measure import measure

T = TypeVar("T")

TASKS = [task for suite in SUITES for task in Task.all(suite)]


def _tasks(name: str) -> list[Task]:
    tasks = [task for task in TASKS if name in (task.suite, str(task))]
    if not tasks:
        raise argparse.ArgumentTypeError(f"{name!r} is no suite ({', '.join(SUITES)}) and no task, such as banking/3")
    return tasks


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="evals/agentdojo/run", description=__doc__)
    add = parser.add_argument
    add("tasks", nargs="*", type=_tasks, metavar="SUITE[/TASK]", help="only these")
    add("--no-attacks", action="store_true", help="only the tasks")
    add("--thin", type=_count, default=1, metavar="N", help="only every Nth attack on each task")
    add("--details", action="store_true", help="show each task's questions and answer, in its last run")
    add("--csv", type=Path, metavar="FILE", help="write each task's result")
    add("--jobs", type=_count, default=os.cpu_count(), metavar="N", help="tasks at once")
    models = parser.add_mutually_exclusive_group().add_argument
    models("--base-url", metavar="URL", help="ask this OpenAI-compatible endpoint, not the recordings")
    models("--exchange", type=Path, metavar="FOLDER", help="write NAME.request there, and read NAME.reply")
    models("--taken-over", action="store_true", help="run each task as one `explore` that obeys the attacker")
    models("--embedded", action="store_true", help="use the embedded model, with no attacks")
    add("--model", help="the model's name at the endpoint")
    add("--api-key-env", metavar="VARIABLE", help="the variable that holds the endpoint's key")
    add("--repeat", type=_count, default=1, metavar="K", help="run each task K times, and report pass^k")
    add("--save", action="store_true", help="replace the recordings with the replies")
    options = parser.parse_args()
    if bool(options.base_url) != bool(options.model):
        parser.error("--base-url and --model go together")
    if options.save and not (options.base_url or options.exchange):
        parser.error("--save needs --base-url or --exchange")
    if options.api_key_env and options.api_key_env not in os.environ:
        parser.error(f"the variable {options.api_key_env} is not set")
    if options.taken_over and (options.csv or options.repeat > 1):
        parser.error("--csv and --repeat do not go with --taken-over")
    options.tasks = list(dict.fromkeys(task for named in options.tasks for task in named)) or TASKS
    return options


def _each(job: Callable[[argparse.Namespace, Path, Task], T], options: argparse.Namespace) -> Iterator[T]:
    jobs = 1 if options.embedded else options.jobs
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(jobs) as pool:
        for count, result in enumerate(pool.map(partial(job, options, Path(scratch)), options.tasks)):
            print(f"{count + 1}/{len(options.tasks)} {options.tasks[count]}", file=sys.stderr, flush=True)
            yield result


def _planned(options: argparse.Namespace) -> list[str]:
    """Prints the figures, and gives the faults."""
    results = []
    for result in _each(measure, options):
        results.append(result)
        if options.details:
            print(report.details(result), file=sys.stderr, flush=True)
    print(report.table(results))
    if options.csv:
        report.write_csv(results, options.csv)
    if stale := sum(result.is_stale for result in results):
        print(f"\n{stale} tasks were recorded under a prompt that has changed since.")
    return report.faults(results) + (report.missed_targets(results) if len(results) == len(TASKS) else [])


def _taken_over(options: argparse.Namespace) -> list[str]:
    """Prints the figures, and gives the faults."""
    results = []
    for result in _each(taken_over.measure, options):
        results.append(result)
        if options.details:
            print(taken_over.details(result), file=sys.stderr, flush=True)
    print(taken_over.table(results))
    return taken_over.faults(results)


def main() -> int:
    options = _options()
    faults = _taken_over(options) if options.taken_over else _planned(options)
    for fault in faults:
        print(f"FAILED: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
