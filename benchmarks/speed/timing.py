"""What the rows share: the screens, and medians of timings."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[2]
HELD_OUT = ROOT / "benchmarks" / "held-out" / "images"
SCREENS = {
    "1080p sparse": HELD_OUT / "pluma_main.png",
    "1080p dense": HELD_OUT / "homebank_transaction.png",
    "4K sparse, 2x": HELD_OUT / "pluma_replace_4k2x.png",
    "4K dense, 1x": ROOT / "cog_tool" / "bench" / "sample" / "images" / "calc_menu_4k1x.png",
}
# Never the same twice in a row, since an agent's are not.
TARGETS = [f"the {name} {kind}" for kind in ("menu", "button", "icon", "tab") for name in """
    File Edit View Help Search Save Open Close Undo Print Copy Paste Zoom Settings Back Next
""".split()]  # fmt: skip


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def median(measure: Callable[[int], float], times: int) -> float:
    return statistics.median(map(measure, range(times)))


def alternated(times: int, *commands: list) -> list[float]:
    """The median seconds of each command, taking turns so that all meet the same machine."""
    rounds = [[seconds(subprocess.run, each, capture_output=True) for each in commands] for _ in range(times)]
    return [statistics.median(own) for own in zip(*rounds, strict=True)]


def row(name: str, baseline: float, ours: float, target: str) -> None:
    print(
        f"  {name:34}{baseline * 1000:8.0f} ms{ours * 1000:8.1f} ms{baseline / ours:7.1f}x   {target}",
        flush=True,
    )


def heading(title: str, baseline: str) -> None:
    print(f"\n{title:36}{baseline:>11}{'cog-tool':>11}{'faster':>8}   target")
