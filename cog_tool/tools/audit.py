"""The optional record of actions, one JSON line each. It never holds typed text or pixels."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path

from cog_tool.errors import InputError


@contextlib.contextmanager
def audited(path: Path | None, action: str, details: Mapping[str, object]) -> Iterator[dict[str, object]]:
    """The body may add to the entry. The file is opened first, so no action goes unrecorded."""
    entry = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "action": action}
    given = {name: value for name, value in details.items() if value not in (None, (), [])}
    if path is None:
        yield given
        return
    try:
        descriptor = os.open(path.expanduser(), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    except OSError as error:
        raise InputError(f"cannot write the audit log {str(path)!r}: {error.strerror}") from None
    with os.fdopen(descriptor, "a", encoding="utf-8") as log:
        try:
            yield given
            entry["outcome"] = "done"
        except BaseException as error:
            entry["outcome"] = type(error).__name__  # Its message could quote the screen.
            raise
        finally:
            log.write(json.dumps(entry | given, default=str) + "\n")
