"""Unpacks the Debian and npm packages that training reads, without installing them."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path


def debian(name: str, build: Path) -> Path:
    return _unpacked(build / "debian" / name, ["apt-get", "download", "-qq", name], ["dpkg-deb", "-x"], [])


def npm(name: str, build: Path) -> Path:
    folder = build / "npm" / name.replace("/", "-")
    return _unpacked(folder, ["npm", "pack", "--silent", name], ["tar", "-xf"], ["-C"]) / "package"


def _unpacked(folder: Path, fetch: list[str], unpack: list[str], into: list[str]) -> Path:
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            subprocess.run(fetch, cwd=work, check=True, stdout=subprocess.DEVNULL)
            (archive,) = Path(work).iterdir()
            contents = Path(work, "contents")
            contents.mkdir()
            subprocess.run([*unpack, archive, *into, contents], check=True)
            shutil.move(contents, folder)  # Last, so that an interrupted run leaves no half.
    return folder
