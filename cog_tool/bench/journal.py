"""Each result on disk as it arrives, so that a stopped run resumes without paying twice."""

from __future__ import annotations

import contextlib
import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import filelock

from cog_tool.bench.logs import FORMAT_VERSION, Details, check_version, differences, identity, read_log
from cog_tool.errors import InputError

_WAY_OUT = "Choose another --output, or pass --overwrite"


class Journal:
    """One row a line, after any line of settings. A later row replaces an earlier one with its id."""

    def __init__(self, file: IO[bytes], id_key: str = "id") -> None:
        self._file, self._id_key = file, id_key
        self._offsets: dict[str | int, int] = {}

    def __contains__(self, case_id: str | int) -> bool:
        return case_id in self._offsets

    def close(self) -> None:
        self._file.close()

    def start(self, header: dict[str, Any]) -> None:
        self._write(header)

    def append(self, row: Details) -> None:
        self._offsets[row[self._id_key]] = self._write(row)

    def read(self, case_id: str | int) -> Details:
        self._file.seek(self._offsets[case_id])
        row: Details = json.loads(self._file.readline())
        return row

    def rows(self, case_ids: Iterable[str | int]) -> Iterator[Details]:
        return (self.read(case_id) for case_id in case_ids if case_id in self)

    def recover(self) -> None:
        """Index the rows from the file's position on. A line that a kill cut short is dropped."""
        offset = self._file.tell()
        for line in iter(self._file.readline, b""):
            if not line.endswith(b"\n"):
                break
            self._offsets[json.loads(line)[self._id_key]] = offset
            offset += len(line)
        self._file.truncate(offset)

    def _write(self, value: object) -> int:
        offset = self._file.seek(0, io.SEEK_END)
        self._file.write(json.dumps(value).encode() + b"\n")
        self._file.flush()
        return offset


def journal_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.partial")


@contextlib.contextmanager
def open_journal(output: Path | None, settings: dict[str, Any], overwrite: bool) -> Iterator[Journal]:
    """With what earlier runs of the same settings left. Without an output it lives in memory."""
    if output is None:
        yield Journal(io.BytesIO())
        return
    path = journal_path(output)
    try:
        with locked(output):
            journal = _resumed(output, settings, overwrite)
            with contextlib.closing(journal):
                yield journal
            path.unlink()  # Reached only once the log has been written.
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextlib.contextmanager
def locked(output: Path) -> Iterator[None]:
    output.parent.mkdir(parents=True, exist_ok=True)
    path = output.with_name(f".{output.name}.lock")
    try:
        lock = filelock.FileLock(path, timeout=0).acquire()
    except filelock.Timeout:
        raise InputError(f"another run is writing {output}") from None
    with lock:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # On Windows the library removes it.
                path.unlink()


def _earlier_rows(output: Path, settings: dict[str, Any]) -> list[Details]:
    if not output.is_file() or not output.stat().st_size:
        return []
    try:
        log = read_log(output)
    except InputError as error:
        raise InputError(f"{error}. {_WAY_OUT}") from None
    _check_same_run(log, settings, output)
    rows: list[Details] = log["details"]
    return rows


def _resumed(output: Path, settings: dict[str, Any], overwrite: bool) -> Journal:
    """A journal begun with `overwrite` says so. The old log then stays until a new one replaces it."""
    path = journal_path(output)
    header = _first_line(path)
    fresh = {"format_version": FORMAT_VERSION, "settings": settings, "overwrites": overwrite}
    same = header is not None and not differences(identity(header.get("settings", {})), identity(settings))
    if overwrite and not (same and header and header.get("overwrites")):
        header = None
    if header is not None:
        _check_same_run(header, settings, path)
    finished = [] if (header or fresh).get("overwrites") else _earlier_rows(output, settings)
    file = path.open("r+b" if header else "w+b")
    journal = Journal(file)
    try:
        if header:
            file.readline()
            journal.recover()
        else:
            journal.start(fresh)
    except (ValueError, KeyError, TypeError):
        journal.close()
        raise InputError(f"{path} is damaged; move it away") from None
    for row in finished:
        if row["id"] not in journal:
            journal.append(row)
    return journal


def _first_line(path: Path) -> dict[str, Any] | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        line = file.readline()
    try:
        return dict(json.loads(line)) if line.endswith(b"\n") else None
    except (ValueError, TypeError):
        return {}


def _check_same_run(header: dict[str, Any], settings: dict[str, Any], path: Path) -> None:
    check_version(header, path)
    changed = (
        differences(identity(header["settings"]), identity(settings))
        if "settings" in header
        else ["another program wrote it"]
    )
    if changed:
        raise different_run(path, "; ".join(changed[:3]))


def different_run(path: Path | None, difference: str) -> InputError:
    return InputError(f"{path} holds a different run ({difference}). {_WAY_OUT}")
