#!/usr/bin/env python3
"""Refuses import circles inside a crate.

The modules of one folder must be in some order in which each imports only those before it. A folder counts as one
module there, with all that is in it. A re-export uses nothing itself: whoever imports the name through it uses the
module that defines it. A module may use what its parent defines, as the files that share one `impl` do.
Tests are left out.
"""

import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

Module = tuple[str, ...]
NOT_CODE = re.compile(r'//[^\n]*|r#"[\s\S]*?"#|\'(?:\\.|")\'|"(?:\\[\s\S]|[^"\\])*"')
INLINE_TESTS = re.compile(r"#\[cfg\((?:all\()?test\b[^\n]*\nmod \w+ \{[\s\S]*")
USE = re.compile(r"\buse\s+([^;]+);")
RE_EXPORT = re.compile(r"\bpub use [^;]+;")
INLINE_PATH = re.compile(r"\b(?:crate|super)(?:::\w+)+")


def leaves(tree: str) -> Iterator[tuple[list[str], str]]:
    """Each path in a `use` tree, with the name that it binds."""
    stack: list[list[str]] = [[]]
    path: list[str] = []
    for token in re.findall(r"\w+ as \w+|\w+|[{},*]", tree + ","):
        if token == "{":
            stack.append(stack[-1] + path)
        elif token in ",}" and path:
            last, _, alias = path[-1].partition(" as ")
            yield stack[-1] + path[:-1] + [last], alias or last
        if token == "}":
            stack.pop()
        path = [] if token in "{}," else [*path, token]


class Crate:
    def __init__(self, source: Path) -> None:
        self.code: dict[Module, str] = {}
        for file in sorted(source.rglob("*.rs")):
            parts = file.relative_to(source).with_suffix("").parts
            if "tests" not in parts and "bin" not in parts:
                module = parts[:-1] if parts[-1] in ("lib", "main", "mod") else parts
                self.code[module] = INLINE_TESTS.sub("", NOT_CODE.sub("", file.read_text(encoding="utf-8")))
        self.imports = {
            module: [leaf for tree in USE.findall(code) for leaf in leaves(tree)] for module, code in self.code.items()
        }

    def resolve(self, module: Module, path: list[str]) -> Module | None:
        """The module that defines what `path` names in `module`, unless that is in another crate."""
        for position, name in enumerate(path):
            if name == "crate":
                module = ()
            elif name == "super":
                module = module[:-1]
            elif (*module, name) in self.code:
                module = (*module, name)
            elif name != "self":
                if position == 0:
                    return None
                source = next((source for source, bound in self.imports[module] if bound == name), None)
                return self.resolve(module, source) if source else module
        return module

    def circles(self) -> Iterator[str]:
        needs: dict[Module, dict[Module, str]] = defaultdict(dict)
        for module, code in self.code.items():
            inline = [path.split("::") for path in INLINE_PATH.findall(USE.sub("", code))]
            used = [path for tree in USE.findall(RE_EXPORT.sub("", code)) for path, _ in leaves(tree)]
            for path in inline + used:
                target = self.resolve(module, path) or ()
                forks = [n for n, (ours, theirs) in enumerate(zip(module, target, strict=False), 1) if ours != theirs]
                if forks:
                    needs[module[: forks[0]]][target[: forks[0]]] = f"{'::'.join(module)} uses {'::'.join(path)}"
        while True:
            try:
                graphlib.TopologicalSorter(needs).prepare()
                return
            except graphlib.CycleError as error:
                circle = error.args[1][::-1]
                yield "; ".join(needs[user][used] for user, used in pairwise(circle))
                del needs[circle[0]][circle[1]]


def main() -> int:
    manifests = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", "*/Cargo.toml"], text=True)
    sources = [Path(manifest).with_name("src") for manifest in manifests.split()]
    found = [f"{source}: {circle}" for source in sources for circle in Crate(source).circles()]
    print(*found, f"import circles: {len(found)}", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
