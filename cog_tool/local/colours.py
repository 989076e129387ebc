"""The colours of a control, by the names that people use."""

from __future__ import annotations

import cv2
import numpy as np

from cog_tool.geometry import Box
from cog_tool.local.pixels import Memory, Pixels, area_of, digest

# Degrees of hue. Neighbours overlap, since people disagree at the borders.
_HUES = {
    "red": (340, 378),
    "orange": (14, 44),
    "yellow": (40, 68),
    "green": (68, 175),
    "teal": (160, 195),
    "blue": (185, 255),
    "purple": (250, 305),
    "pink": (295, 350),
}
COLOURS = (*_HUES, "black", "grey", "white")
_BELONGS = np.zeros((183, len(COLOURS)), np.float32)  # OpenCV's 180 hues, then three shades.
_BELONGS[180:, -3:] = np.eye(3)
for _column, (_start, _end) in enumerate(_HUES.values()):
    _BELONGS[np.arange(_start // 2, _end // 2) % 180, _column] = 1
_shares = Memory[dict[str, float]](8192)


def colours_in(rgb: Pixels, box: Box) -> dict[str, float]:
    """The share of the box that each colour covers."""
    pixels = np.ascontiguousarray(rgb[area_of(box)])
    return _shares.recall(digest(pixels), lambda: _colours_of(pixels)) if pixels.size else {}


def _colours_of(pixels: Pixels) -> dict[str, float]:
    hue, saturation, value = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV).reshape(-1, 3).T
    bins = np.where((saturation > 80) & (value > 70), hue % 180, 180 + (value > 60) + (value > 235))
    return dict(zip(COLOURS, (np.bincount(bins, minlength=183) @ _BELONGS / len(bins)).tolist(), strict=True))
