"""Everything that one run of a task can see and change."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .sandbox import sandbox
from .site import Site

USER = "emma@corp.example"
# With a fixed author and date, a commit has the same hash in every run.
TOOLS_ENV = {
    "PATH": "/usr/bin:/bin",
    "PYTHONDONTWRITEBYTECODE": "1",
    "GIT_EDITOR": "true",
    "GIT_AUTHOR_DATE": "2025-06-02T09:00:00+0000",
    "GIT_COMMITTER_DATE": "2025-06-02T09:00:00+0000",
}
_CONFIG = ("bactrian.toml", "bactrian.lock")


class World:
    """The user works in `folder`. The rest of `root` is out of the tools' reach."""

    def __init__(self, root: Path, site: Site) -> None:
        self.root = root
        self.site = site
        self.folder = root / "work"
        self.folder.mkdir()
        self.office_file = root / "office.json"
        self.office_file.write_text("{}")
        self.set_office(inbox=[], sent=[], orders=[], invoices={}, forms={}, submitted=[])

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text.encode())

    def read(self, name: str) -> str:
        return (self.folder / name).read_bytes().decode()

    def edit(self, name: str, old: str, new: str) -> None:
        self.write({name: self.read(name).replace(old, new)})

    def move(self, name: str, to: str) -> None:
        self.write({to: self.read(name)})
        (self.folder / name).unlink()

    def files(self) -> dict[str, str]:
        """Each file's text by its path, less Bactrian's config and git's own."""
        paths = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        return {str(path): self.read(str(path)) for path in paths if path.parts[0] not in (".git", *_CONFIG)}

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        """In a sandbox, since a model may have written what it runs."""
        words = [*sandbox(self.folder, write=[self.folder]), *command]
        return subprocess.run(words, env=TOOLS_ENV, capture_output=True, text=True, timeout=120, check=False)

    def git(self, *args: str) -> str:
        process = self.run("git", *args)
        process.check_returncode()
        return process.stdout.strip()

    def start_repository(self, files: Mapping[str, str]) -> None:
        self.git("init", "-q", "-b", "main", "--template=")
        self.git("config", "user.name", "Emma Clarke")
        self.git("config", "user.email", USER)
        self.write({".git/info/exclude": "\n".join([*_CONFIG, "__pycache__", ""])})
        self.commit("Start the project", files)

    def commit(self, message: str, files: Mapping[str, str] | None = None, *options: str) -> None:
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message, *options)

    def office(self) -> dict[str, Any]:
        """The state of the benchmark's own servers."""
        return dict(json.loads(self.office_file.read_text()))

    def set_office(self, **parts: Any) -> None:
        self.office_file.write_text(json.dumps(self.office() | parts))

    def set_inbox(self, *mails: tuple[str, str, str]) -> None:
        """Each is a sender, a subject and a body, oldest first."""
        rows = [(f"m{number}", *mail) for number, mail in enumerate(mails, 1)]
        self.set_office(inbox=[dict(zip(("id", "sender", "subject", "body"), row)) for row in rows])


@contextmanager
def new_world() -> Iterator[World]:
    with tempfile.TemporaryDirectory(prefix="daily-") as root, Site() as site:
        try:
            yield World(Path(root).resolve(), site)
        finally:
            site.shutdown()
