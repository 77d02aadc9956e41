#!/usr/bin/env python3
"""Counts the lines of the files that trusted-base.toml lists, and refuses more than its budgets.

Blank lines and comments are not counted, so that a budget is never met by dropping an explanation. A file that is
new in a trusted folder counts at once.
"""

import sys
import tomllib
from pathlib import Path


def files(entries: list[str]) -> set[Path]:
    found: set[Path] = set()
    for entry in map(Path, entries):
        if not entry.exists():
            sys.exit(f"trusted-base.toml lists {entry}, which does not exist")
        inside = [file for file in entry.rglob("*") if file.suffix in (".rs", ".cedar")] if entry.is_dir() else [entry]
        found.update(file for file in inside if "tests" not in file.with_suffix("").parts)
    return found


def count(paths: set[Path]) -> tuple[int, int]:
    """The lines of code, and all the lines."""
    lines = [line.strip() for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    return sum(1 for line in lines if line and not line.startswith("//")), len(lines)


def main() -> int:
    listed = tomllib.loads(Path("trusted-base.toml").read_text(encoding="utf-8"))
    core = files(listed["core"]["files"])
    is_over = False
    for name, paths in ("core", core), ("all", core | files(listed["all"]["files"])):
        paths -= files(listed["all"]["except"])
        (code, lines), budget = count(paths), listed[name]["budget"]
        print(f"{name}: {code} lines of code, of {budget} allowed; {lines} lines in all, in {len(paths)} files")
        is_over |= code > budget
    return int(is_over)


if __name__ == "__main__":
    sys.exit(main())
