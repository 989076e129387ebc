"""Reads lines of text: with the quick reader, and again with the broad one where that is unsure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cog_tool.geometry import Box
from cog_tool.local import broad_reader, quick_reader
from cog_tool.local.broad_reader import Spelling
from cog_tool.local.pixels import Memory, Pixels, area_of

# A long line costs the broad reader most, and one wrong letter in it matters least.
_MOST_DOUBT, _MOST_DOUBT_IN_PROSE, _LONGEST_LABEL = 0.25, 0.6, 30
_MOST_SECOND_DOUBT = 0.15
_spellings = Memory[Spelling](8192)


@dataclass(frozen=True)
class Line:
    box: Box
    text: str
    centres: tuple[float, ...]
    """The x of each character."""
    confidences: tuple[float, ...]


def read_lines(rgb: Pixels, grey: Pixels, boxes: Sequence[Box]) -> list[Line]:
    boxes = [hug_ink(grey, box) for box in boxes]
    spellings = _spellings.recall_each([rgb[area_of(box)] for box in boxes], _spell)
    return [
        Line(box, text, tuple([box.x1 + share * box.width for share in shares]), confidences)
        for box, (text, shares, confidences) in zip(boxes, spellings, strict=True)
    ]


def hug_ink(grey: Pixels, box: Box) -> Box:
    """Trim spare height. A recogniser drops letters from text that is small in its crop."""
    x1, y1, x2, y2 = box.whole
    crop = grey[y1:y2, x1:x2]
    if crop.shape[1] < 2:
        return box
    blank = (cv2.absdiff(crop[:, 1:], crop[:, :-1]).max(axis=1) <= 25).tolist()
    middle = len(blank) // 2
    top = next((row + 1 for row in range(middle, -1, -1) if blank[row]), 0)
    bottom = next((row for row in range(middle, len(blank)) if blank[row]), len(blank))
    if bottom - top < box.height / 3:
        return box
    margin = max(1, round((bottom - top) / 4))
    return Box(x1, max(y1, y1 + top - margin), x2, min(y2, y1 + bottom + margin))


def _spell(rgb: Pixels) -> Spelling:
    grey = cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2GRAY)
    quick, doubt = quick_reader.spell(grey)
    if doubt <= (_MOST_DOUBT_IN_PROSE if len(quick.text) > _LONGEST_LABEL else _MOST_DOUBT):
        return quick
    if doubt < 1:  # Often a letter merely fell between two slices.
        quick, doubt = quick_reader.spell(grey, stretch=1.15)
    return quick if doubt <= _MOST_SECOND_DOUBT else broad_reader.spell(rgb)
