"""The rules for stopping, and what the answers so far add up to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cog_tool.geometry import Box, Point
from cog_tool.grounder import Answer
from cog_tool.result import Candidate, Status

AGREEMENT_PIXELS = 14

# How often the latest point was right, by model calls made, pooled over two recorded runs on
# ScreenSpot-Pro. benchmarks/replay.py prints them.
RIGHT_WHEN_AGREED = {2: 0.84, 3: 0.66, 4: 0.44}
RIGHT_WHEN_NOT_AGREED = {1: 0.63, 2: 0.52, 3: 0.36, 4: 0.06}


@dataclass(frozen=True)
class Look:
    """A step's answer, in the pixels of the screenshot."""

    answer: Answer
    on_device: bool = False
    cropped: bool = False
    prompted: bool = False
    """It was told of earlier answers, so agreeing with them proves little."""

    @property
    def best(self) -> Candidate | None:
        return None if self.answer.status == "not_found" else self.answer.candidates[0]


@dataclass(frozen=True)
class Verdict:
    status: Status
    candidates: tuple[Candidate, ...]
    confidence: float | None = None
    settled: bool = False
    """No further step is needed."""


def agree(first: Point, second: Point) -> bool:
    return math.dist(first, second) <= AGREEMENT_PIXELS


def _lies_apart(box: Box, point: Point) -> bool:
    """Beyond the padding around a label or icon, which in a menu is mostly sideways."""
    reach = box.padded(box.height / 2)
    return not reach._replace(x1=reach.x1 - 6 * box.height, x2=reach.x2 + 6 * box.height).contains(point)


def judge_last(looks: Sequence[Look]) -> Verdict:
    """The paper's rule: the latest answer stands. After "not there" there is nothing left to refine."""
    latest = looks[-1]
    answer = latest.answer
    if latest.on_device:
        return _on_its_own(answer, settled=False)
    candidates = _ranked(answer.candidates, looks)
    return Verdict(answer.status, candidates, settled=latest.best is None and not latest.cropped)


def judge_agreement(looks: Sequence[Look], local_confidence: float) -> Verdict:
    """Stop as soon as two answers agree. Only prompt agreement of independent answers is `found`."""
    latest, earlier = looks[-1], looks[:-1]
    if latest.on_device:
        confidence = latest.best.confidence if latest.best else None
        sure = latest.answer.status == "found" and (confidence or 0) >= local_confidence
        return _on_its_own(latest.answer, settled=sure)
    asked = [look for look in looks if not look.on_device]
    if latest.best is None:
        return _after_refusal(looks, asked)
    point = latest.best.point
    decisive = not latest.prompted and all(look.answer.status == "found" for look in asked)
    local = next((look for look in earlier if look.on_device), None)
    if decisive and local and (guess := local.best) and guess.box:
        if len(asked) <= 2 and guess.box.contains(point):
            confidence = max(RIGHT_WHEN_AGREED[2], (guess.confidence or 0) * (len(asked) == 1))
            return _led_by(replace(guess, point=point), "found", confidence, looks, settled=True)
        # A model that repeats itself cannot outvote an on-device find, so more calls would settle nothing.
        if local.answer.status == "found" and len(asked) == 1 and _lies_apart(guess.box, point):
            return _led_by(guess, "ambiguous", RIGHT_WHEN_NOT_AGREED[1], looks, settled=True)
    calls = min(len(asked), max(RIGHT_WHEN_AGREED))
    # The same picture asked twice is one opinion, so one of the two looks must be a close-up.
    if any(look.best and agree(look.best.point, point) for look in asked[:-1]):
        prompt = decisive and len(asked) == 2 and any(look.cropped for look in asked)
        confidence = RIGHT_WHEN_AGREED[2 if prompt else max(3, calls)]
        return _led_by(latest.best, "found" if prompt else "ambiguous", confidence, looks, settled=True)
    # Once a model has contradicted itself, nothing can be `found`, and a likely guess beats its next try.
    if calls > 1 and local and local.best and (local.best.confidence or 0) >= RIGHT_WHEN_NOT_AGREED[2]:
        return _led_by(local.best, "ambiguous", RIGHT_WHEN_NOT_AGREED[2], looks, settled=True)
    return _led_by(latest.best, "ambiguous", RIGHT_WHEN_NOT_AGREED[calls], looks, settled=False)


def judge_confirmation(verdict: Verdict, look: Look) -> Verdict:
    """An unmeasured answer may be acted on once an unmarked close-up agrees with it."""
    best = verdict.candidates[0]
    if look.answer.status == "found" and look.best and agree(look.best.point, best.point):
        confidence = RIGHT_WHEN_AGREED[2]
        return Verdict("found", (replace(best, confidence=confidence), *verdict.candidates[1:]), confidence)
    return Verdict("ambiguous", _ranked(verdict.candidates, [look]))


def _after_refusal(looks: Sequence[Look], asked: Sequence[Look]) -> Verdict:
    candidates = _ranked((), looks)
    if asked[-1].cropped and any(look.best for look in asked):
        # The crop may simply have been cut around a wrong point.
        return Verdict("ambiguous", candidates)
    worth_a_close_up = len(asked) == 1 and any(look.answer.status == "found" for look in looks)
    return Verdict("not_found", candidates, settled=not worth_a_close_up)


def _on_its_own(answer: Answer, settled: bool) -> Verdict:
    confidence = None if answer.status == "not_found" else answer.candidates[0].confidence
    return Verdict(answer.status, answer.candidates, confidence, settled)


def _led_by(
    best: Candidate, status: Status, confidence: float, looks: Sequence[Look], settled: bool
) -> Verdict:
    return Verdict(status, _ranked([replace(best, confidence=confidence)], looks), confidence, settled)


def _ranked(leaders: Sequence[Candidate], looks: Sequence[Look]) -> tuple[Candidate, ...]:
    """The leaders, then every other place named, latest first."""
    ranked = list(leaders)
    for look in reversed(looks):
        if ranked and look.best is None:
            continue
        for other in look.answer.candidates[:1] if look.on_device else look.answer.candidates:
            if not any(_same_place(other, kept) for kept in ranked):
                # Its own confidence was measured without the answers that now outrank it.
                ranked.append(replace(other, confidence=None))
    return tuple(ranked)


def _same_place(first: Candidate, second: Candidate) -> bool:
    return agree(first.point, second.point) or (first.box is not None and first.box.contains(second.point))
