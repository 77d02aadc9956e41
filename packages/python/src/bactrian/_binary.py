"""Where the `bactrian` binary is."""

import os
from pathlib import Path


def binary() -> str:
    """The one that `BACTRIAN_BINARY` names, or else the wheel's own."""
    return os.environ.get("BACTRIAN_BINARY") or str(Path(__file__).parent / "bin" / "bactrian")
