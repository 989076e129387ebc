"""Does each stage teach anything? All three on a tiny policy, with controls of the same budget."""

from __future__ import annotations

import json
import multiprocessing
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from transformers.utils.logging import disable_progress_bar

from cog_tool.errors import InputError
from cog_tool.files import check_output_path, new_folder, write_text
from cog_tool.gelab.datasets import write_data
from cog_tool.gelab.evaluation import Options, Trial
from cog_tool.gelab.generation import generate
from cog_tool.gelab.policies import Oracle, Policy, RandomClicks
from cog_tool.gelab.results import claim
from cog_tool.gelab.rewards import EPISODE_REWARDS, reward
from cog_tool.gelab.scoring import Metrics
from cog_tool.gelab.tasks import split_of, tasks_within
from cog_tool.gelab.training.checkpoint import Checkpoint
from cog_tool.gelab.training.findings import draw_findings, findings_of
from cog_tool.gelab.training.settings import STAGES, TrainSettings, read_recipe, train_settings
from cog_tool.gelab.training.stages import train
from cog_tool.gelab.training.tiny import write_tiny_model
from cog_tool.gelab.world import World
from cog_tool.gelab.world_files import load_world, read_one_value
from cog_tool.loop import run_sync

BRANCHING, QUICK_BRANCHING = (5, 3, 2, 1), (3, 1)
_QUICK = {"max_steps": 3, "batch_size": 8, "max_turns": 3}
_BASELINES: dict[str, Callable[[World], Policy]] = {"random": RandomClicks, "oracle": Oracle}


@dataclass(frozen=True)
class _Seed:
    """One repetition, with a world and a policy of its own. Each method is a job for a worker process."""

    folder: Path
    seed: int
    recipe: str
    quick: bool

    def settings(self, stage: str, start: str = "untrained", arm: str = "", **changes: Any) -> TrainSettings:
        places = {
            "data": self.folder / "data",
            "world": self.folder / "world",
            "output": self.folder / (arm or stage),
        }
        options = {"model": str(self.folder / start), "seed": self.seed, "progress": False, **places}
        return train_settings(stage, self.recipe, **options | (_QUICK if self.quick else {}) | changes)

    def prepare(self) -> None:
        if not (place := self.folder / "world").exists():
            generate(place, QUICK_BRANCHING if self.quick else BRANCHING, seed=self.seed, layout="compact")
        if not (self.folder / "data").exists():
            write_data(place, self.folder / "data", seed=self.seed, per_icon=2)
        if not (self.folder / "untrained").exists():
            with new_folder(self.folder / "untrained") as folder:
                write_tiny_model(load_world(place), folder, self.seed)

    def measure(self, arm: str) -> Metrics:
        if not (kept := self.folder / "measures" / f"{arm}.json").exists():
            write_text(kept, json.dumps(run_sync(self._measure(arm))))
        return dict(read_one_value(kept))

    async def _measure(self, arm: str) -> Metrics:
        world, single, multi = (
            load_world(self.folder / "world"),
            self.settings("st_rl"),
            self.settings("mt_rl"),
        )
        policy: Policy = (
            _BASELINES[arm](world) if arm in _BASELINES else Checkpoint(self.folder / arm, lanes=256)
        )
        options = Options(max_turns=multi.max_turns, seed=self.seed, pictures=0 if self.quick else 3)
        folder = self.folder / "measures" / arm
        report = await Trial(world, policy, options, folder).report()
        successes = [json.loads(line) for line in (folder / "interactive.jsonl").read_bytes().splitlines()]
        by_task: dict[str, list[bool]] = {}
        for row in successes:
            by_task.setdefault(row["task"], []).append(row["success"])
        # Each RL stage's own reward: on its own tasks, at its own temperature.
        own = Trial(world, policy, options.model_copy(update={"temperature": multi.temperature}))
        tasks = tasks_within(world, split_of(world).rl)
        steps = await own.steps("st_rl", tasks, single.temperature)
        columns = {"solution": [s.solution for s in steps], "bbox_norm": [s.bbox_norm for s in steps]}
        parts = (reward(name)([step.prediction for step in steps], **columns) for name in single.rewards)
        episodes = await own.episodes("mt_rl", tasks, 2)
        return report | {
            "by_task": [fmean(by_task[task]) for task in sorted(by_task)],
            "rewards": {
                "st_rl": [sum(each) for each in zip(*parts, strict=True)],
                "mt_rl": [sum(EPISODE_REWARDS[name](each) for name in multi.rewards) for each in episodes],
            },
        }


def _one_thread() -> None:
    torch.set_num_threads(1)
    disable_progress_bar()  # type: ignore[no-untyped-call]


def _run_seed(seed: _Seed, submit: Callable[..., Any], progress: bool) -> dict[str, Metrics]:
    """A control starts where its RL stage did, and is trained on as many replies as that stage sampled."""
    logs, replies, measuring = {}, {}, {}

    def trained(settings: TrainSettings) -> None:
        arm = settings.output.name
        logs[arm] = submit(train, settings).result()
        sampled = sum(row.get("replies", 0) for row in logs[arm])
        replies[arm] = round(sampled) or logs[arm][-1]["step"] * settings.batch_size * settings.accumulation
        measuring[arm] = submit(seed.measure, arm)
        if progress:
            print(f"seed {seed.seed}: {arm} trained on {replies[arm]} replies", file=sys.stderr)

    def with_budget_of(rival: str, settings: TrainSettings) -> TrainSettings:
        steps = max(1, round(replies[rival] / (settings.batch_size * settings.accumulation)))
        return settings.model_copy(update={"max_steps": steps})

    submit(seed.prepare).result()
    trained(seed.settings("sft"))
    trained(seed.settings("st_rl", "sft"))
    trained(seed.settings("mt_rl", "st_rl"))
    trained(with_budget_of("mt_rl", seed.settings("st_rl", "st_rl", "more_st_rl", seed=seed.seed + 1000)))
    trained(
        with_budget_of(
            "st_rl", seed.settings("sft", "sft", "more_sft", data=seed.folder / "data" / "st_rl.json")
        )
    )
    measuring |= {arm: submit(seed.measure, arm) for arm in _BASELINES}
    return {
        arm: future.result() | {"replies": replies.get(arm, 0), "log": logs.get(arm, [])}
        for arm, future in measuring.items()
    }


def run_experiment(
    output: str | os.PathLike[str],
    seeds: int = 3,
    recipe: str = "tiny",
    quick: bool = False,
    progress: bool = False,
) -> Metrics:
    """Writes `findings.json` and `findings.png`. The same call resumes. `quick` only proves the plumbing."""
    if not 1 <= seeds <= 100:
        raise InputError("the number of seeds must be from 1 to 100")
    folder = check_output_path(Path(output) / "findings.json").parent.absolute()
    runs = [_Seed(folder / f"seed-{seed}", seed, recipe, quick) for seed in range(seeds)]
    for stage in STAGES:
        runs[0].settings(stage)
    present = [path for path in folder.glob("*") if path.name != "run.json"]
    claim(folder / "run.json", {"recipe": read_recipe(recipe), "quick": quick}, present)
    cores = min(2 * seeds, os.cpu_count() or 1)
    workers = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _one_thread)
    with ThreadPoolExecutor(seeds) as threads:
        try:
            measures = list(threads.map(lambda seed: _run_seed(seed, workers.submit, progress), runs))
        finally:
            workers.shutdown(cancel_futures=True)
    findings = findings_of(measures)
    write_text(folder / "findings.json", json.dumps(findings, indent=1) + "\n")
    draw_findings(findings, measures, folder / "findings.png")
    return findings
