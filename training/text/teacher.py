"""PP-OCRv6 finds the lines of the training screens, for the detector's text branch to learn from."""

from __future__ import annotations

import functools
import json
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np

from cog_tool.geometry import Box, Frame, Size
from cog_tool.local import broad_reader
from cog_tool.local.runtime import open_session
from training.screens.corpus import Screen

_TEXT_THRESHOLD, _LINE_THRESHOLD, _UNCLIP = 0.3, 0.4, 1.6
_STRIDE = 32


def taught_lines(screens: list[Screen]) -> list[np.ndarray]:
    """The boxes of each screen's lines. They are kept beside it."""
    with ProcessPoolExecutor() as pool:
        return list(pool.map(_kept_lines, screens))


def _kept_lines(screen: Screen) -> np.ndarray:
    notes = screen.path.with_suffix(".lines")
    if not notes.exists():
        notes.write_text(json.dumps(_find_lines(screen.pixels(), screen.labels["scale"])))
    return np.array(json.loads(notes.read_bytes())).reshape(-1, 4)


@functools.cache
def _finder():
    return open_session(broad_reader.paddle_model("det"))


def _find_lines(rgb: np.ndarray, scale: float) -> list[Box]:
    size = Size(rgb.shape[1], rgb.shape[0])
    frame = Frame(size.box, size.scaled(1 / scale))
    small = cv2.resize(rgb, frame.size, interpolation=cv2.INTER_AREA)
    beside, below = (-length % _STRIDE for length in frame.size)
    padded = cv2.copyMakeBorder(small, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    likelihood = _finder().run(None, broad_reader.paddle_input(padded))[0][0, 0]
    cores = cv2.dilate((likelihood > _TEXT_THRESHOLD).astype(np.uint8), np.ones((2, 2), np.uint8))
    boxes = []
    for x, y, width, height, _ in cv2.connectedComponentsWithStats(cores, connectivity=4)[2][1:].tolist():
        if min(width, height) >= 3 and likelihood[y : y + height, x : x + width].mean() >= _LINE_THRESHOLD:
            # The network marks each line's shrunken core.
            margin = _UNCLIP * (width - 1) * (height - 1) / (2 * (width + height - 2))
            grown = frame.box_to_outer(Box.from_xywh(x, y, width - 1, height - 1).padded(margin))
            if (inside := grown.overlap(size.box)) and min(inside.width, inside.height) >= 3:
                boxes.append(Box(*inside.whole))
    return boxes
