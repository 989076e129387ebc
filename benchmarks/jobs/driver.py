"""Runs a job through a real MCP client, on an X server of its own."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult

from benchmarks.jobs.catalogue import Job
from tests.conftest import BIN
from tests.desktop.xvfb import Screen

_CHARACTERS_PER_TOKEN = 3  # Cautious: English is nearer four, and JSON with numbers nearer three.


@dataclass
class Outcome:
    failure: str | None = None
    seconds: float = 0
    tokens: int = 0
    """Of the text and the structured data together, although most clients pass on only one."""
    transcript: list[str] = field(default_factory=list)


async def _call(client: Client, tool: str, arguments: dict[str, Any], outcome: Outcome) -> CallToolResult:
    started = time.monotonic()
    reply = await client.call_tool(tool, arguments)
    taken, text = time.monotonic() - started, reply.content[0].text
    data = json.dumps(reply.structured_content, separators=(",", ":"), ensure_ascii=False)
    outcome.seconds += taken
    outcome.tokens += math.ceil(len(text + data) / _CHARACTERS_PER_TOKEN)
    outcome.transcript.append(f"{taken:4.1f} s  {tool} {arguments} -> {text}")
    return reply


async def run_job(job: Job, home: Path, flags: Sequence[str] = ()) -> Outcome:
    outcome = Outcome()
    with Screen(home, "1600x900") as screen:
        screen.enable_accessibility()
        server = StdioServerParameters(
            command=str(BIN / "cog-tool-mcp"), args=["--allow-input", *flags], env={"DISPLAY": screen.display}
        )
        async with Client(server) as client:
            try:
                for tool, arguments in job(screen, home):
                    label = arguments.pop("if_asked", None)
                    reply = await _call(client, tool, arguments, outcome)
                    # As an agent would, it answers an ambiguous reply with a number.
                    offered = [
                        each["label"] for each in (reply.structured_content or {}).get("candidates", ())
                    ]
                    if reply.is_error and label and label in offered:
                        reply = await _call(client, tool, {"candidate": offered.index(label) + 1}, outcome)
                    if reply.is_error:
                        outcome.failure = reply.content[0].text
                        break
            except AssertionError:
                outcome.failure = "the application is not in the state wanted"
    return outcome
