"""Peak memory, each in a process of its own. Linux only."""

from __future__ import annotations

import multiprocessing
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw

from benchmarks.speed.timing import TARGETS
from cog_tool.images import load_image

REQUESTS = 2000


def _megabytes(field: str = "VmHWM") -> int:
    return round(int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6)


def _stock(path: Path) -> str:
    import cog_tool.local.runtime  # noqa: F401  Turns ONNX Runtime's telemetry off.
    from rapidocr import RapidOCR  # isort: skip

    RapidOCR(params={"Global.log_level": "error"})(path)
    return f"{_megabytes()} MB"


def _ours(paths: Sequence[Path]) -> str:
    """Every request is new. Every fifth screen has new text somewhere, and every hundredth is another one."""
    import cog_tool

    chain, rng, peaks = cog_tool.Chain(mode="local"), Random(0), []
    for number in range(REQUESTS):
        if number % 100 == 0:
            image = None  # The caller holds one screen at a time.
            image = load_image(paths[number // 100 % len(paths)])
        if number % 5 == 0:
            place = rng.randrange(image.width - 200), rng.randrange(image.height - 50)
            ImageDraw.Draw(image).text(place, f"Message {number}", "red", font_size=16)
        chain.locate(f"{rng.choice(TARGETS)} {number}", image)
        if number + 1 in (1, REQUESTS // 4, REQUESTS // 2, REQUESTS):
            peaks.append(f"{_megabytes()} MB after {number + 1}")
    return ", ".join(peaks)


def peaks(screens: Mapping[str, Path]) -> None:
    paths = sorted(screens.values(), key=lambda path: -Image.open(path).width)
    large = [path for path in paths if Image.open(path).width == Image.open(paths[0]).width]
    print(f"\npeak memory, {Image.open(paths[0]).width} px wide (target: under 500 MB, and flat)")
    for name, work, given in (("stock, one screen", _stock, large[-1]), ("cog-tool, requests", _ours, large)):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(f"  {name:20}{pool.apply(work, [given])}", flush=True)
