"""Runs a policy: on recorded steps, and in the simulator."""

from __future__ import annotations

import asyncio
import json
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Literal

from pydantic import Field

from cog_tool.bench.statistics import rate
from cog_tool.config import Record, validated
from cog_tool.errors import InputError
from cog_tool.files import check_output_path, digest_of, write_text
from cog_tool.gelab import grammar
from cog_tool.gelab.episode import MAX_TURNS, Episode
from cog_tool.gelab.pictures import draw_episode
from cog_tool.gelab.policies import Policy, Turn
from cog_tool.gelab.records import Step, check_boxes, locate_images, numbered, read_steps, steps_along
from cog_tool.gelab.results import Row, claim, fill
from cog_tool.gelab.scoring import Metrics, score_episodes, score_steps
from cog_tool.gelab.tasks import MAX_TASKS, Task, split_of, tasks_among, tasks_within
from cog_tool.gelab.world import Icon, World, WorldSource
from cog_tool.gelab.world_files import load_world, read_one_value
from cog_tool.images import save_image
from cog_tool.loop import blocking

PAID_TASKS = 100
"""The default for a policy that calls a model. Every task would take over 100,000 calls."""


class Options(Record):
    parts: tuple[Literal["static", "interactive", "recovery"], ...] = ("static", "interactive", "recovery")
    limit: int | None = Field(default=None, ge=1)
    samples: int = Field(default=5, ge=1, le=100)
    temperature: float = Field(default=0.7, ge=0, le=2)
    max_turns: int = Field(default=MAX_TURNS, ge=2, le=1000)
    seed: int = 0
    concurrency: int | None = Field(default=None, ge=1, le=4096)
    pictures: int = Field(default=0, ge=0)
    progress: bool = False


@dataclass
class Trial:
    """One policy in one world. With a `folder`, results are kept there as they come."""

    world: World
    policy: Policy
    options: Options
    folder: Path | None = None

    async def steps(self, name: str, tasks: Sequence[Task], temperature: float = 0) -> list[Step]:
        """The policy's reply to each step of the tasks' reference routes."""
        rng = Random(self.options.seed)
        steps = numbered((s for task in tasks for s in steps_along(self.world, task, rng)), "pages")
        return await _answered(
            steps,
            lambda step: self.world.pictures / Path(step.image).name,
            self.policy,
            self.options,
            self._file(name),
            name,
            temperature,
        )

    async def episodes(
        self, name: str, tasks: Sequence[Task], samples: int, astray: bool = False
    ) -> list[Episode]:
        """Each task `samples` times over. With `astray`, a wrong click comes first and costs no turn."""
        world, options = self.world, self.options
        turns = options.max_turns + astray

        async def play(idx: int) -> Row:
            task = tasks[idx // samples]
            episode, replies = Episode(world, task, turns), list[str]()
            while not episode.over:
                seed = _seed(options.seed, name, idx, len(replies))
                if astray and not replies:
                    icon = Random(seed).choice(_wrong_icons(world, task))
                    replies.append(grammar.click_reply(icon.name, task.start, world.scaled(icon.box).centre))
                else:
                    turn = Turn(episode.prompt, world.picture_of(episode.page), options.temperature, seed)
                    replies.append(await self.policy.reply(turn))
                episode.act(replies[-1])
            pages = [*(move.page for move in episode.moves), episode.page]
            return {
                "idx": idx,
                "path": episode.shortest,
                "task": str(task),
                "replies": replies,
                "pages": pages,
                "success": episode.succeeded,
            }

        ids, lanes = range(len(tasks) * samples), options.concurrency or self.policy.lanes
        rows = await fill(self._file(name), ids, play, lanes, name if options.progress else None)
        return [Episode.replayed(world, tasks[row["idx"] // samples], row["replies"], turns) for row in rows]

    async def report(self) -> Metrics:
        world, options, split = self.world, self.options, split_of(self.world)
        tested = tasks_within(world, split.test, options.limit or MAX_TASKS, options.seed)
        report: Metrics = {"policy": self.policy.identity, "tasks": len(tested)}
        if "static" in options.parts:
            sets = {
                "id_sft": tasks_among(world, split.sft, len(tested), options.seed),
                "id_rl": tasks_within(world, split.rl, len(tested), options.seed),
                "ood": tested,
            }
            report["static"] = {
                name: score_steps(await self.steps(name, tasks)) for name, tasks in sets.items()
            }
        if "interactive" in options.parts:
            played = await self.episodes("interactive", tested, options.samples)
            attempts = [played[at : at + options.samples] for at in range(0, len(played), options.samples)]
            report["interactive"] = score_episodes(attempts)
            await asyncio.to_thread(self._draw, [own[0] for own in attempts])
        if "recovery" in options.parts:
            possible = [task for task in tested if _wrong_icons(world, task)]
            report["recovery"] = rate(
                each.succeeded for each in await self.episodes("recovery", possible, 1, True)
            )
        return report

    def _draw(self, episodes: Sequence[Episode]) -> None:
        for episode in Random(0).sample(episodes, min(self.options.pictures, len(episodes))):
            if self.folder:
                name = "_to_".join(Path(self.world.pages[page].image).stem for page in episode.task)
                save_image(draw_episode(episode), self.folder / "pictures" / f"{name}.png")

    def _file(self, name: str) -> Path | None:
        return self.folder / f"{name}.jsonl" if self.folder else None


def _wrong_icons(world: World, task: Task) -> list[Icon]:
    """Those that open a page which is no nearer."""
    distances = world.distances_to(task.target)
    icons = world.pages[task.start].icons
    return [icon for icon in icons if icon.target and distances[icon.target] >= distances[task.start]]


def _seed(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode())


async def _answered(
    steps: Sequence[Step],
    image_of: Callable[[Step], Path],
    policy: Policy,
    options: Options,
    path: Path | None,
    name: str,
    temperature: float = 0,
) -> list[Step]:
    by_idx = {step.idx: step for step in steps}

    async def answer(idx: int) -> Row:
        step = by_idx[idx]
        prediction = await policy.reply(
            Turn(step.prompt, image_of(step), temperature, _seed(options.seed, name, idx))
        )
        return (step.written or step.record("test")) | {"prediction": prediction}

    rows = await fill(
        path, list(by_idx), answer, options.concurrency or policy.lanes, name if options.progress else None
    )
    return [step._replace(prediction=row.get("prediction")) for step, row in zip(steps, rows, strict=True)]


def _options(given: dict[str, Any]) -> Options:
    return validated(Options, {name: value for name, value in given.items() if value is not None}, "options")


async def aevaluate(
    world: WorldSource, policy: Policy, output: str | os.PathLike[str] | None = None, **options: Any
) -> Metrics:
    """With an `output` folder, results are kept there, and the same call resumes a stopped run."""
    world, chosen = load_world(world), _options(options)
    if chosen.limit is None and policy.identity.get("destination"):
        chosen = chosen.model_copy(update={"limit": PAID_TASKS})
    if chosen.pictures and (output is None or "interactive" not in chosen.parts):
        raise InputError("pictures are of the interactive part, and need an output folder")
    split_of(world)
    world.check_pictures()
    if output is None:
        return await Trial(world, policy, chosen).report()
    folder = check_output_path(Path(output) / "report.json").parent
    settings = {
        "world": digest_of(world.pages, map(world.picture_of, world.pages)),
        "policy": policy.identity,
        **chosen.model_dump(exclude={"parts", "concurrency", "pictures", "progress"}),
    }
    claim(folder / "run.json", settings, [*folder.glob("*.jsonl"), folder / "report.json"])
    report = await Trial(world, policy, chosen, folder).report()
    earlier = read_one_value(folder / "report.json") if (folder / "report.json").exists() else {}
    write_text(folder / "report.json", json.dumps(earlier | report, indent=1) + "\n")
    return report


async def apredict(
    records: str | os.PathLike[str], policy: Policy, output: str | os.PathLike[str], **options: Any
) -> Metrics:
    """Answers a file of test records into JSON Lines, resuming by `idx`, and scores them."""
    chosen, steps = _options(options), read_steps(records)
    check_boxes(steps, os.fspath(records))
    path, images = check_output_path(output, records), locate_images(steps, Path(records).expanduser())
    settings = {
        "records": digest_of(steps, sorted(images.values())),
        "policy": policy.identity,
        "seed": chosen.seed,
    }
    claim(path.with_name(f"{path.name}.run"), settings, [path])
    return score_steps(
        await _answered(
            steps[: chosen.limit], lambda step: images[step.image], policy, chosen, path, "predict"
        )
    )


evaluate = blocking(aevaluate)
predict = blocking(apredict)
