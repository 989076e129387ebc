"""Spares the detector the middle of long stretches in which nothing changes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from cog_tool.local.pixels import Pixels

BLOCK = 32
"""The detector's stride. Its input is made of whole blocks."""
_KEPT = 3  # Blocks at each end of a stretch.


def run_without_blanks(run: Callable[[Pixels], list[Pixels]], rgb: Pixels) -> list[Pixels]:
    """`run` maps its input at any scale. What it says of a stretch's start stands for the middle."""
    kept = []
    for axis in (0, 1):
        kept.append(_kept_blocks(rgb, axis))
        rgb = _blocks(rgb, axis, np.flatnonzero(kept[-1]), len(kept[-1]))
    maps = run(rgb)
    for axis, own in enumerate(kept):
        maps = [_blocks(each, axis, own.cumsum() - 1, own.sum()) for each in maps]
    return maps


def _kept_blocks(rgb: Pixels, axis: int) -> Pixels:
    flat = rgb.reshape(len(rgb), -1)
    changes = (flat[:, 3:] != flat[:, :-3]).any(axis=0).reshape(-1, 3) if axis else flat[1:] != flat[:-1]
    busy: Pixels = np.asarray(np.concatenate([[True], changes.any(axis=1)]).reshape(-1, BLOCK).any(axis=1))
    busy[-1] = True
    return np.convolve(busy, np.ones(2 * _KEPT + 1))[_KEPT:-_KEPT] > 0


def _blocks(pixels: Pixels, axis: int, chosen: Pixels, count: int) -> Pixels:
    if len(chosen) == count:
        return pixels
    before, after = pixels.shape[:axis], pixels.shape[axis + 1 :]
    return pixels.reshape(*before, count, -1).take(chosen, axis).reshape(*before, -1, *after)
