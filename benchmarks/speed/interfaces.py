"""What MCP, LangChain and the command line add to a Python call."""

from __future__ import annotations

import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from random import Random

from mcp import Client, StdioServerParameters

import cog_tool
from benchmarks.speed.looks import editor_on
from benchmarks.speed.timing import BIN, TARGETS, alternated
from cog_tool_langchain import LocateTool

_EMPTY_SERVER = "from mcp.server import MCPServer; MCPServer('empty').run()"
_EMPTY_CLI = "import argparse; argparse.ArgumentParser().parse_args()"


def _server(command: object, *arguments: object) -> Client:
    return Client(
        StdioServerParameters(command=str(command), args=list(map(str, arguments)), env=dict(os.environ))
    )


async def _overheads(screens: Mapping[str, Path]) -> None:
    folders = {path.resolve().parent for path in screens.values()}
    chain = cog_tool.Chain(mode="local", allow_folders=list(folders))
    tool = LocateTool(chain=chain)
    async with _server(BIN / "cog-tool-mcp", *(f"--allow-folder={each}" for each in folders)) as client:
        calls = (
            lambda given: chain.alocate(**given),
            tool.ainvoke,
            lambda given: client.call_tool("locate", given),
        )
        for name, path in {**screens, "live 1080p": None}.items():
            rounds = []
            for target in TARGETS:
                given = {"target": target} | ({"image": str(path.resolve())} if path else {})
                await calls[0](given)  # Or the first to meet a request would embed it for the second.
                await calls[2](given)
                times = [0.0] * len(calls)
                for at in Random(target).sample(range(len(calls)), len(calls)):
                    started = time.perf_counter()
                    await calls[at](given)
                    times[at] = 1000 * (time.perf_counter() - started)
                rounds.append(times)
            python, langchain, mcp = map(statistics.median, zip(*rounds, strict=True))
            added = f"{langchain - python:+8.1f} ms{mcp - python:+6.1f} ms"
            print(f"  {name:34}{python:8.1f} ms{added}   under 10 ms")


def overheads(screens: Mapping[str, Path]) -> None:
    print(f"\n{'added to a repeat look':36}{'Python':>11}{'LangChain':>11}{'MCP':>9}   target")
    with tempfile.TemporaryDirectory() as home, editor_on("1920x1080", home):
        asyncio.run(_overheads(screens))


async def _until_listed(*command: object) -> float:
    started = time.perf_counter()
    async with _server(*command) as client:
        await client.list_tools()
        return time.perf_counter() - started


def starts() -> None:
    commands = [sys.executable, "-c", _EMPTY_SERVER], [BIN / "cog-tool-mcp"]
    rounds = [[asyncio.run(_until_listed(*command)) for command in commands] for _ in range(7)]
    pairs = {
        "server start to tool list": map(statistics.median, zip(*rounds, strict=True)),
        "cog-tool --help": alternated(
            31, [sys.executable, "-c", _EMPTY_CLI, "--help"], [BIN / "cog-tool", "--help"]
        ),
    }
    print(f"\n{'start':36}{'empty':>11}{'cog-tool':>11}{'slower':>8}   target")
    for name, (empty, ours) in pairs.items():
        print(f"  {name:34}{empty * 1000:8.0f} ms{ours * 1000:8.0f} ms{ours / empty:7.2f}x   1.3x")
