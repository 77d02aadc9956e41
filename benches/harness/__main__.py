"""Runs Bactrian and its peers side by side, prints the ratios, and fails if a target is missed."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
from pathlib import Path

from . import curves
from .bench import HERE, Bench, Failed
from .rows import GROUPS, Row

ROOT = HERE.parent.parent
CURVES = "curves"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    names = [*GROUPS, CURVES]
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("--repeats", type=int, metavar="N", help="samples of each figure (default: 3, or 1 if tiny)")
    parser.add_argument("--tiny", action="store_true", help="only see that it all works: small sizes and no targets")
    parser.add_argument("--binaries", type=Path, metavar="FOLDER", help="use the programs there, and build none")
    given = parser.parse_args()
    if unknown := set(given.groups) - set(names):
        parser.error(f"there is no group {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
    if given.repeats is not None and given.repeats < 1:
        parser.error("--repeats must be at least 1")
    given.groups = given.groups or names
    return given


def build() -> Path:
    command = ["cargo", "build", "--release", "--locked", "--target-dir", "target"]
    subprocess.run([*command, "-p", "bactrian-cli", "-p", "bactrian-benches"], cwd=ROOT, check=True)
    return ROOT / "target/release"


def machine() -> str:
    names = (line.partition(":")[2] for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line)
    cpu, cores = next(names, platform.machine()).strip(), len(os.sched_getaffinity(0))
    return f"{cpu}, {cores} cores, load {os.getloadavg()[0]:.1f}, CPython {platform.python_version()}"


def amount(figures: list[float], unit: str) -> str:
    median = statistics.median(figures)
    if unit == "B":
        return f"{median / 1e6:.3g} MB"
    return f"{median:.3g} s" if median >= 1 else f"{median * 1000:.3g} ms"


def line(row: Row, judged: bool) -> str:
    ratio = f"{statistics.median(row.ratios):.3g}"
    spread = f"{min(row.ratios):.3g} to {max(row.ratios):.3g}" if len(row.ratios) > 1 else ""
    target = f"at least {row.at_least:g}" if row.at_least else f"at most {row.at_most:g}"
    verdict = ": **missed**" if judged and not row.is_met else ""
    medians = f"{amount(row.above, row.unit)} / {amount(row.below, row.unit)}"
    return f"| {row.what} | {medians} | {ratio} | {spread} | {target}{verdict} |"


def main() -> int:
    given, folder = arguments(), ROOT / "target/benches"
    folder.mkdir(parents=True, exist_ok=True)
    binaries = given.binaries.resolve() if given.binaries else build()
    bench, missed = Bench(binaries, folder, given.tiny, given.repeats or (1 if given.tiny else 3)), 0
    print(machine() + (". The sizes are tiny, so the figures mean nothing." if given.tiny else ""))
    print("\n| work | medians | ratio | range | target |\n|---|---|---|---|---|", flush=True)
    for group in filter(given.groups.__contains__, GROUPS):
        for row in GROUPS[group](bench):
            missed += not given.tiny and not row.is_met
            print(line(row, judged=not given.tiny), flush=True)
    if CURVES in given.groups:
        curves.draw(bench, folder / "curves.png")
        print(f"\nThe growth curves are in {folder / 'curves.png'}")
    if missed:
        print(f"\nTargets missed: {missed}")
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failed, OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
