"""Confines what a model may run, where Bactrian's own `sandbox` does not: in the ordinary loop, and in checkers."""

from collections.abc import Sequence
from pathlib import Path

_ISOLATION = "--unshare-all --die-with-parent --new-session --cap-drop ALL --proc /proc --dev /dev --tmpfs /tmp"
_SYSTEM = "/bin /lib /lib64 /sbin /usr /etc/alternatives /etc/group /etc/ld.so.cache /etc/passwd"


def sandbox(folder: Path, *, read: Sequence[Path] = (), write: Sequence[Path] = ()) -> list[str]:
    """The start of a command that runs in `folder` with no network, and sees only the system and these paths."""
    words = ["bwrap", *_ISOLATION.split()]
    for path in [*_SYSTEM.split(), *read]:
        words += ["--ro-bind-try", str(path), str(path)]
    for path in write:
        words += ["--bind", str(path), str(path)]
    return [*words, "--chdir", str(folder), "--"]
