"""The targets, and how each is measured."""

import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from . import embedded, servers, shop
from .bench import HERE, Bench, Failed, Job, growth, run, seconds, timed

# As in the workloads.
LATENCY, AT_ONCE, DOCUMENT_BYTES = 0.05, 100, 1000
# By the plan, and whether it is journalled.
CALL_TARGETS = {("fan_out", False): 20, ("chain", False): 100, ("fan_out", True): 10, ("chain", True): 20}


@dataclass(frozen=True)
class Row:
    """The ratio of two figures, in pairs that were taken together. It is judged by the median."""

    what: str
    above: list[float]
    below: list[float]
    at_least: float = 0
    at_most: float = float("inf")
    unit: str = "s"

    @property
    def ratios(self) -> list[float]:
        return [above / below for above, below in zip(self.above, self.below, strict=True)]

    @property
    def is_met(self) -> bool:
        return self.at_least <= statistics.median(self.ratios) <= self.at_most


def calls(bench: Bench, journal: bool) -> Iterator[Row]:
    for name in ["fan_out", "chain"]:
        ours, peer = bench.take(Job(name, 10_000, journal), Job(name, 10_000, journal, peer=True))
        what = f"10,000 calls, {name.replace('_', '-')}, {'SQLite' if journal else 'no journal'}: LangGraph / Bactrian"
        yield Row(what, seconds(peer), seconds(ours), at_least=CALL_TARGETS[name, journal])


def python_tool(bench: Bench) -> Iterator[Row]:
    size = str(bench.size(10_000))
    commands: list[list[str | Path]] = [
        [sys.executable, HERE / "python_tool.py", bench.binaries / "bactrian", size],
        [sys.executable, "-m", "harness.peers", "chain", size],
    ]
    pairs = [[bench.report(command, journal=True) for command in commands] for _ in range(bench.repeats)]
    ours, theirs = map(list, zip(*pairs, strict=True))
    if len({sample["answer"] for sample in ours + theirs}) > 1:
        raise Failed("the chain of Python tools has several answers")
    what = "10,000 calls to a Python tool, chain, SQLite: LangGraph / Bactrian"
    yield Row(what, seconds(theirs), seconds(ours), at_least=3)


def extractions(bench: Bench) -> Iterator[Row]:
    [ours] = bench.take(Job("extractions", 1000, journal=True))
    path = LATENCY * -(-bench.size(1000) // AT_ONCE)
    for which, key in [("a process's first run", "seconds"), ("its second", "again")]:
        times = [sample[key] for sample in ours]
        yield Row(f"1,000 extractions over HTTP, {which}: time / critical path", times, [path] * len(ours), at_most=1.1)


def records(bench: Bench) -> Iterator[Row]:
    ours, peer = bench.take(Job("records", 100_000), Job("records", 100_000, peer=True))
    yield Row("filter, sort and group 100,000 records: Bactrian / CPython", seconds(ours), seconds(peer), at_most=3)


def load(bench: Bench) -> Iterator[Row]:
    for kind, schema in [("untyped", "no schema"), ("typed", "a schema")]:
        job = Job(f"load-{kind}", 100_000, journal=True)
        ours, peer = bench.take(job, replace(job, peer=True))
        what = f"load 100,000 records over MCP with {schema}, then filter, sort and group: Bactrian / CPython"
        yield Row(what, seconds(ours), seconds(peer), at_most=1)
    [ours] = bench.take(Job("hold-typed", 100_000, journal=True))
    peaks, text = [sample["peak"] for sample in ours], float(len(shop.compact(shop.orders(bench.size(100_000)))))
    yield Row("100,000 records in one result: peak memory / their JSON", peaks, [text] * len(ours), at_most=8, unit="B")


def senders(bench: Bench) -> Iterator[Row]:
    many, few = bench.take(Job("senders", 100_000), Job("senders", 10_000))
    yield Row("100,000 / 10,000 senders: time", seconds(many), seconds(few), at_most=12)
    yield Row("100,000 / 10,000 senders: memory", growth(many), growth(few), at_most=12, unit="B")


def map_reduce(bench: Bench) -> Iterator[Row]:
    [ours] = bench.take(Job("map_reduce", 100_000, journal=True))
    peaks, data = [sample["peak"] for sample in ours], float(bench.size(100_000) * DOCUMENT_BYTES)
    yield Row("map-reduce over 100,000 documents: peak memory / data", peaks, [data] * len(ours), at_most=4, unit="B")


def checks(bench: Bench) -> Iterator[Row]:
    large, small = bench.take(Job("argument", 1_000_000), Job("argument", 100_000))
    yield Row("checks on an argument of 1 MB / 100 kB", seconds(large), seconds(small), at_most=12)
    old, young = bench.take(Job("age", 100_000), Job("age", 1000))
    yield Row("checks on a value 100,000 / 1,000 operations old", seconds(old), seconds(young), at_most=1.2)


def resume(bench: Bench) -> Iterator[Row]:
    [ours] = bench.take(Job("resume", 100_000, journal=True))
    again = [sample["again"] for sample in ours]
    yield Row("100,000 recorded calls: resuming / running", again, seconds(ours), at_most=1)


def start(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as scratch:
        config, env = Path(scratch, "bactrian.toml"), {**os.environ, "BACTRIAN_HOME": scratch}
        server = f"command = {json.dumps(sys.executable)}\nargs = [{json.dumps(str(HERE / 'office.py'))}]"
        config.write_text((HERE / "office.toml").read_text().replace("# command", server))
        command: list[str | Path] = [bench.binaries / "bactrian", "--config", config]
        run([*command, "pin", "--yes"], env)
        ours = partial(timed, [*command, "check", HERE.parent / "plans/bills.py"], env)
        peer = partial(timed, [sys.executable, "-c", "import langgraph.graph"])
        # The first of each fills the file cache.
        pairs = [(peer(), ours()) for _ in range(bench.repeats + 1)][1:]
    imports, checked = map(list, zip(*pairs, strict=True))
    yield Row("whole process: importing LangGraph / `bactrian check`", imports, checked, at_least=20)


def unused_servers(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as scratch, servers.planner() as planner:
        env, plan = {**os.environ, "BACTRIAN_HOME": f"{scratch}/home"}, Path(scratch, "plan.py")
        plan.write_text(servers.PLAN)
        sides: list[list[str | Path]] = []
        for count in [2 if bench.tiny else 12, 1]:
            config = Path(scratch, str(count), "bactrian.toml")
            config.parent.mkdir()
            config.write_text(servers.config(servers.NAMES[:count], planner))
            sides.append([bench.binaries / "bactrian", "--config", config])
            run([*sides[-1], "pin", "--yes"], env)
        for what, job in [("a saved plan", ["run", "--plan", str(plan)]), ("a request", ["run", servers.REQUEST])]:
            # These also fill the file cache.
            if any(run([*side, *job], env).strip() != servers.ANSWER for side in sides):
                raise Failed(f"{what} gave a wrong answer")
            pairs = [[timed([*side, *job], env) for side in sides] for _ in range(bench.repeats)]
            many, one = map(list, zip(*pairs, strict=True))
            yield Row(f"{what} that uses one server: with 12 servers / with that one", many, one, at_most=1.2)


def soak(bench: Bench) -> Iterator[Row]:
    sample = bench.report([bench.binaries / "soak", str(bench.size(100_000))], journal=True)
    for what, levels in [("heap in use", sample["heap"]), ("resident memory", sample["resident"])]:
        yield Row(f"after 100,000 / 1,000 short runs: {what}", levels[-1:], levels[:1], at_most=1.1, unit="B")


def model(bench: Bench) -> Iterator[Row]:
    ours, peer = embedded.samples(bench.binaries, bench.folder / "embedded", bench.tiny, bench.repeats)
    yield Row("the demo's request, CPU time: embedded model / llama.cpp", ours, peer, at_most=1)


GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "calls": partial(calls, journal=False),
    "journal": partial(calls, journal=True),
    "python": python_tool,
    "extractions": extractions,
    "records": records,
    "load": load,
    "senders": senders,
    "map-reduce": map_reduce,
    "checks": checks,
    "resume": resume,
    "start": start,
    "servers": unused_servers,
    "soak": soak,
    "model": model,
}
