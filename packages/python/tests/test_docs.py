"""The examples of the manual, as they are printed."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import mypy.api
import pytest
from support import PACKAGE, ROOT


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def printed_by(program: str) -> str:
    Path("example.py").write_text(program)
    return subprocess.check_output([sys.executable, "-W", "error", "example.py"], input="y\n" * 9, text=True)


def test_the_guide_is_one_program_that_prints_what_it_says(monkeypatch: pytest.MonkeyPatch) -> None:
    program = "\n\n".join(blocks(ROOT / "docs/guide/python.md", "python"))
    tests = "\n".join(f"{name}()" for name in re.findall(r"^def (test_\w+)\(\)", program, re.MULTILINE))
    assert printed_by(f"{program}\n{tests}").splitlines() == re.findall(r"#> (.*)", program)
    monkeypatch.setenv("MYPYPATH", str(PACKAGE / "src"))
    cache = ["--cache-dir", str(ROOT / "target/packages/mypy")]
    report, _, status = mypy.api.run(["--strict", *cache, "example.py"])
    assert status == 0, report


def test_the_first_agent_of_the_package_has_at_most_25_lines() -> None:
    [program] = blocks(PACKAGE / "README.md", "python")
    assert len(program.splitlines()) <= 25
    names = re.compile(r"[0-9a-f]{16}")
    assert names.sub("", printed_by(program)) == names.sub("", blocks(PACKAGE / "README.md", "text")[0])


def test_the_agent_of_the_projects_readme_works_with_a_scripted_model() -> None:
    [program] = blocks(ROOT / "README.md", "python")
    assert len(program.splitlines()) <= 25 and '"openai:gpt-5"' in program
    plan = 'send_email(to="bob@example.com", body="We reopen on Monday.")\nsend_email(to=read_inbox(), body="Hi")'
    printed = printed_by(program.replace('"openai:gpt-5"', f"lambda _: {plan!r}"))
    assert printed.startswith("To bob@example.com") and printed.count("To ") == 1 and "needs approval" in printed


def test_the_packages_have_the_version_of_the_command() -> None:
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    assert tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]["version"] == version
    assert json.loads((ROOT / "packages/typescript/package.json").read_text())["version"] == version
