"""The published rewards, in the form that TRL calls: `reward(name)(completions, **columns)`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cog_tool.errors import InputError
from cog_tool.gelab.episode import Episode
from cog_tool.gelab.grammar import is_well_formed, read_reply, read_route
from cog_tool.gelab.tasks import Task
from cog_tool.gelab.world import WorldSource
from cog_tool.gelab.world_files import load_world
from cog_tool.geometry import Box

Completion = str | Sequence[Mapping[str, Any]]
_POINT_TOLERANCE = 0.05


def web_action_match(reply: str, solution: str) -> float:
    action = read_reply(reply).action
    return float(action is not None and action == read_reply(solution).action)


def web_coordinate_match(reply: str, solution: str) -> float:
    """The published rule, whose tolerance grows with the distance from the top left corner."""
    given, wanted = read_reply(reply).click, read_reply(solution).click
    if wanted is None:
        return web_action_match(reply, solution)
    return float(given is not None and math.dist(given, wanted) <= _POINT_TOLERANCE * math.hypot(*wanted))


def web_coordinate_match_bbox(reply: str, bbox_norm: Sequence[float] | None) -> float:
    """As published, a step with no box gives 1: there, `web_action_match` does the judging."""
    if bbox_norm is None or not len(bbox_norm):
        return 1.0
    point = read_reply(reply).click
    return float(point is not None and Box(*bbox_norm).contains(point))


def web_intent_match(reply: str, solution: str) -> float:
    given, wanted = read_reply(reply), read_reply(solution)
    if given.action != wanted.action or given.explanation is None or wanted.explanation is None:
        return 0.0
    if wanted.completes:
        return float("target page" in given.explanation.lower())
    return float(given.icon is not None and given.icon == wanted.icon)


def format_constraint(reply: str) -> float:
    return float(is_well_formed(reply))


def a2b(episode: Episode) -> float:
    return float(episode.succeeded)


def a2b_wo(episode: Episode) -> float:
    """Without `complete`: arriving is enough."""
    return float(episode.reached)


def soft_a2b(episode: Episode) -> float:
    if episode.reached:
        return 1.0
    unreadable = not episode.completed and not (episode.moves and episode.moves[-1].point)
    return 0.0 if unreadable else math.exp(-episode.distance_left)


# Each with the columns of a record that it takes after the reply.
STEP_REWARDS: dict[str, tuple[Callable[..., float], tuple[str, ...]]] = {
    "web_action_match": (web_action_match, ("solution",)),
    "web_coordinate_match": (web_coordinate_match, ("solution",)),
    "web_coordinate_match_bbox": (web_coordinate_match_bbox, ("bbox_norm",)),
    "web_intent_match": (web_intent_match, ("solution",)),
    "format_constraint": (format_constraint, ()),
}
EPISODE_REWARDS: dict[str, Callable[[Episode], float]] = {"a2b": a2b, "a2b_wo": a2b_wo, "soft_a2b": soft_a2b}


def reward(name: str, world: WorldSource | None = None, tokenizer: Any = None) -> Callable[..., list[float]]:
    """The `a2b` family needs the `world`, in which it replays a completion's replies from its task's start.

    TRL drops special tokens when it decodes, and Qwen's box markers are such. With the `tokenizer`, replies
    are decoded again with them.
    """
    if name not in STEP_REWARDS and name not in EPISODE_REWARDS:
        raise InputError(
            f"there is no reward {name!r}; choose from {', '.join([*STEP_REWARDS, *EPISODE_REWARDS])}"
        )
    if name in EPISODE_REWARDS and world is None:
        raise InputError(f"the reward {name} judges by the simulator, so it needs a world")
    loaded = load_world(world) if world else None

    def judge(completions: Sequence[Completion], **columns: Any) -> list[float]:
        replies = [_replies(completion) for completion in completions]
        if tokenizer is not None and "completion_ids" in columns:
            replies = [[decode_reply(tokenizer, ids)] for ids in columns["completion_ids"]]
        rule, needed = STEP_REWARDS.get(name, (None, ("task",)))
        if missing := [column for column in needed if column not in columns]:
            raise InputError(f"the reward {name} needs the records' {missing[0]!r} column")
        rows = zip(replies, *(columns[column] for column in needed), strict=True)
        if rule:
            return [rule("".join(own[-1:]), *values) for own, *values in rows]
        assert loaded
        return [
            EPISODE_REWARDS[name](Episode.replayed(loaded, task_in(task), own, len(own)))
            for own, task in rows
        ]

    judge.__name__ = name  # TRL logs each reward under it.
    return judge


def task_in(text: str) -> Task:
    if not (route := read_route(text)):
        raise InputError(f"a task reads like 'From page_3 to page_12', not {text[:80]!r}")
    return Task(*route)


def decode_reply(tokenizer: Any, ids: Sequence[int]) -> str:
    """With the box markers, but with no other special token."""
    text: str = tokenizer.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False)
    for token in tokenizer.all_special_tokens:
        text = text if token in ("<|box_start|>", "<|box_end|>") else text.replace(token, "")
    return text.strip()


def _replies(completion: Completion) -> list[str]:
    if isinstance(completion, str):
        return [completion]
    contents = (message["content"] for message in completion if message["role"] == "assistant")
    return [
        each if isinstance(each, str) else "".join(part.get("text", "") for part in each) for each in contents
    ]
