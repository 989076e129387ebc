"""Navigation tasks, and how a world's subtrees are split between training and testing."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from cog_tool.errors import InputError
from cog_tool.gelab.world import World

MAX_TASKS = 20_000
"""In one set, by default. Pairs of pages grow with the square of a world."""


class Task(NamedTuple):
    start: str
    target: str

    def __str__(self) -> str:
        return f"From {self.start} to {self.target}"


class Split(NamedTuple):
    """The top page of each subtree. Five fall 1:2:2, in the paper's order."""

    test: list[str]
    rl: list[str]
    sft: list[str]


def split_of(world: World) -> Split:
    tops = world.pages[world.root].children
    if len(tops) < 3:
        raise InputError(f"the root has {len(tops)} children, but testing, RL and SFT need a subtree each")
    tested = max(1, round(len(tops) / 5))
    reinforced = tested + (len(tops) - tested) // 2
    return Split(tops[:tested], tops[tested:reinforced], tops[reinforced:])


def tasks_among(world: World, tops: Sequence[str], most: int = MAX_TASKS, seed: int = 0) -> list[Task]:
    """The ordered pairs among the root and these subtrees; a seeded sample if there are more than `most`."""
    pages = [*(page for top in tops for page in world.subtree(top)), world.root]
    numbers: Sequence[int] = range(len(pages) * (len(pages) - 1))
    if len(numbers) > most:
        numbers = sorted(Random(seed).sample(numbers, most))
    return [nth_task(pages, number) for number in numbers]


def nth_task(pages: Sequence[str], number: int) -> Task:
    """Of the ordered pairs of different pages."""
    start, other = divmod(number, len(pages) - 1)
    return Task(pages[start], pages[other + (other >= start)])


def tasks_within(world: World, tops: Sequence[str], most: int = MAX_TASKS, seed: int = 0) -> list[Task]:
    """As `tasks_among`, but none crosses from one subtree to another."""
    shares = ((most + index) // len(tops) for index in range(len(tops)))
    return [
        task
        for top, share in zip(tops, shares, strict=True)
        for task in tasks_among(world, [top], share, seed)
    ]


def edge_tasks(world: World, top: str) -> list[Task]:
    """The tasks of one click."""
    pages = (world.pages[name] for name in world.subtree(top))
    inside = [Task(page.name, icon.target) for page in pages for icon in page.icons if icon.target]
    return list(dict.fromkeys([*inside, Task(world.root, top)]))
