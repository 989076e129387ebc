"""The element detector: where the icons are, and what kind of control each part of the screen belongs to."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from cog_tool.errors import InputError
from cog_tool.geometry import Box, Frame, Size
from cog_tool.local.patches import Pixels
from cog_tool.local.runtime import shipped_session

ROLES = (
    *("none", "button", "menu", "menu_item", "tab", "link", "checkbox", "radio", "switch", "dropdown"),
    *("slider", "field", "item", "header", "title", "label", "document"),
)
MAPS = (*ROLES, "overlay", "disabled", "core", "icon")
"""The network's channels, each from 0 to 1. An icon's offset and size follow them."""
SHAPED_ROLES = ("field", "dropdown", "slider", "switch", "button")
MAX_ICONS = 20_000
CELL = 4
SIZE_UNIT = 4  # Cells.
_STRIDE = 32
_TILE, _TILE_MARGIN = Size(1920, 1216), 96
_LEAST_ICON = 0.15
_USUAL_GLYPH = 7.5


@dataclass(frozen=True)
class Detection:
    frame: Frame
    """From the screenshot to the cells of `maps`."""
    maps: Pixels
    icons: list[tuple[Box, float]]

    def within(self, box: Box) -> dict[str, float]:
        """The mean of each map over the middle of the box."""
        middle = self.frame.box_to_inner(box)
        across, down = middle.width / 8, middle.height / 5
        rows, columns = self.maps.shape[:2]
        x, y = min(columns - 1, max(0, int(middle.x1 + across))), min(rows - 1, max(0, int(middle.y1 + down)))
        cells = self.maps[y : max(y, int(middle.y2 - down)) + 1, x : max(x, int(middle.x2 - across)) + 1]
        return dict(zip(MAPS, (cells.mean(axis=(0, 1)) / 255).tolist(), strict=True))

    def shapes(self) -> Iterator[tuple[str, Box]]:
        """Controls with an outline of their own. The network marks their cores, so neighbours stay apart."""
        likeliest = self.maps[..., : len(ROLES)].argmax(axis=2)
        shaped = np.isin(likeliest, [ROLES.index(role) for role in SHAPED_ROLES])
        cores = shaped & (self.maps[..., MAPS.index("core")] > 127)
        _, owners, stats, _ = cv2.connectedComponentsWithStats(cores.astype(np.uint8), connectivity=4)
        for index, (x, y, width, height, area) in enumerate(stats.tolist()[1:], 1):
            if width >= 3 and area >= 0.5 * width * height:
                own = owners[y : y + height, x : x + width] == index
                role = ROLES[np.bincount(likeliest[y : y + height, x : x + width][own]).argmax()]
                box = self.frame.box_to_outer(Box.from_xywh(x, y, width, height).padded(1))
                if self.within(box)["none"] < 0.3:
                    yield role, box


def detect(rgb: Pixels, glyph: float) -> Detection:
    size = Size(rgb.shape[1], rgb.shape[0])
    working = size.scaled(max(1 / 3, _USUAL_GLYPH / glyph)) if glyph >= 10 else size
    small = cv2.resize(rgb, working, interpolation=cv2.INTER_AREA) if working != size else rgb
    grid = Size(-(-working.width // CELL), -(-working.height // CELL))
    covered = Frame(size.box, working).box_to_outer(Box(0, 0, grid.width * CELL, grid.height * CELL))
    frame, maps, icons = Frame(covered, grid), np.zeros((*grid[::-1], len(MAPS)), np.uint8), []
    for rows, columns in itertools.product(
        _tiles(working.height, _TILE.height), _tiles(working.width, _TILE.width)
    ):
        seen = _run(small[rows[1], columns[1]])
        top, left = ((kept.start - shown.start) // CELL for kept, shown in (rows, columns))
        y, x = rows[0].start // CELL, columns[0].start // CELL
        kept = maps[y : rows[0].stop // CELL, x : columns[0].stop // CELL]
        seen = seen[:, top : top + kept.shape[0], left : left + kept.shape[1]]
        kept[:] = (seen[: len(MAPS)] * 255).astype(np.uint8).transpose(1, 2, 0)
        boxes = ((frame.box_to_outer(box).overlap(size.box), score) for box, score in _peaks(seen, x, y))
        icons += [(box, score) for box, score in boxes if box]
    if len(icons) > MAX_ICONS:
        raise InputError(f"the image holds {len(icons)} icons; the limit is {MAX_ICONS}. Give a region")
    return Detection(frame, maps, _without_repeats(icons))


def _tiles(length: int, longest: int) -> list[tuple[slice, slice]]:
    """The part of each tile that is kept, and the wider part that the network is shown."""
    step = -(-length // (-(-length // longest) * _STRIDE)) * _STRIDE
    return [
        (slice(start, start + step), slice(max(0, start - _TILE_MARGIN), start + step + _TILE_MARGIN))
        for start in range(0, length, step)
    ]


def _run(rgb: Pixels) -> Pixels:
    below, beside = (-length % _STRIDE for length in rgb.shape[:2])
    padded = cv2.copyMakeBorder(rgb, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    return np.asarray(shipped_session("detector").run(None, {"input": padded[None]})[0][0])


def _peaks(seen: Pixels, left: int, top: int) -> Iterator[tuple[Box, float]]:
    heat = np.ascontiguousarray(seen[MAPS.index("icon")])
    peaks = (heat >= _LEAST_ICON) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8)))
    for y, x in np.argwhere(peaks).tolist():
        across, down, width, height = seen[len(MAPS) :, y, x].tolist()
        width, height = max(width, 0.1) * SIZE_UNIT, max(height, 0.1) * SIZE_UNIT
        corner = (left + x + 0.5 + across - width / 2, top + y + 0.5 + down - height / 2)
        yield Box.from_xywh(*corner, width, height), float(heat[y, x])


def _without_repeats(icons: list[tuple[Box, float]]) -> list[tuple[Box, float]]:
    """A large icon can peak twice; the surer peak stays."""
    icons = sorted(icons, key=lambda icon: -icon[1])
    edges = np.array([box for box, _ in icons]).reshape(-1, 4)
    centres, dropped = (edges[:, :2] + edges[:, 2:]) / 2, np.zeros(len(icons), bool)
    for index, edge in enumerate(edges):
        if not dropped[index]:
            later = centres[index + 1 :]
            dropped[index + 1 :] |= ((later > edge[:2]) & (later < edge[2:])).all(axis=1)
    return [icon for icon, repeated in zip(icons, dropped, strict=True) if not repeated]
