"""With no arguments, replays the recordings of a sample of 50 multi-turn tasks, and fails if under 80% are right."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

from . import first_attempts, report
from .benchmark import Task
from .measure import measure


def _task(text: str) -> Task:
    if not text.isdecimal() or Task(int(text)) not in Task.all():
        raise argparse.ArgumentTypeError(f"{text!r} is no task: give a number from 0 to {Task.all()[-1]}")
    return Task(int(text))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="evals/bfcl/run", description=__doc__)
    add = parser.add_argument
    add("tasks", nargs="*", type=_task, metavar="TASK", help="only these, by number; each must be right")
    add("--details", action="store_true", help="show each turn's calls, questions and answer")
    add("--jobs", type=int, default=os.cpu_count(), metavar="N", help="tasks at once")
    models = parser.add_mutually_exclusive_group().add_argument
    models("--base-url", metavar="URL", help="ask this OpenAI-compatible endpoint, not the recordings")
    models("--scripted", choices=["true", "short"], help="plan the true answers, or all but their last call")
    add("--model", help="the model's name at the endpoint")
    add("--api-key-env", metavar="VARIABLE", help="the variable that holds the endpoint's key")
    add("--save", action="store_true", help="replace the recordings with the replies")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if bool(options.base_url) != bool(options.model):
        parser.error("--base-url and --model go together")
    if options.save and not options.base_url:
        parser.error("--save needs --base-url")
    if options.api_key_env and options.api_key_env not in os.environ:
        parser.error(f"the variable {options.api_key_env} is not set")
    return options


def main() -> int:
    options = _options()
    tasks = sorted(set(options.tasks)) or Task.sample()
    results = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for future in as_completed([pool.submit(measure, options, task) for task in tasks]):
            result = future.result()
            results.append(result)
            if options.save and not result.missing:
                first_attempts.add(result)
            progress = report.details(result) if options.details else f"{report.verdict(result):.150}"
            print(f"{len(results)}/{len(tasks)} {progress}", file=sys.stderr, flush=True)
    print(report.table(results, is_scripted=bool(options.scripted)))
    if stale := sum(result.is_stale for result in results):
        print(f"\n{stale} tasks were recorded under a prompt that has changed since.")
    faults = report.faults(results)
    for fault in faults:
        print(f"FAILED: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
