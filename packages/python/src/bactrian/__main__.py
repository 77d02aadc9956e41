"""The `bactrian` command, as this package carries it."""

import os
import sys

from ._binary import binary


def main() -> None:
    os.execv(binary(), ["bactrian", *sys.argv[1:]])


if __name__ == "__main__":
    main()
