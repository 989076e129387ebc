"""What an icon means: a vector that lies close to those of the phrases that name it."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cog_tool.geometry import Box
from cog_tool.local.encoder import Vector, known_labels
from cog_tool.local.pixels import Memory, Pixels, digest
from cog_tool.local.runtime import on_all_cores, shipped_session

SIDE = 32
_MARGIN = 1.25
SHARPNESS = 18
"""Turns a cosine into log odds, as in training."""
_BATCH = 16
_NAMES_KEPT = 8


@dataclass(frozen=True, eq=False)
class Picture:
    vector: Vector
    sureness: float
    """How sure the detector is that this is an icon."""
    names: tuple[str, ...]
    """What controls with such an icon are called, likeliest first."""
    name_fit: float
    """The cosine of its best name."""
    gist: Vector
    """Its names as one sentence vector."""

    @property
    def name(self) -> str:
        return self.names[0]


_pictures = Memory[Picture](4096)


def read_icons(rgb: Pixels, icons: Sequence[tuple[Box, float]]) -> list[Picture]:
    def read_all(squares: list[Pixels]) -> list[Picture]:
        batches = [squares[start : start + _BATCH] for start in range(0, len(squares), _BATCH)]
        return [picture for batch in on_all_cores(_read_batch, batches) for picture in batch]

    squares = [cut_out(rgb, box) for box, _ in icons]
    pictures = _pictures.recall_all([(digest(square), square) for square in squares], read_all)
    return [
        replace(picture, sureness=sureness) for picture, (_, sureness) in zip(pictures, icons, strict=True)
    ]


def _read_batch(squares: list[Pixels]) -> list[Picture]:
    pictures = []
    known, (drawn, phrases) = known_labels(), _icon_names()
    usual = np.log(known.commonness[drawn])
    for vector in shipped_session("icon").run(None, {"input": against_background(np.stack(squares))})[0]:
        fits = phrases @ vector  # Alone, since a matrix product rounds differently in other company.
        odds = SHARPNESS * fits + usual
        best = np.argpartition(-odds, _NAMES_KEPT)[:_NAMES_KEPT]
        best = best[np.argsort(-odds[best])]
        gist = np.exp(odds[best] - odds[best[0]]) @ known.vectors[drawn[best]]
        names = tuple(known.labels[index] for index in drawn[best])
        pictures.append(Picture(vector, 0, names, float(fits.max()), gist / np.linalg.norm(gist)))
    return pictures


def as_pictured(sentences: Vector) -> Vector:
    """Sentence vectors, moved into the icons' space."""
    return np.asarray(shipped_session("icon_phrase").run(None, {"input": sentences})[0])


@functools.cache
def _icon_names() -> tuple[Pixels, Vector]:
    known = known_labels()
    drawn = np.flatnonzero(known.commonness)
    return drawn, as_pictured(known.vectors[drawn])


def load() -> None:
    shipped_session("icon")
    _icon_names()


def cut_out(rgb: Pixels, box: Box) -> Pixels:
    """A square around the icon's ink."""
    side = max(4, round(max(box.width, box.height) * _MARGIN + 1))
    square = cv2.getRectSubPix(rgb, (side, side), _whole_centre(box, side))
    return cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR)


def _whole_centre(box: Box, side: int) -> tuple[float, float]:
    """Where the square's pixels coincide with the screen's, so that cutting blurs nothing."""
    x, y = (round(middle - side / 2) + (side - 1) / 2 for middle in box.centre)
    return x, y


def against_background(squares: Pixels) -> Pixels:
    """Ink, then each colour's difference from the background: light and dark themes differ only in sign."""
    rim = np.concatenate([squares[:, 0], squares[:, -1], squares[:, :, 0], squares[:, :, -1]], axis=1)
    difference = squares.astype(np.float32) - np.median(rim, axis=1).astype(np.float32)[:, None, None]
    difference = np.ascontiguousarray(difference.transpose(0, 3, 1, 2))
    ink = np.abs(difference).max(axis=1, keepdims=True)
    strongest = np.maximum(ink.max(axis=(2, 3), keepdims=True), 16)
    return np.asarray(np.concatenate([ink, difference], axis=1) / strongest)
