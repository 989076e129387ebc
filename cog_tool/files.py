"""Output files: checked before any work is paid for, and written whole or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import xxhash

from cog_tool.errors import InputError


def digest_of(content: object, files: Iterable[Path] = ()) -> str:
    digest = xxhash.xxh3_64(repr(content).encode())
    for path in files:
        with path.open("rb") as file:
            while chunk := file.read(1 << 22):
                digest.update(chunk)
    return digest.hexdigest()


def check_output_path(path: str | os.PathLike[str], source: object = None) -> Path:
    target = Path(path).expanduser()
    folder = (
        next(parent for parent in target.absolute().parents if parent.exists()) if target.name else target
    )
    if target.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {os.fspath(path)!r}: it is a folder, or its folder is not writable")
    if isinstance(source, str | os.PathLike) and target.resolve() == Path(source).expanduser().resolve():
        raise InputError(f"writing {os.fspath(path)!r} would overwrite the input")
    return target


def write_bytes(path: Path, chunks: Iterable[bytes]) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            path.write_bytes(b"".join(chunks))  # A device or pipe must not be replaced.
            return
        with draft.open("wb") as file:
            file.writelines(chunks)
        draft.replace(path.resolve())
    except OSError as error:
        raise InputError(f"cannot write {str(path)!r}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    write_bytes(path, [text.encode()])


def check_new_folder(path: str | os.PathLike[str]) -> Path:
    target = Path(path).expanduser().resolve()
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(
            f"{os.fspath(path)} already exists, and is never overwritten; choose another --output"
        )
    check_output_path(target / "file")
    return target


@contextlib.contextmanager
def new_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A folder to fill, which takes its name only once it is complete."""
    target = check_new_folder(path)
    # An empty folder is filled where it is: it may be a mount point, or the shell's own.
    in_place = target.exists()
    draft = (target if in_place else target.parent) / f".{target.name}.{os.getpid()}.part"
    try:
        draft.mkdir(parents=True)
        yield draft
        if in_place:
            for entry in list(draft.iterdir()):
                entry.rename(target / entry.name)
        else:
            draft.rename(target)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)!r}: {error.strerror}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
