"""Calls and pixels of `adaptive` against `triple`, with the real on-device grounder and a SIMULATED model.

For each request the model repeats the errors of one recorded case, step by step. A recorded hit lands at the
same spot of this target. A recorded miss goes as far in the same direction, then to the nearest other
control, which may well be the on-device grounder's wrong guess. The recordings have no absent targets.
"""

from __future__ import annotations

import asyncio
import functools
import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks.replay import THUMBNAIL, ViewSpy
from cog_tool import Chain
from cog_tool.bench import load_suite
from cog_tool.chain.runner import Link, Run
from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.grounder import Answer, Grounder, Question
from cog_tool.images import Shot
from cog_tool.local.answering import list_controls
from cog_tool.local.grounder import LocalGrounder
from cog_tool.result import Candidate

DRAWS = 20


@dataclass(frozen=True)
class Tally:
    calls: float
    megapixels: float
    hits: float
    found: float
    right_when_found: float


class Simulated:
    name, destination = "simulated", "nowhere"

    def __init__(self, points: Sequence[Point], screen: ViewSpy, real: Grounder) -> None:
        self._points, self._screen, self._real = iter(points), screen, real
        self.pixels = 0

    def input_size(self, size: Size) -> Size:
        self.pixels += self._real.input_size(size).pixels
        return THUMBNAIL

    async def ground(self, question: Question) -> Answer:
        question.picture()
        point, view = next(self._points), self._screen.last_view
        if not view.contains(point):
            return Answer("not_found")
        return Answer("found", (Candidate(Frame(view, question.size).to_inner(point)),))


@dataclass
class Remembered:
    """The on-device grounder's real answer, worked out once for all the draws."""

    answer: Answer
    name, destination = "local", None

    def input_size(self, size: Size) -> Size:
        return size

    async def ground(self, question: Question) -> Answer:
        return self.answer


def _transplanted(row: dict, target: Box, size: Size, others: Sequence[Point]) -> list[Point]:
    recorded, points = Box(*row["bbox"]), []
    scale = size.width / row["img_size"][0]
    for step in (Point(*each) for each in row["steps"]):
        if recorded.contains(step):
            share = Frame(recorded, Size(1, 1)).to_inner(step)
            # On a target larger than the recorded one, answers lie no further apart than they did.
            span = min(target.width, recorded.width), min(target.height, recorded.height)
            points.append(
                Point(*(c + (s - 0.5) * n for c, s, n in zip(target.centre, share, span, strict=True)))
            )
        else:
            aim = [c + (s - r) * scale for c, s, r in zip(target.centre, step, recorded.centre, strict=True)]
            points.append(min(others, key=functools.partial(math.dist, aim)))
    return points + points[-1:] * 4


async def tally(suite: Path | None, recordings: Sequence[Path], modes: Sequence[str]) -> dict[str, Tally]:
    rows = [row for path in recordings for row in json.loads(path.read_bytes())["details"]]
    chains = {mode: Chain("qwen3-vl", mode, base_url="http://127.0.0.1:9/v1") for mode in modes}
    outcomes: dict[str, list[tuple]] = {mode: [] for mode in modes}
    shot_of = functools.lru_cache(1)(Shot.from_source)
    for case in sorted(load_suite(suite, gt_type="positive").cases, key=lambda case: case.image):
        shot, rng = shot_of(case.image), Random(case.id)
        size, target = Size(*shot.image.size), case.box
        others = [each.point for each in list_controls(shot) if not target.contains(each.point)]
        question = Question(case.instruction, size, lambda shot=shot: shot.image, time.monotonic() + 60)
        local = Remembered(await LocalGrounder().ground(question))
        for row in rng.sample(rows, DRAWS):
            points = _transplanted(row, target, size, others)
            for mode, chain in chains.items():
                screen = ViewSpy(size)
                model = Simulated(points, screen, chain.links[-1].grounder)
                links = [
                    Link(link.step, model if link.grounder.destination else local) for link in chain.links
                ]
                run = Run("", Shot(screen, size.box, size.box), chain.settings, chain.deadline())
                result = await run.execute(links, chain.plan.stop)
                hit = bool(result.candidates) and target.contains(result.candidates[0].point)
                calls = sum(step.destination is not None for step in result.steps)
                outcomes[mode].append((calls, model.pixels / 1e6, hit, result.status == "found"))
    return {
        mode: Tally(*map(fmean, zip(*own, strict=True)), fmean(hit for *_, hit, found in own if found))
        for mode, own in outcomes.items()
    }


def report(recorded: Path) -> None:
    recordings = sorted(recorded.glob("*.json"))
    if not recordings:
        print(f"Skipped: no recorded runs in {recorded}; name their folder with --recorded")
        return
    print("SIMULATED model    calls     MP   hits  found  right when found")
    for name, suite in (("sample", None), ("held-out", Path(__file__).parents[1] / "held-out")):
        for mode, each in asyncio.run(tally(suite, recordings, ("triple", "adaptive"))).items():
            shares = "".join(f"{share:7.1%}" for share in (each.hits, each.found, each.right_when_found))
            print(f"{name:9}{mode:9}{each.calls:6.2f}{each.megapixels:7.2f}{shares}", flush=True)
