"""One background event loop. It carries the sync API, and all HTTP, so that connections outlive a call."""

import asyncio
import functools
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")
_starting = threading.Lock()


@functools.cache
def _start(process_id: int) -> asyncio.AbstractEventLoop:
    """Keyed by process, since a forked child inherits no threads."""
    loop = asyncio.new_event_loop()
    # The work on threads is decoding and encoding pictures: more of them than cores only costs memory.
    loop.set_default_executor(ThreadPoolExecutor((os.cpu_count() or 1) + 1))
    threading.Thread(target=loop.run_forever, name="cog-tool", daemon=True).start()
    return loop


def _loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _start(os.getpid())


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Block until `work` ends. Safe inside a running loop; Ctrl-C cancels the work."""
    future = asyncio.run_coroutine_threadsafe(work, _loop())
    try:
        return future.result()
    finally:
        future.cancel()


def blocking(method: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The sync form of an async function."""

    @functools.wraps(method, assigned=("__module__", "__doc__"))
    def wait(*arguments: P.args, **options: P.kwargs) -> T:
        return run_sync(method(*arguments, **options))

    return wait


async def run_in_background(work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, _loop()))
