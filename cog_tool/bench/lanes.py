"""Works through a queue, several items at a time."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


async def run_in_lanes(
    waiting: deque[T],
    work: Callable[[T], Coroutine[Any, Any, None]],
    may_start: Callable[[int], bool],
    after: Callable[[int, int], object],
) -> None:
    """`may_start` is told how many are running; `after`, how many just ended and how many are left.

    An error cancels the rest. What never started stays in `waiting`.
    """
    running: set[asyncio.Task[None]] = set()
    try:
        while True:
            while waiting and may_start(len(running)):
                running.add(asyncio.create_task(work(waiting.popleft())))
            if not running:
                return
            done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            if errors := [error for task in done if (error := task.exception())]:
                raise errors[0]
            after(len(done), len(waiting) + len(running))
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
