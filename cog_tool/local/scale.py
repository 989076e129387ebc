"""How large a screen's letters are, which says how far it can be shrunk before it is searched."""

from __future__ import annotations

import cv2
import numpy as np

from cog_tool.local.pixels import Pixels

USUAL_GLYPH, _LARGEST_GLYPH = 7.0, 32.0
_CELL_HEIGHT, _CELL_WIDTH, _CELLS = 64, 96, 48
_LARGEST_SIDE = 4096
_LEAST_EDGES = 24
_LEAST_LETTERS = 6
_INK_CONTRAST = 40
_SHRINKS = ((19, 3.0), (12, 2.0), (10, 1.5))


def glyph_height(grey: Pixels) -> float:
    """The height of the smaller letters, judged from letter-sized blobs that stand side by side."""
    for sample in (_busy_cells(grey), grey[:_LARGEST_SIDE, :_LARGEST_SIDE]):
        heights = np.concatenate([_letter_heights(ink) for ink in _inks(sample)])
        if len(heights) >= _LEAST_LETTERS:
            return float(np.sort(heights)[len(heights) // 7])
    # With hardly a word to go by, a screen still counts as enlarged if what it shows is large.
    large = _SHRINKS[0][0]
    if min(grey.shape) < _CELL_HEIGHT or (heights < large).any() or (size := _size_of_shapes(grey)) < large:
        return USUAL_GLYPH
    return min(size, _LARGEST_GLYPH)


def _size_of_shapes(grey: Pixels) -> float:
    halved = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    outlines = cv2.morphologyEx(halved, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > _INK_CONTRAST
    sizes = np.sort(2 * (_blobs(outlines)[2:4].max(axis=0) - 1))
    sizes = sizes[sizes >= 6]
    return float(sizes[len(sizes) // 3]) if len(sizes) >= _LEAST_LETTERS else 0


def _inks(grey: Pixels) -> tuple[Pixels, Pixels]:
    """What is darker than its surroundings, and what is lighter."""
    around = cv2.blur(grey, (31, 31))
    return cv2.subtract(around, grey) > _INK_CONTRAST, cv2.subtract(grey, around) > _INK_CONTRAST


def _blobs(ink: Pixels) -> Pixels:
    """x, y, width, height and area, each as a row."""
    return cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:].T


def shrink_for(glyph: float) -> float:
    """In few steps, so that a small change to a screen seldom changes it."""
    return next((shrink for least, shrink in _SHRINKS if glyph >= least), 1.0)


def _busy_cells(grey: Pixels) -> Pixels:
    """An even sample of the parts where something is drawn, side by side."""
    rows, columns = grey.shape[0] // _CELL_HEIGHT, grey.shape[1] // _CELL_WIDTH
    if rows * columns <= _CELLS:
        return grey[:_LARGEST_SIDE, :_LARGEST_SIDE]
    grid = grey[: rows * _CELL_HEIGHT, : columns * _CELL_WIDTH]
    thinned = grid[2::4]
    edges = cv2.absdiff(thinned, np.roll(thinned, 2, axis=1)) > _INK_CONTRAST
    counts = edges.reshape(rows, -1, grid.shape[1]).sum(axis=1, dtype=np.uint16).reshape(rows, columns, -1)
    # An upright rule adds to one column nearly all the way down, which letters never do.
    busy = np.flatnonzero((counts * (counts < 0.75 * _CELL_HEIGHT / 4)).sum(axis=2) >= _LEAST_EDGES)
    chosen = (
        busy[np.unique(np.linspace(0, len(busy) - 1, _CELLS).astype(int))] if len(busy) else np.zeros(1, int)
    )
    cells = grid.reshape(rows, _CELL_HEIGHT, columns, _CELL_WIDTH)[chosen // columns, :, chosen % columns]
    return np.concatenate(list(cells), axis=1)


def _letter_heights(ink: Pixels) -> Pixels:
    x, y, width, height, area = _blobs(ink)
    shaped = (height >= 5) & (height <= 64) & (width >= 0.4 * height) & (area < 0.8 * width * height)
    letters = np.flatnonzero(shaped & (width <= 3 * height) & (y > 0) & (y + height < len(ink)))
    letters = letters[np.lexsort((x[letters], (y + height)[letters]))]
    first, second = letters[:-1], letters[1:]
    gap = x[second] - (x + width)[first]
    in_word = ((y + height)[first] == (y + height)[second]) & (gap >= -1) & (gap <= 0.5 * height[first])
    return np.asarray(np.minimum(height[first], height[second])[in_word])
