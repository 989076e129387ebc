"""Moves the detector to a GPU or Apple's Neural Engine, if ONNX Runtime offers one and it proves itself.

Starting one takes seconds, so a process begins on the CPU and holds the trial in the background once it has
looked at a few screens. The other networks are given too little at a time to gain from one.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from cog_tool.local.blanks import run_without_blanks
from cog_tool.local.pixels import Pixels
from cog_tool.local.runtime import CORES, WEIGHTS, offered_providers, open_session, shipped_session

ACCELERATORS = ("CUDAExecutionProvider", "DmlExecutionProvider", "CoreMLExecutionProvider")
_LOOKS_BEFORE_TRIAL = 20  # Tiles.
_LEAST_GAIN = 1.3 * min(CORES, 4)  # The processor takes several tiles at once.
_MOST_DIFFERENCE = 2  # The mean over a map, of 255. Rounding to 8 bits alone gives under half of it.


class Detector:
    def __init__(self, providers: Sequence[str] | None = None) -> None:
        self._providers = offered_accelerators() if providers is None else providers
        self._accelerated: Any = None
        self._looks = itertools.count(1)
        self._one_at_a_time = threading.Lock()  # DirectML requires it.

    def run(self, rgb: Pixels) -> list[Pixels]:
        if next(self._looks) == _LOOKS_BEFORE_TRIAL and self._providers:
            threading.Thread(target=self.hold_trial, args=(rgb,)).start()
        if self._accelerated:
            try:
                with self._one_at_a_time:
                    return _run(self._accelerated, rgb)
            except Exception:
                # Such as a GPU that is out of memory. The runtime's errors share no base class.
                self._accelerated = None
        # Only here, since an accelerator prepares itself anew for each size of input.
        return run_without_blanks(functools.partial(_run, shipped_session("detector")), rgb)

    def hold_trial(self, rgb: Pixels, least_gain: float = _LEAST_GAIN) -> str | None:
        """The first provider that gives the CPU's answer, and gives it sooner."""
        wanted, allowed = _timed(shipped_session("detector"), rgb)
        for provider in self._providers:
            with contextlib.suppress(Exception):  # Offered, but with no driver or device behind it.
                session = open_session(WEIGHTS / "detector_float.onnx", provider)
                given, taken = _timed(session, rgb)
                differences = (np.abs(given[at] - wanted[at].astype(np.int16)).mean() for at in (0, 2))
                quicker = taken * least_gain < allowed
                if session.get_providers()[0] == provider and quicker and max(differences) < _MOST_DIFFERENCE:
                    self._accelerated = session
                    return provider
        return None


def offered_accelerators() -> list[str]:
    return [name for name in ACCELERATORS if name in offered_providers()]


def _run(session: Any, rgb: Pixels) -> list[Pixels]:
    return list(session.run(None, {"input": rgb[None]}))


def _timed(session: Any, rgb: Pixels) -> tuple[list[Pixels], float]:
    """The best of three, since a first run compiles."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        outputs = _run(session, rgb)
        times.append(time.perf_counter() - started)
    return outputs, min(times)
