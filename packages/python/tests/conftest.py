"""Every test has a folder and a home of its own, and leaves no process behind."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from bactrian import _connection
from support import PACKAGE, ROOT


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    monkeypatch.setenv("BACTRIAN_BINARY", os.environ.get("BACTRIAN_BINARY") or str(ROOT / "target/debug/bactrian"))
    monkeypatch.setenv("BACTRIAN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("PYTHONPATH", f"{PACKAGE / 'src'}{os.pathsep}{PACKAGE / 'tests'}")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    _connection._close_all()


@pytest.fixture
def files(folder: Path) -> Path:
    """The folder of a real MCP server, which `bactrian.toml` names. It is not pinned."""
    server = ROOT / "target/servers/node/node_modules/.bin/mcp-server-filesystem"
    assert server.exists(), "run `adapters/mcp/install-servers basic` first"
    served = folder / "files"
    served.mkdir()
    config = f'[servers.files]\ncommand = "{server}"\nargs = ["{served}"]\ncontracts = "filesystem"\n'
    (folder / "bactrian.toml").write_text(config)
    return served


@pytest.fixture
def pinned_files(files: Path) -> Path:
    subprocess.run([sys.executable, "-m", "bactrian", "pin", "--yes"], check=True, capture_output=True)
    return files
