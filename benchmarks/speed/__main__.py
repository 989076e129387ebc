"""Times the on-device grounder against stock RapidOCR, in one run: python benchmarks/speed.py [IMAGE...]

With a display, it also times a look at the live screen through Python, LangChain and MCP.
"""

from __future__ import annotations

import asyncio
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image

import cog_tool

SAMPLE = Path(cog_tool.__file__).parent / "bench" / "sample" / "images"
DEFAULT_IMAGES = ("mousepad_dark", "writer_menu", "thunar_menu_4k2x", "calc_menu_4k1x")
BIN = Path(sys.executable).parent
TARGET = "the Help menu"


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def compare(path: Path, chain: cog_tool.Chain, stock: Callable[..., object]) -> None:
    image = Image.open(path).convert("RGB")
    baseline = seconds(stock, image)
    first = seconds(chain.locate, TARGET, image)
    repeat = statistics.median(
        seconds(chain.locate, f"the {name} menu", image) for name in ("File", "Edit", "View")
    )
    stock_command = [sys.executable, "-c", "import sys, rapidocr; rapidocr.RapidOCR()(sys.argv[1])", path]
    our_command = [BIN / "cog-tool", "locate", TARGET, "--image", path]
    stock_once, once = (
        seconds(subprocess.run, each, capture_output=True) for each in (stock_command, our_command)
    )
    print(
        f"{path.stem:20} stock {baseline:5.2f} s | first look {baseline / first:4.1f}x | "
        f"repeat {baseline / repeat:4.0f}x | one CLI run {stock_once / once:4.1f}x"
    )


async def compare_interfaces(chain: cog_tool.Chain) -> None:
    from mcp import Client, StdioServerParameters

    from cog_tool_langchain import LocateTool

    tool = LocateTool(chain=chain)
    async with Client(
        StdioServerParameters(command=str(BIN / "cog-tool-mcp"), env=dict(os.environ))
    ) as client:
        calls = {
            "Python": lambda: chain.alocate(TARGET),
            "LangChain": lambda: tool.ainvoke({"target": TARGET}),
            "MCP": lambda: client.call_tool("locate", {"target": TARGET}),
        }
        times = {name: [] for name in calls}
        for _ in range(21):
            for name, call in calls.items():
                started = time.perf_counter()
                await call()
                times[name].append(time.perf_counter() - started)
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    for name, median in medians.items():
        print(f"live repeat look, {name}: {median * 1000:.0f} ms, {median / medians['Python']:.2f}x Python")


def main() -> None:
    chain = cog_tool.Chain(mode="local")
    chain.prepare()  # First, so that ONNX Runtime loads with its telemetry off.
    from rapidocr import RapidOCR

    stock = RapidOCR(params={"Global.log_level": "error"})
    for path in [Path(name) for name in sys.argv[1:]] or [SAMPLE / f"{name}.png" for name in DEFAULT_IMAGES]:
        compare(path, chain, stock)
    if os.environ.get("DISPLAY"):
        asyncio.run(compare_interfaces(chain))


if __name__ == "__main__":
    main()
