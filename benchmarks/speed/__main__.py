"""Prints each speed target beside its baseline from the same run: python -m benchmarks.speed"""

from __future__ import annotations

import argparse
from pathlib import Path


def main() -> None:
    from benchmarks.speed import calls, client_cpu, interfaces, looks, memory
    from benchmarks.speed.timing import SCREENS

    parts = {
        "stored": lambda: looks.stored(screens),
        "live": looks.live,
        "overhead": lambda: interfaces.overheads(screens),
        "start": interfaces.starts,
        "memory": lambda: memory.peaks(screens),
        "calls": lambda: calls.report(arguments.recorded),
        "cpu": lambda: client_cpu.triple(screens),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "images", type=Path, nargs="*", help="your own screens, in place of four held-out ones"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    recorded = Path(__file__).parents[3] / "shared" / "data" / "recorded"
    parser.add_argument(
        "--recorded", type=Path, default=recorded, help="the folder of runs that replay.py reads"
    )
    arguments = parser.parse_args()
    screens = {path.stem: path for path in arguments.images} or SCREENS
    for name in arguments.only:
        parts[name]()


if __name__ == "__main__":
    main()
