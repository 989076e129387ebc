"""One step with its reference reply, as any of the published record formats holds it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PureWindowsPath
from random import Random
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from cog_tool.bench.records import read_json_values
from cog_tool.config import validated
from cog_tool.errors import InputError
from cog_tool.gelab import grammar
from cog_tool.gelab.episode import Episode
from cog_tool.gelab.tasks import Task
from cog_tool.gelab.world import World
from cog_tool.geometry import Box, Point

KEYS = {
    "sft": ("idx", "path", "task", "messages", "images", "source"),
    "st_rl": ("idx", "bbox_norm", "image", "problem", "solution", "source"),
    "mt_rl": ("idx", "path", "task", "bbox_norm", "image", "problem", "solution", "source"),
    "test": ("idx", "path", "task", "bbox", "bbox_norm", "messages", "images"),
}
_SCATTER = 0.3  # Of a box, either way from its centre.


class Step(NamedTuple):
    idx: int
    image: str
    prompt: str
    solution: str
    task: str = ""
    """`From page_A to page_B`, `grounding` or `caption`."""
    path: int = 0
    """The fewest clicks that the whole task needs."""
    bbox: Box | None = None
    bbox_norm: Box | None = None
    source: str = ""
    prediction: str | None = None
    written: dict[str, Any] | None = None
    """The record that it was read from."""

    def record(self, kind: str) -> dict[str, Any]:
        fields = self._asdict() | {
            "bbox": self.bbox.whole if self.bbox else [],
            "bbox_norm": self.bbox_norm.whole if self.bbox_norm else [],
            "problem": self.prompt,
            "images": [self.image],
            "messages": [
                {"role": "user", "content": self.prompt},
                {"role": "assistant", "content": self.solution},
            ],
        }
        return {key: fields[key] for key in KEYS[kind]}


def scattered(box: Box, rng: Random) -> Point:
    """Reference clicks vary, so that a policy learns the icon and not one point."""
    x, y = box.centre
    across, down = (rng.uniform(-_SCATTER, _SCATTER) for _ in range(2))
    return Point(round(x + across * box.width), round(y + down * box.height))


def steps_along(world: World, task: Task, rng: Random) -> Iterator[Step]:
    """Each click of a shortest route, then `complete`. They are not numbered yet."""
    episode = Episode(world, task)
    while True:
        image = world.pages[episode.page].image
        step = Step(0, image, episode.prompt, grammar.COMPLETE, str(task), episode.shortest)
        if not (icon := world.next_icon(episode.page, task.target)):
            yield step
            return
        box = world.scaled(icon.box)
        point = scattered(box, rng)
        yield step._replace(
            solution=grammar.click_reply(icon.name, episode.page, point), bbox=icon.box, bbox_norm=box
        )
        episode.click(point)


def numbered(steps: Iterable[Step], folder: str) -> list[Step]:
    return [step._replace(idx=idx, image=f"{folder}/{step.image}") for idx, step in enumerate(steps)]


_Corners = tuple[float, float, float, float] | tuple[()] | None


class _Message(BaseModel):
    role: str
    content: str


class _Record(BaseModel, allow_inf_nan=False):
    idx: int
    path: int = 0
    task: str = ""
    source: str = ""
    bbox: _Corners = None
    bbox_norm: _Corners = None
    image: str = ""
    images: Annotated[list[str], Field(max_length=1)] = []
    problem: str = ""
    solution: str = ""
    messages: list[_Message] = []
    prediction: str | None = None


def read_steps(source: str | os.PathLike[str]) -> list[Step]:
    """A JSON array or JSON Lines, whatever the file's name."""
    path = Path(source).expanduser()
    rows = (
        row for value in read_json_values(path) for row in (value if isinstance(value, list) else [value])
    )
    steps = [step_from(row, f"{path}, record {number}") for number, row in enumerate(rows, 1)]
    if not steps:
        raise InputError(f"{path} holds no records")
    idx, count = Counter(step.idx for step in steps).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path}: {count} records have the idx {idx}")
    return steps


def step_from(row: Mapping[str, Any], where: str) -> Step:
    record = validated(_Record, row, where)
    said = {message.role: message.content for message in record.messages}
    parts = {
        "image": record.image or "".join(record.images),
        "prompt": record.problem or said.get("user", ""),
        "reference reply": record.solution or said.get("assistant", ""),
    }
    for name, part in parts.items():
        if not part:
            raise InputError(f"{where} has no {name}")
    image, prompt, solution = parts.values()
    bbox, bbox_norm = (Box(*corners) if corners else None for corners in (record.bbox, record.bbox_norm))
    if any(box and min(box.width, box.height) < 0 for box in (bbox, bbox_norm)):
        raise InputError(f"{where}: a box is x1, y1, x2, y2, with the top left corner first")
    step = Step(record.idx, image, prompt, solution, record.task, record.path, bbox, bbox_norm)
    return step._replace(source=record.source, prediction=record.prediction, written=dict(row))


def check_boxes(steps: Iterable[Step], source: object) -> None:
    """For whatever judges clicks."""
    for step in steps:
        if not step.bbox_norm and grammar.read_reply(step.solution).click:
            raise InputError(f"{source}: the record with idx {step.idx} is a click, but has no bbox_norm")


def locate_images(steps: Iterable[Step], records: Path) -> dict[str, Path]:
    """Published paths start at the folder above the records, which may since have been renamed."""
    found = {}
    for image in {step.image for step in steps}:
        written, folder = Path(PureWindowsPath(image).as_posix()), records.absolute().parent
        beside = [] if written.is_absolute() else [folder.joinpath(*written.parts[1:])]
        places = (*beside, folder / written, folder.parent / written, written.absolute())
        if not (place := next((each for each in places if each.is_file()), None)):
            raise InputError(
                f"{records}: the image {image} is neither beside it nor under the current folder"
            )
        found[image] = place
    return found
