"""The MCP servers. Both sides start the same programs, with the same arguments and the same confinement."""

import json
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from .sandbox import sandbox
from .world import TOOLS_ENV, World

_HERE = Path(__file__).resolve().parent
_CONTRACTS = _HERE.parent / "contracts"
_TARGET = _HERE.parents[2] / "target"


@dataclass(frozen=True)
class Server:
    name: str
    command: list[str | Path]
    env: dict[str, str] = field(default_factory=dict)
    # The set of ready contracts. Without one, the contracts are in a file with the server's name.
    ready: str | None = None
    # With either, it runs in a sandbox.
    read: list[Path] = field(default_factory=list)
    write: list[Path] = field(default_factory=list)
    # Bactrian makes two tools of a server's resources, and the ordinary loop does not.
    has_resources: bool = False

    def config(self) -> str:
        """Its part of `bactrian.toml`."""
        program, *args = map(str, self.command)
        lines = [f"[servers.{self.name}]", f"command = {json.dumps(program)}", f"args = {json.dumps(args)}"]
        lines += [f"env.{name} = {json.dumps(value)}" for name, value in self.env.items()]
        if self.read or self.write:
            lines.append(f"sandbox.read = {json.dumps(self.read, default=str)}")
            lines.append(f"sandbox.write = {json.dumps(self.write, default=str)}")
        if self.has_resources:
            lines.append('exclude = ["resources/list", "resources/read"]')
        lines.append(f'contracts = "{self.ready}"' if self.ready else (_CONTRACTS / f"{self.name}.toml").read_text())
        return "\n".join(lines) + "\n"

    def confined(self, folder: Path) -> list[str]:
        """Its command, for a host that has no sandbox of its own."""
        start = sandbox(folder, read=self.read, write=self.write) if self.read or self.write else []
        return [*start, *map(str, self.command)]


def servers(world: World, names: tuple[str, ...]) -> list[Server]:
    folder = world.folder
    common, own = (_TARGET / "servers").resolve(), (_TARGET / "daily").resolve()
    node = Path(shutil.which("node") or "node").resolve()
    filesystem = common / "node/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
    known = [
        Server("files", [node, filesystem, "."], ready="filesystem"),
        # Git runs a repository's hooks.
        Server(
            "git",
            [common / "python/bin/mcp-server-git", "--repository", "."],
            TOOLS_ENV,
            ready="git",
            read=_python(common / "python"),
            write=[folder],
        ),
        # Every request goes to the task's site. Where it finds node, this server downloads a package while it runs.
        Server(
            "web",
            [common / "python/bin/mcp-server-fetch", "--proxy-url", world.site.url, "--allow-private-ips"],
            {"PATH": str(common / "python/bin")},
            ready="fetch",
        ),
        Server(
            "shell",
            [node, own / "node/node_modules/mcp-server-commands/build/index.js"],
            TOOLS_ENV,
            ready="shell",
            read=[node, own / "node"],
            write=[folder],
        ),
        Server(
            "sqlite",
            [own / "harness/bin/mcp-server-sqlite", "--db-path", "company.db"],
            ready="sqlite",
            has_resources=True,
        ),
        Server(
            "duckdb",
            [own / "tables/bin/mcp-server-motherduck", "--read-write"],
            {"FASTMCP_CHECK_FOR_UPDATES": "off"},
            ready="duckdb",
            read=[folder, *_python(own / "tables")],
            has_resources=True,
        ),
        Server(
            "excel",
            [own / "tables/bin/excel-mcp-server", "stdio", "--allow-dir", ".", "--tools", "sheets,data"],
            ready="excel",
            has_resources=True,
        ),
    ]
    for name in ("mail", "shop", "forms"):
        command: list[str | Path] = [sys.executable, "-I", _HERE / "own_servers.py", name, world.office_file]
        known.append(Server(name, command, has_resources=True))
    return [server for server in known if server.name in names]


def _python(environment: Path) -> list[Path]:
    """What a program of this environment must be able to read."""
    return [environment, (environment / "bin/python").resolve().parents[1]]
