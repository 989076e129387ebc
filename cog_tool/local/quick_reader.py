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


def spell(grey: Pixels) -> Spelling:
    line = cv2.copyMakeBorder(levelled(grey), 0, 0, BORDER, BORDER, cv2.BORDER_CONSTANT)
    chances = shipped_session("reader").run(None, {"input": line[None, None]})[0][0]
    # The network places each character one slice either way, so the border's inner slices count too.
    spelling = Spelling.decoded(chances, ALPHABET)
    width = line.shape[1]
    shares = (min(1, max(0, (share * width - BORDER) / (width - 2 * BORDER))) for share in spelling.shares)
    return spelling._replace(shares=tuple(shares))
