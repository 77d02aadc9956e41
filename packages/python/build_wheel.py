#!/usr/bin/env python3
"""Builds the wheel, with a given `bactrian` binary inside it. It compiles nothing."""

import argparse
import base64
import hashlib
import re
import stat
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BINARY = "bactrian/bin/bactrian"
PURE = "py3-none-any"


def pure_wheel() -> tuple[str, dict[str, bytes]]:
    """The name and the files of the wheel that has only Python."""
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
        subprocess.run([*pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, HERE], check=True)
        [path] = Path(folder).iterdir()
        with zipfile.ZipFile(path) as wheel:
            return path.name, {name: wheel.read(name) for name in wheel.namelist()}


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path, help="where the wheel goes")
    here = re.sub(r"[-.]", "_", sysconfig.get_platform())
    parser.add_argument("--platform", default=here, help="the binary's platform tag (default: %(default)s)")
    parser.add_argument("--fast", action="store_true", help="compress lightly")
    given = parser.parse_args()
    if not given.binary.is_file():
        parser.error(f"there is no file {given.binary}; `cargo build --release` makes target/release/bactrian")

    name, files = pure_wheel()
    tag = f"py3-none-{given.platform}"
    [info] = {path.partition("/")[0] for path in files if ".dist-info/" in path}
    del files[f"{info}/RECORD"]
    described = files[f"{info}/WHEEL"].decode().replace(PURE, tag).replace("Purelib: true", "Purelib: false")
    files = {BINARY: given.binary.read_bytes(), **files, f"{info}/WHEEL": described.encode()}
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"]:
        files[f"{info}/licenses/{licence}"] = (HERE.parent.parent / licence).read_bytes()
    record = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()

    given.folder.mkdir(parents=True, exist_ok=True)
    target = given.folder / name.replace(PURE, tag)
    with zipfile.ZipFile(target, "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (stat.S_IFREG | (0o755 if path == BINARY else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED, 1 if given.fast else 9)
    print(target)


if __name__ == "__main__":
    main()
