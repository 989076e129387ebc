"""ONNX Runtime sessions, with its telemetry off, and the threads that share the work of a reading."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, when the library loads.

import onnxruntime

onnxruntime.disable_telemetry_events()  # In case the host program loaded it first.

WEIGHTS = Path(__file__).with_name("weights")
CPU = "CPUExecutionProvider"
CORES = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)

T = TypeVar("T")
R = TypeVar("R")
_sessions: dict[Path, Any] = {}
_opening: dict[Path, threading.Lock] = {}


def open_session(model: Path, provider: str = CPU) -> Any:
    """A network is given little at a time, so it runs on one core, and several calls run side by side."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Input sizes vary, so memory planned for one would be wasted on the next.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = model.stem.startswith("detector")  # The others would hoard it.
    return onnxruntime.InferenceSession(model, options, providers=list(dict.fromkeys([provider, CPU])))


def shared_session(model: Path) -> Any:
    """Opened once, however many threads ask at the same time."""
    if model not in _sessions:
        with _opening.setdefault(model, threading.Lock()):
            _sessions[model] = _sessions.get(model) or open_session(model)
    return _sessions[model]


@functools.cache
def shipped_session(name: str) -> Any:
    return shared_session(WEIGHTS / f"{name}.onnx")


def offered_providers() -> list[str]:
    return list(onnxruntime.get_available_providers())


@functools.cache
def _workers(process_id: int, job: str, count: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(count, f"cog-tool-{job}")


def own_thread(job: str) -> ThreadPoolExecutor:
    """For a job with large arrays: every thread that did it would keep the memory that it freed."""
    return _workers(os.getpid(), job, 1)


def on_all_cores(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` must not itself call this."""
    workers = _workers(os.getpid(), "part", CORES)
    return list(workers.map(work, items) if len(items) > 1 and CORES > 1 else map(work, items))
