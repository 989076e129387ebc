"""Replays recorded model steps through `adaptive`: python benchmarks/replay.py RUN.json...

A run is a ScreenSpot-Pro log whose rows also hold `img_size` and `steps`, the model's point at each step.
The real runner and stop rule are used. The runs have no pixels, so the on-device step is left out.
"""

from __future__ import annotations

import asyncio
import json
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from cog_tool.chain.plans import PRESETS, Step
from cog_tool.chain.runner import Link, Run
from cog_tool.config import Settings
from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.grounder import Answer, Question
from cog_tool.images import Shot
from cog_tool.result import Candidate

THUMBNAIL = Size(8, 8)  # There is nothing to see.


@dataclass(frozen=True)
class Case:
    right: bool
    calls: int
    confidence: float | None


class Recording:
    name, destination = "recording", "nowhere"

    def __init__(self, points: list[list[float]], screen: ViewSpy) -> None:
        self._points, self._screen = iter(points), screen

    def prepare(self) -> None:
        pass

    def input_size(self, size: Size) -> Size:
        return THUMBNAIL

    async def ground(self, question: Question) -> Answer:
        question.picture()
        frame = Frame(self._screen.last_view, question.size)
        return Answer("found", (Candidate(frame.to_inner(Point(*next(self._points)))),))


class ViewSpy:
    """Stands in for the screenshot, and notes which part of it a step cuts out."""

    def __init__(self, size: list[int]) -> None:
        self.size = tuple(size)
        self.last_view = self._cut = Size(*size).box

    def crop(self, box: tuple[int, int, int, int]) -> ViewSpy:
        self._cut = Box(*box)
        return self

    def resize(self, size: Size, *_: object, **__: object) -> Image.Image:
        self.last_view, self._cut = self._cut, Size(*self.size).box
        return Image.new("RGB", size)


async def _replay_row(row: dict, steps: list[Step]) -> Case:
    screen = ViewSpy(row["img_size"])
    recording = Recording(row["steps"], screen)
    run = Run("", Shot(screen, screen.last_view, screen.last_view), Settings(), time.monotonic() + 60)
    result = await run.execute([Link(step, recording) for step in steps[: len(row["steps"])]], "agreement")
    return Case(Box(*row["bbox"]).contains(result.candidates[0].point), len(result.steps), result.confidence)


def replay(path: Path, most_calls: int = 3) -> list[Case]:
    steps = [step for step in PRESETS["adaptive"].steps if step.grounder == "model"]
    steps = [*steps, steps[-1]][:most_calls]  # A chain of the user's own may make a fourth call.

    async def replay_all() -> list[Case]:
        return [await _replay_row(row, steps) for row in json.loads(path.read_bytes())["details"]]

    return asyncio.run(replay_all())


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:]]
    outcomes = defaultdict(list)
    for most_calls in (4, 3, 2, 1):
        for path in paths:
            cases = replay(path, most_calls)
            if most_calls == 3:
                right, calls = sum(case.right for case in cases), sum(case.calls for case in cases)
                print(f"{path.stem}: {right / len(cases):.1%} right, in {calls / len(cases):.2f} steps")
            for case in cases:
                if case.calls == most_calls:
                    outcomes[case.calls, case.confidence].append(case.right)
    for (calls, confidence), rights in sorted(outcomes.items()):
        share = sum(rights) / len(rights)
        print(f"after {calls} calls, confidence {confidence}: {share:.1%} of {len(rights)} right")


if __name__ == "__main__":
    main()
