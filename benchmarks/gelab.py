"""Times GE-Lab's generator at two sizes, and its environment: python benchmarks/gelab.py"""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import gymnasium

from cog_tool import gelab

STEPS = 100_000


def steps_a_second(world: gelab.World) -> float:
    """Random clicks through `gymnasium.make`'s wrappers, resets included, once every page is cached."""
    env = gymnasium.make("cog_tool.gelab.env:GELab-v0", world=world)
    for page in world.pages:
        env.reset(seed=0, options={"task": (page, world.root)})
    actions = [env.action_space.sample() * (0, 1, 1) for _ in range(1000)]
    started = time.perf_counter()
    for number in range(STEPS):
        if env.step(actions[number % len(actions)])[3]:
            env.reset()
    return STEPS / (time.perf_counter() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        first = None
        for name, branching in (("default", (5, 3, 2, 2, 1, 1)), ("large", (10, 10, 2, 5, 1))):
            started = time.perf_counter()
            world = gelab.generate(Path(folder, name), branching)
            taken = time.perf_counter() - started
            first = first or taken
            rate = f"{steps_a_second(world):,.0f} steps/s"
            print(
                f"{len(world.pages)} pages in {taken:.1f} s ({taken / first:.1f}x the first); {rate}",
                flush=True,
            )


if __name__ == "__main__":
    main()
