"""ONNX Runtime sessions, with its telemetry off."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, when the library loads.

import onnxruntime

onnxruntime.disable_telemetry_events()  # In case the host program loaded it first.

WEIGHTS = Path(__file__).with_name("weights")


def open_session(model: Path, threads: int = 0) -> Any:
    """`threads` of 0 means every core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Spinning threads of one session would starve the next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Input sizes vary, so memory planned for one would be wasted on the next.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@functools.cache
def shipped_session(name: str, threads: int = 0) -> Any:
    return open_session(WEIGHTS / f"{name}.onnx", threads)
