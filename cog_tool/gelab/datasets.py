"""Writes a world's training and test records, and its pages as a grounding suite."""

from __future__ import annotations

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

from cog_tool.errors import InputError
from cog_tool.files import check_new_folder, new_folder, write_text
from cog_tool.gelab import grammar
from cog_tool.gelab.records import Step, numbered, scattered, steps_along
from cog_tool.gelab.tasks import MAX_TASKS, Task, edge_tasks, split_of, tasks_among, tasks_within
from cog_tool.gelab.world import Icon, Page, World, WorldSource
from cog_tool.gelab.world_files import load_world


def write_data(
    world: WorldSource,
    output: str | os.PathLike[str],
    *,
    seed: int = 0,
    max_tasks: int = MAX_TASKS,
    per_icon: int = 10,
) -> dict[str, int]:
    """Returns the number of records in each file. `per_icon` counts grounding and caption records each."""
    world, rng = load_world(world), Random(seed)
    split, images = split_of(world), f"{check_new_folder(output).name}/images"
    if max_tasks < 1 or per_icon < 0:
        raise InputError("max_tasks must be at least 1, and per_icon at least 0")
    world.check_pictures()
    sources = {
        page: f"sub{n}"
        for n, top in enumerate(world.pages[world.root].children, 1)
        for page in world.subtree(top)
    }

    def steps(tasks: Iterable[Task], marks_edges: bool = True) -> Iterator[Step]:
        for task in tasks:
            source = sources.get(task.target) or sources[task.start]
            for step in steps_along(world, task, rng):
                yield step._replace(source=source + "_edge" * (marks_edges and step.path == 1))

    edges = (task for top in world.pages[world.root].children for task in edge_tasks(world, top))
    taught = [*steps(tasks_among(world, split.sft, max_tasks, seed), False), *steps(edges)]
    reinforced = numbered(steps(tasks_within(world, split.rl, max_tasks, seed)), images)
    first_steps = (step for step in reinforced if grammar.is_first_step(step.prompt))
    files = {
        "sft": numbered([*taught, *_icon_steps(world, per_icon, rng)], images),
        "st_rl": reinforced,
        "mt_rl": [step._replace(source=step.source.removesuffix("_edge")) for step in first_steps],
        "test": numbered(steps(tasks_within(world, split.test, max_tasks, seed)), images),
    }
    with new_folder(output) as folder:
        for kind, chosen in files.items():
            _write_array(folder / f"{kind}.json", (step.record(kind) for step in chosen))
        cases = list(_grounding_cases(world))
        _write_array(folder / "suite" / "annotations" / "gelab.json", cases)
        for copies in (folder / "images", folder / "suite" / "images"):
            copies.mkdir()
            for page in world.pages.values():
                shutil.copyfile(world.picture_of(page.name), copies / page.image)
    return {f"{kind}.json": len(chosen) for kind, chosen in files.items()} | {"suite": len(cases)}


def _write_array(path: Path, rows: Iterable[object]) -> None:
    write_text(path, "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")


def _icon_steps(world: World, per_icon: int, rng: Random) -> Iterator[Step]:
    places: dict[str, list[tuple[Page, Icon]]] = defaultdict(list)
    for page in world.pages.values():
        for icon in page.icons:
            places[icon.name].append((page, icon))
    for page, icon in (place for own in places.values() for place in rng.choices(own, k=per_icon)):
        box = world.scaled(icon.box)
        answers: Sequence[tuple[str, str, str]] = (
            ("grounding", grammar.grounding_prompt(icon.name), grammar.click_action(scattered(box, rng))),
            ("caption", grammar.caption_prompt(scattered(box, rng)), icon.name),
        )
        for task, prompt, solution in answers:
            yield Step(0, page.image, prompt, solution, task, bbox=icon.box, bbox_norm=box, source=task)


def _grounding_cases(world: World) -> Iterator[dict[str, Any]]:
    for page in world.pages.values():
        for icon in page.icons:
            yield {
                "id": f"{page.name}/{icon.name}",
                "img_filename": page.image,
                "img_size": world.canvas,
                "bbox": icon.box.whole,
                "instruction": grammar.description_of(icon.name, world.origins.get(icon.name, "")),
                "ui_type": "text" if icon.system else "icon",
                "application": "gelab",
                "group": "GE-Lab",
                "platform": "simulated",
            }
