"""Makes a seeded world."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from random import Random

from cog_tool.errors import InputError
from cog_tool.files import check_new_folder
from cog_tool.gelab.artwork import choose_artwork
from cog_tool.gelab.layouts import Layout, layout_named
from cog_tool.gelab.pages import write_world
from cog_tool.gelab.world import MAX_DEPTH, MAX_PAGES, Icon, Page, World

PAPER_BRANCHING = (5, 3, 2, 2, 1, 1)


def generate(
    output: str | os.PathLike[str],
    branching: Sequence[int] = PAPER_BRANCHING,
    *,
    seed: int = 0,
    random_branching: bool = False,
    icons: str | os.PathLike[str] | None = None,
    layout: str = "paper",
) -> World:
    """`branching` is the number of children at each depth; with `random_branching`, the most."""
    plan, rng = layout_named(layout), Random(seed)
    _check_branching(branching, plan)
    check_new_folder(output)
    children = _tree(branching, rng if random_branching else None)
    artwork = choose_artwork(icons, len(children) - 1, rng)
    pages, parents, depths = {}, {0: 0}, {0: 0}
    for number, own in enumerate(children):
        depth, cells = depths[number], rng.sample(plan.cells, len(own))
        placed = [
            Icon(artwork[child - 1].name, cell, f"page_{child}")
            for child, cell in zip(own, cells, strict=True)
        ]
        for name, target in (("back", parents[number]), ("home", 0))[:depth]:
            placed.append(Icon(name, plan.system_boxes[name], f"page_{target}", system=True))
        parents |= dict.fromkeys(own, number)
        depths |= dict.fromkeys(own, depth + 1)
        pages[f"page_{number}"] = Page(f"page_{number}", f"page_{number}.png", depth, tuple(placed))
    config = {
        "tree_depth": len(branching) + 1,
        "nodes_per_level": list(branching),
        "is_random_node": random_branching,
        "icon_size": [plan.side, plan.side],
        "margin": plan.margin,
        "seed": seed,
    }
    by_name = {each.name: each for each in artwork}
    return write_world(
        World(pages, plan.canvas, Path(), config),
        lambda page, icon: by_name[icon.name].draw(plan.side),
        {each.name: each.origin for each in artwork},
        output,
    )


def _check_branching(branching: Sequence[int], layout: Layout) -> None:
    if not 1 <= len(branching) <= MAX_DEPTH or not all(type(n) is int and n >= 1 for n in branching):
        raise InputError(f"branching is 1 to {MAX_DEPTH} positive whole numbers, such as 5,3,2,2,1,1")
    if max(branching) > len(layout.cells):
        raise InputError(f"a page has {len(layout.cells)} cells, so it cannot have {max(branching)} children")


def _tree(branching: Sequence[int], rng: Random | None) -> list[range]:
    """The children of each page, numbered breadth first."""
    children: list[range] = []
    total = 1
    for most in branching:
        for _ in range(total - len(children)):
            children.append(range(total, total + (rng.randint(1, most) if rng else most)))
            total += len(children[-1])
            if total > MAX_PAGES:
                raise InputError(f"this branching gives more pages than the limit of {MAX_PAGES}")
    return children + [range(0)] * (total - len(children))
