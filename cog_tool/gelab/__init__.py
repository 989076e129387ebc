"""GE-Lab: a simulator of pages and icons for testing and training agents that navigate."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cog_tool.gelab.datasets import write_data
    from cog_tool.gelab.env import NavigationEnv
    from cog_tool.gelab.episode import Episode
    from cog_tool.gelab.evaluation import evaluate, predict
    from cog_tool.gelab.generation import generate
    from cog_tool.gelab.pictures import draw_episode
    from cog_tool.gelab.policies import Endpoint, Grounded, Oracle, RandomClicks, Turn
    from cog_tool.gelab.rewards import reward
    from cog_tool.gelab.scoring import score
    from cog_tool.gelab.tasks import Task
    from cog_tool.gelab.variants import make_variant
    from cog_tool.gelab.world import World
    from cog_tool.gelab.world_files import load_world

__all__ = [
    "Endpoint",
    "Episode",
    "Grounded",
    "NavigationEnv",
    "Oracle",
    "RandomClicks",
    "Task",
    "Turn",
    "World",
    "draw_episode",
    "evaluate",
    "generate",
    "load_world",
    "make_variant",
    "predict",
    "reward",
    "score",
    "write_data",
]

# Loaded on first use, so that a trainer which wants only the rewards loads little else.
_HOMES = {
    "datasets": ("write_data",),
    "env": ("NavigationEnv",),
    "episode": ("Episode",),
    "evaluation": ("evaluate", "predict"),
    "generation": ("generate",),
    "pictures": ("draw_episode",),
    "policies": ("Endpoint", "Grounded", "Oracle", "RandomClicks", "Turn"),
    "rewards": ("reward",),
    "scoring": ("score",),
    "tasks": ("Task",),
    "variants": ("make_variant",),
    "world": ("World",),
    "world_files": ("load_world",),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
