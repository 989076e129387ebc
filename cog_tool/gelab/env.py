"""The world as a Gymnasium environment: `gymnasium.make("cog_tool.gelab.env:GELab-v0", world=...)`."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cog_tool.errors import InputError
from cog_tool.gelab.episode import MAX_TURNS, Episode
from cog_tool.gelab.pages import SEEN_SIDE, seen
from cog_tool.gelab.tasks import Split, Task, nth_task, split_of, tasks_within
from cog_tool.gelab.world import SCALE, WorldSource
from cog_tool.gelab.world_files import load_world
from cog_tool.geometry import Point

try:
    import gymnasium
    from gymnasium import spaces
except ModuleNotFoundError as missing:
    raise ImportError("the environment needs the gelab extra: pip install '.[gelab]'") from missing

CLICK, COMPLETE = 0, 1
Observation = dict[str, Any]


class NavigationEnv(gymnasium.Env[Observation, Any]):
    """An action is `[CLICK, x, y]` in thousandths, `[COMPLETE, 0, 0]`, or a reply in the published grammar.

    The reward is 1 for completing on the target page. `info["prompt"]` is a language model's prompt.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 2}  # type: ignore[misc]

    def __init__(
        self,
        world: WorldSource,
        split: str | None = None,
        max_turns: int = MAX_TURNS,
        side: int = SEEN_SIDE,
        render_mode: str | None = None,
    ) -> None:
        """Tasks come from the `test`, `rl` or `sft` subtrees; without `split`, from the whole world."""
        if split not in (None, *Split._fields):
            raise InputError(f"there is no split {split!r}; choose from {', '.join(Split._fields)}")
        if min(max_turns, side) < 1:
            raise InputError("max_turns and side must be at least 1")
        self.world, self.render_mode = load_world(world), render_mode
        self.world.check_pictures()
        self._max_turns, self._side = max_turns, side
        self._tasks = tasks_within(self.world, getattr(split_of(self.world), split)) if split else None
        self._names = list(self.world.pages)
        self._numbers = {name: np.int64(number) for number, name in enumerate(self._names)}
        self._pictures = {name: self.world.picture_of(name) for name in self._names}
        self._versions = {name: path.stat().st_mtime_ns for name, path in self._pictures.items()}
        self.episode: Episode | None = None
        self.action_space = spaces.MultiDiscrete([2, SCALE.width + 1, SCALE.height + 1])
        self.observation_space = spaces.Dict(
            screen=spaces.Box(0, 255, (side, side, 3), np.uint8), target=spaces.Discrete(len(self._names))
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options={"task": (start, target)}` chooses the task."""
        super().reset(seed=seed)
        task = Task(*options["task"]) if options and "task" in options else self._any_task()
        self.episode = Episode(self.world, task, self._max_turns)
        return self._observe(self.episode)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self.episode
        if episode is None or episode.over:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        if isinstance(action, str):
            episode.act(action)
        elif action[0] == COMPLETE:
            episode.complete()
        else:
            episode.click(Point(int(action[1]), int(action[2])))
        observation, info = self._observe(episode)
        truncated = episode.over and not episode.completed
        return observation, float(episode.succeeded), episode.completed, truncated, info

    def render(self) -> Any:
        return self._observe(self.episode)[0]["screen"] if self.render_mode and self.episode else None

    def _any_task(self) -> Task:
        if self._tasks:
            return self._tasks[self.np_random.integers(len(self._tasks))]
        count = len(self._names)
        return nth_task(self._names, int(self.np_random.integers(count * (count - 1))))

    def _observe(self, episode: Episode) -> tuple[Observation, dict[str, Any]]:
        screen = _pixels(self._pictures[episode.page], self._versions[episode.page], self._side).copy()
        info = {"prompt": episode.prompt, "page": episode.page, "distance": episode.distance_left}
        return {"screen": screen, "target": self._numbers[episode.task.target]}, info


@functools.lru_cache(maxsize=2560)
def _pixels(path: Path, version: int, side: int) -> NDArray[np.uint8]:
    """Shared by the environments of a process."""
    return np.asarray(seen(path, side))


gymnasium.register("GELab-v0", f"{__name__}:NavigationEnv")
