"""Metrics: of single steps against their references, and of whole episodes."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from cog_tool.bench.statistics import mean_with_interval, rate
from cog_tool.errors import InputError
from cog_tool.gelab.episode import Episode
from cog_tool.gelab.grammar import is_first_step, read_reply, read_route, without_thinking
from cog_tool.gelab.records import Step, check_boxes, read_steps

Metrics = dict[str, Any]
_ICON_TASKS = ("grounding", "caption")


def is_right(step: Step) -> bool:
    if step.task == "caption":
        return without_thinking(step.prediction or "").rstrip(".") == step.solution.strip()
    given, wanted = read_reply(step.prediction or ""), read_reply(step.solution)
    if wanted.completes:
        return given.completes
    inside = bool(given.click and step.bbox_norm and step.bbox_norm.contains(given.click))
    return inside and (step.task == "grounding" or given.icon == wanted.icon)


def _kind(step: Step) -> str:
    if step.task in _ICON_TASKS:
        return step.task
    return (
        "complete"
        if read_reply(step.solution).completes
        else "edge"
        if is_first_step(step.prompt)
        else "path"
    )


def score_steps(steps: Iterable[Step]) -> Metrics:
    """As in the paper, `edge` is the first click of any task and `path` the later ones."""
    kinds: dict[str, list[bool]] = {
        kind: [] for kind in ("overall", "edge", "path", "complete", *_ICON_TASKS)
    }
    tasks: dict[tuple[int, object], list[bool]] = defaultdict(list)
    for step in steps:
        right = is_right(step)
        kinds["overall"].append(right)
        kinds[_kind(step)].append(right)
        if step.path:
            tasks[step.path, step.task or read_route(step.prompt)].append(right)
    by_length = {
        str(length): {
            "steps": rate(right for own in owns for right in own),
            "tasks": rate(all(own) and len(own) > length for own in owns),
        }
        for length in sorted({length for length, _ in tasks})
        for owns in [[own for key, own in tasks.items() if key[0] == length]]
    }
    return {kind: rate(rights) for kind, rights in kinds.items()} | {"by_length": by_length}


def score(predictions: str | os.PathLike[str]) -> Metrics:
    """Of a file of test records, each with a `prediction`. A record without one counts as wrong."""
    steps = read_steps(predictions)
    check_boxes(steps, os.fspath(predictions))
    unanswered = sum(step.prediction is None for step in steps)
    if unanswered == len(steps):
        raise InputError(
            f"no record in {os.fspath(predictions)} has a prediction; run `gelab predict` on it first"
        )
    return score_steps(steps) | {"unanswered": unanswered}


def score_episodes(attempts: Sequence[Sequence[Episode]]) -> Metrics:
    """`attempts` holds each task's samples."""
    lengths = sorted({own[0].shortest for own in attempts})
    return _passes(attempts) | {
        "by_length": {str(n): _passes([own for own in attempts if own[0].shortest == n]) for n in lengths}
    }


def _passes(attempts: Sequence[Sequence[Episode]]) -> Metrics:
    successes = [episode for own in attempts for episode in own if episode.succeeded]
    return {
        "pass@1": mean_with_interval([fmean(episode.succeeded for episode in own) for own in attempts]),
        f"pass@{len(attempts[0])}": rate(any(episode.succeeded for episode in own) for own in attempts),
        "reached": mean_with_interval([fmean(episode.reached for episode in own) for own in attempts]),
        "efficiency": mean_with_interval([episode.shortest / len(episode.moves) for episode in successes]),
    }
