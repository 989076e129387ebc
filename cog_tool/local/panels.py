"""Flat rectangles on the screen: buttons, fields, dropdowns, checkboxes, and the panes that hold them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cog_tool.geometry import Box
from cog_tool.local.pixels import Pixels

_EDGE_LEVELS = 5  # Gentler steps are a button's gradient.
_MIN_OUTLINE = 0.7


@dataclass(frozen=True)
class Panel:
    box: Box
    shade: float
    fill: float
    """The share of it that nothing is drawn on."""
    marked_ends: bool
    """Something is drawn near its left or right end, as window buttons are on a title bar."""


class BoxIndex:
    """Finds among thousands of boxes, as in a spreadsheet, without a Python loop over them all."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self._boxes = boxes
        self._edges = np.array(boxes).reshape(-1, 4).T

    def touching(self, box: Box) -> list[Box]:
        """In the order given."""
        x1, y1, x2, y2 = self._edges
        touching = (x1 <= box.x2) & (box.x1 <= x2) & (y1 <= box.y2) & (box.y1 <= y2)
        return [self._boxes[index] for index in np.flatnonzero(touching).tolist()]


def is_control(panel: Panel, glyph: float) -> bool:
    """Of a size to be a button or a field."""
    return 1.8 * glyph <= panel.box.height <= 16 * glyph and panel.fill > 0.45


def find_panels(grey: Pixels, glyph: float) -> list[Panel]:
    flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    cv2.threshold(flat, _EDGE_LEVELS, 1, cv2.THRESH_BINARY_INV, flat)
    # A row that repeats the one above joins nothing new, and on a screen most do.
    starts = np.flatnonzero(np.concatenate([[True], (flat[1:] != flat[:-1]).any(axis=1), [True]]))
    repeats, flat = np.diff(starts), flat[starts[:-1]]
    distinct_row = np.repeat(np.arange(len(repeats)), repeats)
    _, regions, found, _ = cv2.connectedComponentsWithStats(flat, connectivity=4)
    stats = found.astype(int)
    stats[0] = 0  # The edges, which are no region.
    heights = starts[stats[:, 1] + stats[:, 3]] - starts[stats[:, 1]]
    panels = []
    for index in np.flatnonzero((stats[:, 2] >= glyph) & (heights >= glyph)):
        x, top, width, rows, area = stats[index].tolist()
        y, height = int(starts[top]), int(heights[index])
        box = Box.from_xywh(x, y, width, height)
        if area == width * rows:  # Such as a spreadsheet's thousands of empty cells.
            panels.append(Panel(box, float(grey[y + 1, x + width // 2]), 1, False))
            continue
        own, counts = regions[top : top + rows, x : x + width], repeats[top : top + rows]
        first, second, middle, *last = (
            own[distinct_row[[y, y + 1, y + height // 2, y + height - 2, y + height - 1]] - top] == index
        )
        # Ends may be round, as far as a pill's.
        straight = max(0.4, min(_MIN_OUTLINE, 0.9 * (1 - height / width)))
        if min(np.count_nonzero(first | second), np.count_nonzero(last[0] | last[1])) < straight * width:
            continue
        if all((end == index).any(1) @ counts >= 0.3 * height for end in (own[:, :2], own[:, -2:])):
            edge = np.sort(grey[y + 1, x : x + width][second])
            reach = slice(round(glyph / 2), round(5 * glyph))
            marked_ends = not (middle[reach].all() and middle[::-1][reach].all())
            fill = float(np.count_nonzero(own == index, axis=1) @ counts) / (width * height)
            panels.append(Panel(box, float(edge[len(edge) // 2]), fill, marked_ends))
    return panels
