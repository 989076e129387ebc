"""A world's JSON files, in the published schemas."""

from __future__ import annotations

import itertools
import json
import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PositiveInt, RootModel, StringConstraints

from cog_tool.bench.records import read_json_values
from cog_tool.config import validated
from cog_tool.errors import InputError
from cog_tool.files import write_text
from cog_tool.gelab.layouts import LAYOUTS
from cog_tool.gelab.world import MAX_DEPTH, MAX_PAGES, Icon, Page, World, WorldSource
from cog_tool.geometry import Box, Size

FORMAT_VERSION = 1
_STRUCTURES = ("ui_structure.json", "ui_structure_layer_fixed.json", "ui_structure_layer.json")
_METADATA = ("tree_depth", "nodes_per_level")
Word = Annotated[str, StringConstraints(pattern=r"^\S+$")]


class _Place(BaseModel):
    bbox: tuple[int, int, int, int]
    type: Literal["normal", "system"]


class _Transition(BaseModel):
    action: Word
    target_page: Word


class _Node(BaseModel):
    image: Annotated[str, StringConstraints(pattern=r"^[^/\\:]+\.\w+$")]
    depth: int = Field(ge=0, le=MAX_DEPTH)
    layout: dict[Word, _Place]
    transitions: list[_Transition]
    subnodes: list[_Node] = []


class _Structure(BaseModel):
    pages: dict[Word, _Node] = {}
    root: _Node | None = None
    metadata: dict[str, Any] = {}


class _Config(BaseModel):
    format_version: int = Field(default=FORMAT_VERSION, le=FORMAT_VERSION)
    canvas_size: tuple[PositiveInt, PositiveInt] = LAYOUTS["paper"].canvas
    variants: list[dict[str, Any]] = []


class _Origin(BaseModel):
    func_name: str
    original_path: str


def load_world(source: WorldSource, pages: str | os.PathLike[str] | None = None) -> World:
    """From a world's folder or one of its structure files. `pages` is where its images are, if elsewhere."""
    if isinstance(source, World):
        return source
    path = Path(source).expanduser()
    if path.is_dir():
        path = next((path / name for name in _STRUCTURES if (path / name).exists()), path / _STRUCTURES[0])
    structure = validated(_Structure, read_one_value(path), str(path))
    config_path = path.with_name("config.json")
    config = read_one_value(config_path) if config_path.exists() else {}
    canvas = Size(*validated(_Config, config, str(config_path)).canvas_size)
    nodes = _flattened(structure.root) if structure.root else structure.pages
    if not 1 < len(nodes) <= MAX_PAGES:
        raise InputError(f"{path} holds {len(nodes)} pages; a world has 2 to {MAX_PAGES}")
    pictures = Path(pages).expanduser() if pages else path.with_name("pages")
    described = {name: structure.metadata[name] for name in _METADATA if name in structure.metadata}
    world = World(
        _pages(nodes, path),
        canvas,
        pictures.absolute(),
        described | config,
        _origins(path.with_name("used_icons.json")),
    )
    _check(world, path)
    return world


def read_one_value(path: Path) -> Any:
    values = list(read_json_values(path))
    if len(values) != 1:
        raise InputError(f"{path} must hold one JSON value, not {len(values)}")
    return values[0]


def _origins(path: Path) -> dict[str, str]:
    rows = validated(RootModel[list[_Origin]], read_one_value(path), str(path)).root if path.exists() else []
    return {row.func_name: row.original_path for row in rows}


def _flattened(root: _Node) -> dict[str, _Node]:
    nodes = [root]
    for node in nodes:
        nodes += node.subnodes
    return {Path(node.image).stem: node for node in nodes}


def _pages(nodes: dict[str, _Node], path: Path) -> dict[str, Page]:
    """A generated layer file leaves out where back and home lead."""
    names = sorted(nodes, key=lambda name: nodes[name].depth)
    targets = {name: {each.action: each.target_page for each in nodes[name].transitions} for name in names}
    pages = {}
    for name in names:
        node = nodes[name]
        for action, target in list(targets[name].items()):
            if action not in node.layout or target not in nodes:
                lacking = f"page {target!r}" if action in node.layout else "place in the layout"
                raise InputError(f"{path}: {action!r} on {name} has a transition but no {lacking}")
            if node.layout[action].type == "normal":
                implied = {"back": name, "home": names[0]}
                targets[target] = {k: v for k, v in implied.items() if k in nodes[target].layout} | targets[
                    target
                ]
        icons = (
            Icon(icon, Box(*place.bbox), targets[name].get(icon), place.type == "system")
            for icon, place in node.layout.items()
        )
        pages[name] = Page(name, node.image, node.depth, tuple(icons))
    return pages


def _check(world: World, path: Path) -> None:
    parents = Counter(child for page in world.pages.values() for child in page.children)
    for page in world.pages.values():
        if parents[page.name] != (page.name != world.root):
            raise InputError(
                f"{path}: the pages form no tree; {parents[page.name]} icons lead to {page.name}"
            )
        if any(world.pages[child].depth != page.depth + 1 for child in page.children):
            raise InputError(f"{path}: the children of {page.name} must have depth {page.depth + 1}")
        if page.name not in world.distances_to(world.root):
            raise InputError(f"{path}: nothing leads from {page.name} back to {world.root}")
        for icon in page.icons:
            if min(icon.box.width, icon.box.height) <= 0 or not world.canvas.box.encloses(icon.box):
                raise InputError(f"{path}: the box of {icon.name!r} on {page.name} is empty or off the page")
        for first, second in itertools.combinations(page.icons, 2):
            if first.box.overlap(second.box):
                raise InputError(f"{path}: {first.name!r} and {second.name!r} overlap on {page.name}")


def write_structure(world: World, folder: Path) -> None:
    described = {name: world.config[name] for name in _METADATA if name in world.config}
    metadata = {"total_pages": len(world.pages), **described, "config_file": "config.json"}

    def nested(page: Page) -> dict[str, Any]:
        return _entry(page) | {"subnodes": [nested(world.pages[child]) for child in page.children]}

    files = {
        "ui_structure.json": {
            "pages": {name: _entry(page) for name, page in world.pages.items()},
            "metadata": metadata,
        },
        "ui_structure_layer.json": {"root": nested(world.pages[world.root]), "metadata": metadata},
        "config.json": {**world.config, "format_version": FORMAT_VERSION, "canvas_size": world.canvas},
    }
    for name, content in files.items():
        write_text(folder / name, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def _entry(page: Page) -> dict[str, Any]:
    return {
        "image": page.image,
        "depth": page.depth,
        "layout": {
            i.name: {"bbox": i.box.whole, "type": "system" if i.system else "normal"} for i in page.icons
        },
        "transitions": [
            {"action": i.name, "target_page": i.target, "icon_bbox": i.box.whole}
            for i in page.icons
            if i.target
        ],
    }
