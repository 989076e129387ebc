"""Result files that a stopped run resumes, and that no other run may add to."""

from __future__ import annotations

import contextlib
import io
import json
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from cog_tool.bench.journal import Journal, locked
from cog_tool.bench.lanes import run_in_lanes
from cog_tool.bench.logs import differences
from cog_tool.errors import InputError
from cog_tool.files import write_text
from cog_tool.gelab.world_files import read_one_value

FORMAT_VERSION = 1
Row = dict[str, Any]


def claim(settings_file: Path, settings: Mapping[str, Any], results: Sequence[Path]) -> None:
    """Record whose `results` these are, or refuse if they are another run's."""
    stamped = json.loads(json.dumps({"format_version": FORMAT_VERSION, **settings}, default=str))
    if present := [path for path in results if path.exists()]:
        known = settings_file.exists()
        if changed := differences(read_one_value(settings_file), stamped) if known else ["not written here"]:
            raise InputError(
                f"{present[0]} belongs to another run ({changed[0][:200]}); choose another --output"
            )
    write_text(settings_file, json.dumps(stamped, indent=1) + "\n")


async def fill(
    path: Path | None,
    ids: Sequence[int],
    work: Callable[[int], Awaitable[Row]],
    lanes: int,
    label: str | None,
) -> list[Row]:
    """The row of each `idx`: from the file if it is there, else from `work`. `label` names a progress bar."""
    with contextlib.ExitStack() as stack:
        journal = Journal(io.BytesIO(), "idx")
        if path:
            stack.enter_context(locked(path))
            path.touch()
            journal = Journal(stack.enter_context(path.open("r+b")), "idx")
            try:
                journal.recover()
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{path} is damaged; move it away") from None
        waiting = deque(idx for idx in ids if idx not in journal)
        untried = len(waiting)
        bar = stack.enter_context(
            tqdm(desc=label, total=len(ids), initial=len(ids) - untried, disable=None if label else True)
        )

        async def record(idx: int) -> None:
            journal.append(await work(idx))

        def may_start(running: int) -> bool:
            # One at a time until one has ended: a bad key then costs one request.
            return running < (lanes if untried - len(waiting) > running else 1)

        await run_in_lanes(waiting, record, may_start, lambda ended, _: bar.update(ended))
        return list(journal.rows(ids))
