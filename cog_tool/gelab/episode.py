"""One attempt at a task. What happened is decided by where a click lands, never by what a reply claims."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cog_tool.gelab.grammar import NOTHING, navigation_prompt, read_reply
from cog_tool.gelab.tasks import Task
from cog_tool.gelab.world import Icon, World
from cog_tool.geometry import Point

MAX_TURNS = 12


class Move(NamedTuple):
    page: str
    point: Point | None
    """None for a reply that was no click."""
    icon: Icon | None


class Episode:
    def __init__(self, world: World, task: Task, max_turns: int = MAX_TURNS) -> None:
        """`max_turns` counts every reply, the final `complete` included."""
        self.world, self.task, self.max_turns = world, task, max_turns
        self.page = world.page(task.start).name
        self.shortest = world.distance(task.start, world.page(task.target).name)
        self.moves: list[Move] = []
        self.completed = self.reached = False

    @classmethod
    def replayed(
        cls, world: World, task: Task, replies: Iterable[str], max_turns: int = MAX_TURNS
    ) -> Episode:
        episode = cls(world, task, max_turns)
        for reply in replies:
            if not episode.over:
                episode.act(reply)
        return episode

    @property
    def over(self) -> bool:
        return self.completed or len(self.moves) >= self.max_turns

    @property
    def succeeded(self) -> bool:
        return self.completed and self.page == self.task.target

    @property
    def distance_left(self) -> int:
        return self.world.distance(self.page, self.task.target)

    @property
    def prompt(self) -> str:
        clicks = [(move.icon.name if move.icon else NOTHING, move.page) for move in self.moves]
        return navigation_prompt(*self.task, clicks)

    def act(self, reply: str) -> None:
        read = read_reply(reply)
        if read.completes:
            self.complete()
        else:
            self.click(read.click)

    def click(self, point: Point | None) -> None:
        """`point` is in thousandths. Without one, the turn is lost."""
        icon = self.world.icon_at(self.page, point) if point else None
        self.moves.append(Move(self.page, point, icon))
        self.page = (icon and icon.target) or self.page
        self.reached |= self.page == self.task.target

    def complete(self) -> None:
        self.completed = True
