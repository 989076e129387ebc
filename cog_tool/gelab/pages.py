"""Draws a world's pages, writes its folder, and reads pages back as a policy sees them."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cog_tool.errors import InputError
from cog_tool.files import new_folder, write_bytes, write_text
from cog_tool.gelab.layouts import layout_of
from cog_tool.gelab.pictures import draw_topology
from cog_tool.gelab.world import Icon, Page, World
from cog_tool.gelab.world_files import load_world, write_structure
from cog_tool.images import load_image

SEEN_SIDE = 448
_SYSTEM_COLOURS = {"back": (255, 200, 200), "home": (200, 255, 200)}
_PNG = (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP)

Tiles = Callable[[Page, Icon], Image.Image]


def write_world(
    world: World, tile: Tiles, origins: Mapping[str, str], output: str | os.PathLike[str]
) -> World:
    """`tile` gives the picture of each ordinary icon, and `origins` says where each came from."""
    with new_folder(output) as folder, ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as threads:

        def write_page(page: Page) -> dict[str | None, Image.Image]:
            tiles = {icon: tile(page, icon) for icon in page.icons if not icon.system}
            pixels = cv2.cvtColor(_drawn(world, page, tiles), cv2.COLOR_RGB2BGR)
            write_bytes(folder / "pages" / page.image, [cv2.imencode(".png", pixels, _PNG)[1].tobytes()])
            return {
                icon.target: picture.resize((24, 24), Image.Resampling.BOX) for icon, picture in tiles.items()
            }

        drawn = threads.map(write_page, world.pages.values())
        thumbnails = {page: small for each in drawn for page, small in each.items() if page}
        draw_topology(world, thumbnails).save(folder / "ui_topology.png", compress_level=1)
        write_structure(world, folder)
        used = [{"original_path": origin, "func_name": name} for name, origin in origins.items()]
        write_text(folder / "used_icons.json", json.dumps(used, indent=1, ensure_ascii=False) + "\n")
    return load_world(output)


def _drawn(world: World, page: Page, tiles: Mapping[Icon, Image.Image]) -> np.ndarray:
    pixels = np.full((*world.canvas[::-1], 3), 255, np.uint8)
    _, top, _, bottom = layout_of(world).system_boxes["back"].whole
    title = _lettered(page.name, (2 * (bottom - top), bottom - top), (255, 255, 255), 0.4)
    placed = [((world.canvas.width - title.width) // 2, top, title)]
    for icon in page.icons:
        colour = _SYSTEM_COLOURS.get(icon.name, (220, 220, 220))
        picture = _lettered(icon.name, icon.box.size, colour, 0.3) if icon.system else tiles[icon]
        placed.append((*icon.box.whole[:2], picture))
    for x, y, picture in placed:
        pixels[y : y + picture.height, x : x + picture.width] = np.asarray(picture)
    return pixels


def _lettered(text: str, size: tuple[int, int], ground: tuple[int, int, int], share: float) -> Image.Image:
    picture = Image.new("RGB", size, ground)
    font = ImageFont.load_default(min(size[1] * share, 1.7 * size[0] / len(text)))
    ImageDraw.Draw(picture).text((size[0] / 2, size[1] / 2), text, "black", font, "mm")
    return picture


def seen(path: Path, side: int = SEEN_SIDE) -> Image.Image:
    """Squashed to a square, as the paper's models see a page. Shared between callers: do not draw on it."""
    try:
        changed = path.stat().st_mtime_ns
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return _squashed(path, changed, side)


@functools.lru_cache(maxsize=512)
def _squashed(path: Path, changed: int, side: int) -> Image.Image:
    return load_image(path).resize((side, side), Image.Resampling.BICUBIC, reducing_gap=2)
