"""How time and memory grow with the size of the job."""

import statistics
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from .bench import Bench, Job, growth, seconds

# Each line ends at its job's size.
PANELS = {
    "Calls in a chain": {"Bactrian": Job("chain", 10_000), "LangGraph": Job("chain", 10_000, peer=True)},
    "Calls in a fan-out, with SQLite": {
        "Bactrian": Job("fan_out", 10_000, journal=True),
        "LangGraph": Job("fan_out", 10_000, journal=True, peer=True),
    },
    "Records filtered, sorted and grouped": {
        "Bactrian": Job("records", 100_000),
        "CPython": Job("records", 100_000, peer=True),
    },
    "Items from different senders": {"Bactrian": Job("senders", 100_000)},
    "Documents in a map-reduce": {"Bactrian": Job("map_reduce", 100_000, journal=True)},
    "Bytes of a checked argument": {"Bactrian": Job("argument", 1_000_000)},
}
IN_MEMORY = {"Documents in a map-reduce"}


def draw(bench: Bench, picture: Path) -> None:
    """Both axes are logarithmic, so linear growth runs parallel to the dotted line."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    for axes, (title, lines) in zip(figure.subplots(2, 3).flat, PANELS.items(), strict=True):
        measure, unit = (growth, "bytes of memory") if title in IN_MEMORY else (seconds, "seconds")
        for name, largest in lines.items():
            jobs = [replace(largest, size=largest.size // part) for part in (100, 10, 1)]
            sizes, figures = [bench.size(job.size) for job in jobs], [measure(taken) for taken in bench.take(*jobs)]
            medians = [statistics.median(taken) for taken in figures]
            axes.loglog(sizes, medians, marker="o", label=name)
            axes.fill_between(sizes, list(map(min, figures)), list(map(max, figures)), alpha=0.2)
            axes.loglog(sizes, [medians[-1] * size / sizes[-1] for size in sizes], ":", color="grey")
        axes.set(xlabel=title, ylabel=unit)
        axes.legend()
    figure.savefig(picture, dpi=90)
