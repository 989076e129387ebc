"""The paper's four out-of-distribution variants. Each keeps the graph and changes one thing."""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from PIL import Image

from cog_tool.errors import InputError
from cog_tool.files import check_new_folder
from cog_tool.gelab.artwork import Artwork, choose_artwork
from cog_tool.gelab.layouts import Layout, layout_of
from cog_tool.gelab.pages import write_world
from cog_tool.gelab.world import Icon, Page, World, WorldSource
from cog_tool.gelab.world_files import load_world
from cog_tool.geometry import Box
from cog_tool.images import load_image

VARIANTS = ("image", "name", "position", "noise")
_NOISE_KINDS = 300


def make_variant(
    world: WorldSource,
    kind: str,
    output: str | os.PathLike[str],
    *,
    seed: int = 0,
    icons: str | os.PathLike[str] | None = None,
    distractors: int = 3,
) -> World:
    """`icons` supplies the new pictures of `image` and `noise`; `distractors` is how many a page gains."""
    if kind not in VARIANTS:
        raise InputError(f"there is no variant {kind!r}; choose from {', '.join(VARIANTS)}")
    source, rng = load_world(world), Random(f"{kind} {seed}")
    layout, origins = layout_of(source), dict(source.origins)
    check_new_folder(output)
    if kind != "image":
        source.check_pictures()
    names = list(dict.fromkeys(i.name for page in source.pages.values() for i in page.icons if not i.system))
    used = {*names, *origins.values()}
    drawn: dict[str, Artwork] = {}
    pages = list(source.pages.values())
    if kind == "image":
        drawn = dict(zip(names, choose_artwork(icons, len(names), rng, used), strict=True))
    elif kind == "name":
        renamed = dict(
            zip(names, (f"Item_{n}" for n in rng.sample(range(10 * len(names)), len(names))), strict=True)
        )
        pages = [
            _with(page, [replace(i, name=renamed.get(i.name, i.name)) for i in page.icons]) for page in pages
        ]
        origins = {renamed.get(name, name): origin for name, origin in origins.items()}
    elif kind == "position":
        pages = [_moved(page, layout, rng) for page in pages]
    else:
        if distractors < 1:
            raise InputError("the noise variant needs at least one distractor a page")
        count = max(distractors, min(_NOISE_KINDS, len(names)))
        drawn = {each.name: each for each in choose_artwork(icons, count, rng, used)}
        pages = [_with_distractors(page, rng.sample(list(drawn), distractors), layout, rng) for page in pages]
    original = functools.lru_cache(16)(load_image)

    def tile(page: Page, icon: Icon) -> Image.Image:
        if icon.name in drawn:
            return drawn[icon.name].draw(layout.side).resize(icon.box.size)
        before = source.pages[page.name]
        return original(source.picture_of(page.name)).crop(before.icons[page.icons.index(icon)].box.whole)

    config = {**source.config, "variants": [*source.config.get("variants", ()), {"kind": kind, "seed": seed}]}
    changed = World({page.name: page for page in pages}, source.canvas, source.pictures, config)
    return write_world(changed, tile, origins | {name: each.origin for name, each in drawn.items()}, output)


def _with(page: Page, icons: Sequence[Icon]) -> Page:
    return replace(page, icons=tuple(icons))


def _moved(page: Page, layout: Layout, rng: Random) -> Page:
    """Anywhere below the title. A page too crowded for that has its cells dealt again."""
    top, gap = 2 * layout.margin + layout.side, layout.side / 20
    boxes: list[Box] = []
    for _ in range(1000):
        if len(boxes) == sum(not icon.system for icon in page.icons):
            break
        x = rng.randint(layout.margin, layout.canvas.width - layout.margin - layout.side)
        y = rng.randint(top, layout.canvas.height - layout.margin - layout.side)
        box = Box.from_xywh(x, y, layout.side, layout.side)
        boxes += [box] if all(box.gap(other) >= gap for other in boxes) else []
    else:
        boxes = rng.sample(layout.cells, len(layout.cells))
    return _with(page, [icon if icon.system else replace(icon, box=boxes.pop()) for icon in page.icons])


def _with_distractors(page: Page, names: Sequence[str], layout: Layout, rng: Random) -> Page:
    free = [cell for cell in layout.cells if all(cell.gap(icon.box) > 1 for icon in page.icons)]
    if len(free) < len(names):
        raise InputError(
            f"{page.name} has {len(free)} free cells, so it cannot take {len(names)} distractors"
        )
    added = (Icon(name, cell, None) for name, cell in zip(names, rng.sample(free, len(names)), strict=True))
    return _with(page, [*page.icons, *added])
