"""A small recogniser for screen fonts in Latin letters. It says when a line is beyond it."""

from __future__ import annotations

import string

import cv2
import numpy as np

from cog_tool.local.broad_reader import Spelling
from cog_tool.local.pixels import Pixels
from cog_tool.local.runtime import shipped_session

FOREIGN = "\ufffd"
"""Stands for a run of characters that are not in the alphabet."""
ALPHABET = (
    *("", " ", FOREIGN),
    *string.ascii_letters + string.digits + string.punctuation + "àáâãäåçèéêëíîïñóôõöùúûüßÄÉÖÜ×÷·•°€£©",
)
HEIGHT, STRIDE, BORDER = 24, 4, 8
SLICE = 2
"""The width in pixels that each row of the network's output speaks for."""
_LONGEST = 6400
_LEAD = 2.6  # The network names a character this many pixels before its middle.
_FAVOUR = np.where(np.array(ALPHABET) == " ", 10, 1).astype(np.float32)  # Its teacher left many spaces out.


def levelled(grey: Pixels, stretch: float = 1) -> Pixels:
    """At the network's height, with the background at 0 and the strongest ink at 1, whatever the theme."""
    width = min(_LONGEST, STRIDE * max(2, round(stretch * HEIGHT * grey.shape[1] / grey.shape[0] / STRIDE)))
    method = cv2.INTER_AREA if grey.shape[0] > HEIGHT else cv2.INTER_CUBIC
    line = cv2.resize(grey, (width, HEIGHT), interpolation=method)
    background = float(np.bincount(grey.ravel()).cumsum().searchsorted(grey.size / 2))
    sign = 1 if cv2.mean(line)[0] >= background else -1
    darkest, lightest = cv2.minMaxLoc(line)[:2]
    strongest = max(16, lightest - background, background - darkest)
    return np.asarray((line.astype(np.float32) - background) * (sign / strongest))


def spell(grey: Pixels, stretch: float = 1) -> tuple[Spelling, float]:
    """With its doubt: the chance of its likeliest mistake, or 1 if the line is beyond its alphabet."""
    line = cv2.copyMakeBorder(levelled(grey, stretch), 0, 0, BORDER, BORDER, cv2.BORDER_CONSTANT)
    chances = shipped_session("reader").run(None, {"input": line[None, None]})[0][0]
    spelling, width = Spelling.decoded(chances * _FAVOUR, ALPHABET), line.shape[1]
    shares = (
        min(1, max(0, (share * width + _LEAD - BORDER) / (width - 2 * BORDER))) for share in spelling.shares
    )
    sure = tuple(min(1, each) for each in spelling.confidences)
    return Spelling(spelling.text, tuple(shares), sure), 1 if FOREIGN in spelling.text else _doubt(chances)


def _doubt(chances: Pixels) -> float:
    """A character may come a slice early or late and spell the same, so its neighbours are no rivals."""
    best, slices = chances.argmax(axis=1), np.arange(len(chances))
    rivals = chances.copy()
    for shift in (-1, 0, 1):
        rivals[slices, best[(slices + shift).clip(0, len(best) - 1)]] = 0
    chosen = chances[slices, best]
    # A letter may be a mere blank, too. Spaces matter little, since labels are split by their ink.
    runs = np.flatnonzero(np.diff(best, prepend=-1))
    weakest = np.maximum.reduceat(chosen, runs)[best[runs] > 1].min(initial=1)
    return float(max(rivals[:, 2:].max(), 1 - weakest))
