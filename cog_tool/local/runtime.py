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
def _workers(process_id: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(CORES, "cog-tool-reading")


def workers() -> ThreadPoolExecutor:
    """For tasks that wait for no other task."""
    return _workers(os.getpid())


def on_all_cores(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return list(workers().map(work, items) if len(items) > 1 and CORES > 1 else map(work, items))
