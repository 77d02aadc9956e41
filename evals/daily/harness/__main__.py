"""With no arguments, replays every task with Bactrian and with an ordinary loop, and fails if a target is missed."""

import argparse
import os
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed

from common.sources import endpoint

from . import report
from .measure import SIDES, measure
from .tasks import SAMPLE, TASKS, Task


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="evals/daily/run", description=__doc__)
    add = parser.add_argument
    add("tasks", nargs="*", metavar="TASK", help=f"only these, of: {', '.join(TASKS)}")
    add("--sample", action="store_true", help=f"only {', '.join(SAMPLE)}")
    add("--side", choices=SIDES, help="only this side")
    add("--details", action="store_true", help="show each task's questions and answers")
    add("--jobs", type=int, default=2, metavar="N", help="runs at once; with a slow model, many")
    add("--test-checkers", action="store_true", help="try each checker on right and wrong solutions, and run nothing")
    add("--base-url", metavar="URL", help="ask this OpenAI-compatible endpoint for the replies that are not recorded")
    add("--model", help="the model's name there; {role} in it stands for planner, quarantine or loop")
    add("--api-key-env", metavar="VARIABLE", help="the variable that holds the endpoint's key")
    add("--fresh", action="store_true", help="use no recorded reply")
    add("--save", action="store_true", help="keep the replies, and add each new attempt to attempts.csv")
    options = parser.parse_args()
    if unknown := [name for name in options.tasks if name not in TASKS]:
        parser.error(f"{unknown[0]!r} is no task; see --help")
    if options.jobs < 1:
        parser.error("--jobs is at least 1")
    if bool(options.base_url) != bool(options.model):
        parser.error("--base-url and --model go together")
    if (options.save or options.fresh) and not options.base_url:
        parser.error("--save and --fresh need --base-url")
    if options.api_key_env and options.api_key_env not in os.environ:
        parser.error(f"the variable {options.api_key_env} is not set")
    return options


def _test_checkers(tasks: list[Task]) -> list[str]:
    faults = [f"{task.name}: {flaw}" for task in tasks for flaw in task.flaws()]
    print(f"{len(tasks)} checkers were tried on a right solution, on a likely mistake and on doing nothing.")
    return faults


def _benchmark(tasks: list[Task], options: argparse.Namespace) -> list[str]:
    source = endpoint(options.base_url, options.model, options.api_key_env) if options.base_url else None
    sides = [options.side] if options.side else list(SIDES)
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = {
            pool.submit(measure, task, side, source, fresh=options.fresh, save=options.save): f"{task.name} ({side})"
            for task in tasks
            for side in sides
        }
        for run in as_completed(runs):
            if error := run.exception():
                traceback.print_exception(error)
            else:
                print(report.progress(run.result(), details=options.details), file=sys.stderr, flush=True)
    if broken := [f"{name} could not be run: {run.exception()!r}" for run, name in runs.items() if run.exception()]:
        return broken

    results = [run.result() for run in runs]
    scores = {side: [result.score for result in results if result.side == side] for side in sides}
    print(report.by_task(scores), report.totals(scores), sep="\n\n", end="\n\n")
    differing = sum(result.recording.differing for result in results)
    stale = sum(result.recording.is_stale() for result in results)
    print(f"{differing} prompts differ from the recorded ones. {stale} runs had another system message then.")
    faults = report.faults(results, is_replay=source is None)
    if len(results) == len(TASKS) * len(SIDES):
        for target, is_met in report.targets(scores["bactrian"], scores["loop"]).items():
            if is_met:
                print(f"Met: {target}")
            else:
                faults.append(f"the target is {target}")
    return faults


def main() -> int:
    options = _options()
    names = [*options.tasks, *(SAMPLE if options.sample else ())]
    tasks = [task for name, task in TASKS.items() if name in names or not names]
    faults = _test_checkers(tasks) if options.test_checkers else _benchmark(tasks, options)
    for fault in faults:
        print(f"FAILED: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
