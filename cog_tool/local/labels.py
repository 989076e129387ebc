"""Splits a line of text into the separate labels it holds, such as the words of a menu bar."""

from __future__ import annotations

import itertools
import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cog_tool.geometry import Box
from cog_tool.local.ocr import Line
from cog_tool.local.pixels import Pixels

# A space is under one character wide, or about 1.3 in a terminal. Controls lie further apart.
_APART = 1.6
_UNREAD = 3.6
_INK_CONTRAST = 40
MENU_TITLES = frozenset(
    "file edit view insert format tools window help search go options settings bookmarks history".split()
)


@dataclass(frozen=True)
class Label:
    box: Box
    text: str
    centres: tuple[float, ...]
    confidence: float
    line: str
    """The whole line that it was part of."""
    contrast: float
    on_icon: bool = False
    """The detector sees an icon here, so the characters may be a misreading of it."""

    @classmethod
    def empty(cls, box: Box) -> Label:
        return cls(box, "", (), 1, "", 255)

    def span(self, start: int, end: int) -> Box:
        """The box of `text[start:end]`."""
        half = self.box.width / len(self.text) / 2
        left, right = self.centres[start] - half, self.centres[end - 1] + half
        return Box(max(left, self.box.x1), self.box.y1, min(right, self.box.x2), self.box.y2)


def split_line(grey: Pixels, line: Line, controls: Sequence[Box], icons: Sequence[Box]) -> list[Label]:
    """At wide gaps, and at the sides of the buttons, fields and icons that it runs through."""
    letters = [index for index, character in enumerate(line.text) if not character.isspace()]
    if not letters:
        return []
    x1, y1, x2, y2 = line.box.whole
    inset = (y2 - y1) // 6  # Leaves out underlines and borders.
    band = grey[y1 + inset : y2 - inset, x1:x2]
    # Contrast within each column, so that a highlighted neighbour is not ink.
    contrast = band.max(axis=0) - band.min(axis=0)
    ink = np.flatnonzero(contrast > min(_INK_CONTRAST, contrast.max() * 0.4)) + x1
    if not len(ink):
        return []
    steps = [line.centres[b] - line.centres[a] for a, b in itertools.pairwise(letters) if b == a + 1]
    pitch = statistics.median(steps) if len(steps) > 2 else line.box.height * 0.45
    # A wide script's characters are two pitches of a narrow one.
    widest = _APART * min(pitch, line.box.height * 0.6)
    middles = ((ink[:-1] + 1 + ink[1:]) / 2)[np.diff(ink) - 1 > widest].tolist()
    cuts = [x for x in middles if _stride_over(x, line, letters) > widest * 1.55] + _cuts_at_spaces(line)
    # A stretch with ink but no letters is an icon or a tick box between two labels.
    strides = itertools.pairwise(line.centres[index] for index in letters)
    cuts += [
        left + pitch for left, right in strides if right - left > max(_UNREAD * pitch, 1.3 * line.box.height)
    ]
    for box in controls:
        if box.y1 < line.box.centre.y < box.y2 and box.width > 1.3 * box.height:
            cuts += [x for x in (box.x1, box.x2) if line.centres[letters[0]] < x < line.centres[letters[-1]]]
    cuts += _edges_through(grey, line.box)
    icons = [box for box in icons if box.y1 < line.box.centre.y + 2 and line.box.centre.y - 2 < box.y2]
    cuts += [x for box in icons for x in _sides(box, line, letters, ink)]
    labels = []
    for left, right in itertools.pairwise([x1, *sorted(cuts), x2]):
        inside = [
            index for index in letters if left <= line.centres[index] < right and line.text[index] != "|"
        ]
        own_ink = ink[(ink >= left) & (ink < right)]
        if inside and len(own_ink):
            part = slice(inside[0], inside[-1] + 1)
            box = Box(int(own_ink[0]), y1, int(own_ink[-1]) + 1, y2)
            labels.append(
                Label(
                    box,
                    line.text[part],
                    line.centres[part],
                    statistics.fmean([line.confidences[index] for index in inside]),
                    line.text,
                    float(np.sort(contrast[own_ink - x1])[round(0.9 * (len(own_ink) - 1))]),
                    any(icon.x1 - 4 <= box.x1 and box.x2 <= icon.x2 + 4 for icon in icons),
                )
            )
    return labels


def _edges_through(grey: Pixels, box: Box) -> list[float]:
    """Upright edges taller than the line, as where a menu covers the end of a label."""
    x1, y1, x2, y2 = box.whole
    reach = (y2 - y1) // 3
    tall = grey[max(0, y1 - reach) : y2 + reach, x1:x2].astype(np.int16)
    edges = np.flatnonzero(np.abs(np.diff(tall)).min(axis=0) > _INK_CONTRAST / 2)
    return [float(x1 + 1 + edge) for edge in edges]


def _sides(icon: Box, line: Line, letters: list[int], ink: Pixels) -> list[float]:
    """The blank columns beside an icon. Without them it is a letter of a word, mistaken for one."""
    gaps = np.diff(ink) > max(3, line.box.height / 6)
    blanks = np.concatenate([[ink[0] - 1], (ink[:-1][gaps] + ink[1:][gaps]) / 2, [ink[-1] + 1]])
    before, after = blanks[blanks < icon.x1 + 3], blanks[blanks > icon.x2 - 3]
    sides = [float(before.max(initial=blanks[0])), float(after.min(initial=blanks[-1]))]
    outside = (
        sides[0] < line.centres[index] < sides[1] and not icon.x1 - 4 <= line.centres[index] <= icon.x2 + 4
        for index in letters
    )
    return [] if any(outside) else sides


def _stride_over(x: float, line: Line, letters: list[int]) -> float:
    """From the character before `x` to the one after. Thin punctuation widens a gap, but not this."""
    before = max((line.centres[index] for index in letters if line.centres[index] < x), default=-math.inf)
    return (
        min((line.centres[index] for index in letters if line.centres[index] >= x), default=math.inf) - before
    )


def _cuts_at_spaces(line: Line) -> list[float]:
    """A tight menu bar shows no wide gaps, and neither do labels with a rule between them."""
    words = line.text.split()
    known = sum(word.casefold() in MENU_TITLES for word in words)
    menu_bar = known >= max(3, len(words) / 2) and all(word.istitle() for word in words)
    return [
        line.centres[match.start()]
        for match in re.finditer(" " if menu_bar else r"(?<= )[|·](?= )", line.text)
    ]
