"""The detector: where the icons and lines of text are, and what kind of control each place belongs to."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from cog_tool.errors import InputError
from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.local.accelerators import Detector
from cog_tool.local.blanks import BLOCK
from cog_tool.local.pixels import Memory, Pixels

ROLES = (
    *("none", "button", "menu", "menu_item", "tab", "link", "checkbox", "radio", "switch", "dropdown"),
    *("slider", "field", "item", "header", "title", "label", "document"),
)
MAPS = (*ROLES, "overlay", "disabled", "core", "icon")
"""What the network says of each cell, from 0 to 255."""
SHAPED_ROLES = ("field", "dropdown", "slider", "switch", "button")
MAX_ICONS = MAX_LINES = 20_000
CELL = 4
SIZE_UNIT = 4  # Cells.
_TILE, _TILE_MARGIN = Size(1280, 736), 96
_SHORTEST_SPLIT = 880
_LEAST_ICON = 0.15
TEXT_CELL, CORE_HEIGHT, CORE_INSET = 2, 0.4, 0.2
"""The network marks the core of each line: this share of its height, and as far in from its ends."""
_LEAST_CORE, _LEAST_LINE = 0.3, 0.4


@dataclass(frozen=True)
class Detection:
    frame: Frame
    """From the screenshot to the cells of `maps`."""
    maps: Pixels
    icons: list[tuple[Box, float]]
    lines: list[Box]

    def within(self, box: Box) -> dict[str, float]:
        """The mean of each map over the middle of the box."""
        middle = self.frame.box_to_inner(box)
        across, down = middle.width / 8, middle.height / 5
        rows, columns = self.maps.shape[:2]
        x, y = min(columns - 1, max(0, int(middle.x1 + across))), min(rows - 1, max(0, int(middle.y1 + down)))
        cells = self.maps[y : max(y, int(middle.y2 - down)) + 1, x : max(x, int(middle.x2 - across)) + 1]
        return dict(
            zip(
                MAPS,
                (np.add.reduce(cells, (0, 1), np.int32) / (255 * cells[..., 0].size)).tolist(),
                strict=True,
            )
        )

    def shapes(self) -> Iterator[Box]:
        """Fields, dropdowns, sliders and switches. The network marks cores, so neighbours stay apart."""
        marked = np.nonzero(self.maps[..., MAPS.index("core")] > 127)
        likeliest = np.zeros(self.maps.shape[:2], np.uint8)
        likeliest[marked] = self.maps[marked][:, : len(ROLES)].argmax(axis=1)
        cores = np.isin(np.arange(len(ROLES)), [ROLES.index(role) for role in SHAPED_ROLES])[likeliest]
        _, owners, stats, _ = cv2.connectedComponentsWithStats(cores.view(np.uint8), connectivity=4)
        for index, (x, y, width, height, area) in enumerate(stats.tolist()[1:], 1):
            if width >= 3 and area >= 0.5 * width * height:
                own = owners[y : y + height, x : x + width] == index
                role = ROLES[np.bincount(likeliest[y : y + height, x : x + width][own]).argmax()]
                box = self.frame.box_to_outer(Box.from_xywh(x, y, width, height).padded(1))
                if role != "button" and self.within(box)["none"] < 0.3:
                    yield box


class _Tile(NamedTuple):
    maps: Pixels
    text: Pixels
    icons: list[tuple[Box, float]]
    """In cells."""


_seen = Memory[_Tile](12)
_network = Detector()


def detect(small: Pixels, size: Size) -> Detection:
    """`small` is a screenshot of `size`, shrunk so that its letters are of the usual height."""
    working = Size(small.shape[1], small.shape[0])
    grid = Size(-(-working.width // CELL), -(-working.height // CELL))
    covered = Frame(size.box, working).box_to_outer(Box(0, 0, grid.width * CELL, grid.height * CELL))
    frame, maps, icons = Frame(covered, grid), np.empty((*grid[::-1], len(MAPS)), np.uint8), []
    text = np.empty(grid.scaled(CELL / TEXT_CELL)[::-1], np.uint8)
    places = list(itertools.product(_tiles(working.height, _TILE.height), _tiles(working.width, _TILE.width)))
    tiles = _seen.recall_each([small[rows[1], columns[1]] for rows, columns in places], _look)
    for (rows, columns), tile in zip(places, tiles, strict=True):
        for whole, part, cell in ((maps, tile.maps, CELL), (text, tile.text, TEXT_CELL)):
            top, left = ((kept.start - seen.start) // cell for kept, seen in (rows, columns))
            place = whole[tuple(slice(kept.start // cell, kept.stop // cell) for kept, _ in (rows, columns))]
            place[:] = part[top : top + place.shape[0], left : left + place.shape[1]]
        # A cell's width further, since two tiles may place one icon on either side of their border.
        own = Box(columns[0].start, rows[0].start, columns[0].stop, rows[0].stop).padded(CELL)
        x, y = columns[1].start // CELL, rows[1].start // CELL
        for box, score in tile.icons:
            moved = Box(box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y)
            inside = frame.box_to_outer(moved).overlap(size.box)
            if inside and own.contains(Point(moved.centre.x * CELL, moved.centre.y * CELL)):
                icons.append((inside, score))
    lines = _lines(text, Frame(covered, Size(*text.shape[::-1])), size)
    for found, limit, kind in ((icons, MAX_ICONS, "icons"), (lines, MAX_LINES, "lines of text")):
        if len(found) > limit:
            raise InputError(f"the image holds {len(found)} {kind}; the limit is {limit}. Give a region")
    return Detection(frame, maps, _without_repeats(icons), lines)


def _tiles(length: int, longest: int) -> list[tuple[slice, slice]]:
    """The part of each tile that is kept, and the wider part that the network is shown."""
    # At least two, so that cores share the work and a change leaves most of a screen's tiles as they were.
    count = max(-(-length // longest), 1 + (length >= _SHORTEST_SPLIT))
    step = -(-length // (count * BLOCK)) * BLOCK
    return [
        (slice(start, start + step), slice(max(0, start - _TILE_MARGIN), start + step + _TILE_MARGIN))
        for start in range(0, length, step)
    ]


def _look(rgb: Pixels) -> _Tile:
    below, beside = (-length % BLOCK for length in rgb.shape[:2])
    padded = cv2.copyMakeBorder(rgb, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    maps, shapes, text = _network.run(padded)
    # Copies, since what is remembered must not pin the runtime's own memory.
    return _Tile(
        maps.copy(), text.copy(), list(_peaks(np.ascontiguousarray(maps[..., MAPS.index("icon")]), shapes))
    )


def _peaks(heat: Pixels, shapes: Pixels) -> Iterator[tuple[Box, float]]:
    peaks = (heat >= 255 * _LEAST_ICON) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8)))
    for y, x in (divmod(cell, heat.shape[1]) for cell in np.flatnonzero(peaks).tolist()):
        across, down, width, height = shapes[y, x].tolist()
        width, height = max(width, 0.1) * SIZE_UNIT, max(height, 0.1) * SIZE_UNIT
        corner = (x + 0.5 + across - width / 2, y + 0.5 + down - height / 2)
        yield Box.from_xywh(*corner, width, height), int(heat[y, x]) / 255


def _lines(text: Pixels, frame: Frame, size: Size) -> list[Box]:
    cores, lines = (text > 255 * _LEAST_CORE).view(np.uint8), []
    outlines, nesting = cv2.findContours(cores, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = (outline for index, outline in enumerate(outlines) if nesting[0, index, 3] < 0)
    for x, y, width, height in sorted(map(cv2.boundingRect, outer), key=lambda core: (core[1], core[0])):
        top = max(0, y - 1)
        weights = (text[top : y + height + 1, x : x + width].sum(axis=1) / (255 * width)).tolist()
        if max(weights) >= _LEAST_LINE and width * height >= 3:
            # A faint core is as thick as a sure one, so its weight is measured against its strongest row.
            tall = sum(weights) / max(weights) / CORE_HEIGHT
            middle = top + 0.5 + sum(row * weight for row, weight in enumerate(weights)) / sum(weights)
            core = Box(
                x - CORE_INSET * tall, middle - tall / 2, x + width + CORE_INSET * tall, middle + tall / 2
            )
            line = frame.box_to_outer(core).overlap(size.box)
            if line and min(line.width, line.height) >= 3:
                lines.append(Box(*line.whole))
    return lines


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
