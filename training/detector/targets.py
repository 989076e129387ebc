"""Crops of labelled screens, with what the detector should say of each cell."""

from __future__ import annotations

import cv2
import numpy as np

from cog_tool.local.detector import CELL, ROLES, SHAPED_ROLES, SIZE_UNIT
from training.screens.corpus import Screen

_WITHOUT_ICONS = {"menu", "label", "title", "document"}
_IGNORED = -100


def ink_box(rgb: np.ndarray, box: list[float], inset: int) -> list[float] | None:
    """The box of what is drawn inside a box. A negative inset looks just outside it for the background."""
    x1, y1, x2, y2 = (
        max(0, round(box[0]) + inset),
        max(0, round(box[1]) + inset),
        *(round(v) - inset for v in box[2:]),
    )
    inside = rgb[y1:y2, x1:x2].astype(np.int16)
    if min(inside.shape[:2]) < 4:
        return None
    rim = np.concatenate([inside[0], inside[-1], inside[:, 0], inside[:, -1]])
    difference = np.abs(inside - np.median(rim, axis=0)).max(axis=2)
    x, y, width, height = cv2.boundingRect((difference > max(14, 0.25 * difference.max())).astype(np.uint8))
    return [x1 + x, y1 + y, x1 + x + width, y1 + y + height] if max(width, height) >= 4 else None


class Example:
    """A screen at its logical size."""

    def __init__(self, screen: Screen) -> None:
        labels, rgb = screen.labels, screen.pixels()
        scale = labels["scale"]
        self.rgb = cv2.resize(rgb, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
        self.exact = labels["exact_icons"]

        def logical(boxes: list) -> np.ndarray:
            return np.array(boxes, np.float32).reshape(-1, 4) / scale

        self.controls = [each for each in labels["elements"] if each["role"] != "icon"]
        self.boxes = logical([each["box"] for each in self.controls])
        self.overlays, self.unknown = logical(labels["overlays"]), logical(labels["unknown"])
        self.icons = self._icons(
            logical([each["box"] for each in labels["elements"] if each["role"] == "icon"])
        )
        roles = [each["role"] for each in self.controls]
        self._interest = np.cumsum([roles.count(role) ** -0.7 for role in roles])

    def _icons(self, listed: np.ndarray) -> np.ndarray:
        small = [box for box in listed.tolist() if max(box[2] - box[0], box[3] - box[1]) <= 100]
        inks = [ink_box(self.rgb, box, -1) for box in small]
        centres = (listed[:, :2] + listed[:, 2:]) / 2
        for control, box in zip(self.controls, self.boxes, strict=True):
            bare = control["role"] == "button" and not control["shows_text"] and not self.exact
            if bare and not ((centres > box[:2]) & (centres < box[2:])).all(axis=1).any():
                side = min(box[2:] - box[:2])
                ink = ink_box(self.rgb, box.tolist(), 1 if side < 21 else 3 if side < 30 else 4)
                if (
                    ink
                    and ink[2] - ink[0] <= min(64, max(20, 1.4 * (ink[3] - ink[1])))
                    and ink[3] - ink[1] <= 64
                ):
                    inks.append(ink)
        return np.array([ink for ink in inks if ink], np.float32).reshape(-1, 4)

    def window(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, int, int, int]:
        """A square of `size`, and the x, y and side of what it shows."""
        zoom = 1 if rng.random() < 0.55 else rng.uniform(0.72, 1.4)
        side, limits = round(size / zoom), np.array(self.rgb.shape[1::-1])
        corner = rng.uniform(0, limits) - side / 2
        if len(self.boxes) and rng.random() < 0.85:
            box = self.boxes[np.searchsorted(self._interest, rng.uniform(0, self._interest[-1]))]
            corner = rng.uniform(box[:2], box[2:]) - rng.uniform(0.1, 0.9, 2) * side
        x, y = np.clip(corner, 0, np.maximum(0, limits - side)).astype(int)
        rgb = self.rgb[y : y + side, x : x + side]
        rgb = cv2.copyMakeBorder(rgb, 0, side - rgb.shape[0], 0, side - rgb.shape[1], cv2.BORDER_REPLICATE)
        rgb = cv2.resize(rgb, (size, size), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
        return rgb, x, y, side

    def crop(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, ...]:
        rgb, x, y, side = self.window(rng, size)

        def cells(boxes: np.ndarray) -> np.ndarray:
            return (boxes - (x, y, x, y)) * (size / CELL / side)

        roles, flags, trust = self._dense(
            cells(self.boxes), cells(self.overlays), cells(self.unknown), size // CELL
        )
        return recoloured(rng, rgb), roles, flags, *_icon_targets(cells(self.icons), trust)

    def _dense(
        self, boxes: np.ndarray, overlays: np.ndarray, unknown: np.ndarray, side: int
    ) -> tuple[np.ndarray, ...]:
        """Roles; overlay, disabled and core; and how surely an unlisted icon is no icon."""
        roles, flags = np.zeros((side, side), np.int64), np.zeros((3, side, side), np.float32)
        trust = np.full((side, side), 1 if self.exact else 0.25, np.float32)
        for box in unknown:
            roles[_area(box)], trust[_area(box)] = _IGNORED, 0
        layers = np.full((side, side), -1)
        for layer, box in enumerate(overlays):
            layers[_area(box)] = layer
        flags[0] = layers >= 0
        for index in np.flatnonzero((boxes[:, 2:] > 0).all(axis=1) & (boxes[:, :2] < side).all(axis=1)):
            control, box = self.controls[index], boxes[index]
            holding = ((overlays[:, :2] - 1 <= box[:2]) & (box[2:] <= overlays[:, 2:] + 1)).all(axis=1)
            area = _area(box)
            seen = layers[area] <= np.flatnonzero(holding).max(initial=-1)  # A menu may cover part of it.
            roles[area][seen] = ROLES.index(control["role"])
            flags[1][area][seen], flags[2][area][seen] = control["disabled"], 0
            trust[area][seen] = self.exact or control["role"] in _WITHOUT_ICONS
            if control["role"] in SHAPED_ROLES:
                inset = min(1, (box[3] - box[1]) / 4)
                core = _area(box + np.array([inset, inset, -inset, -inset]))
                flags[2][core] = roles[core] == ROLES.index(control["role"])
        return roles, flags, trust


def _area(box: np.ndarray) -> tuple[slice, slice]:
    x1, y1, x2, y2 = (max(0, round(edge)) for edge in box.tolist())
    return slice(y1, y2), slice(x1, x2)


def _icon_targets(icons: np.ndarray, trust: np.ndarray) -> tuple[np.ndarray, ...]:
    side = len(trust)
    heat, shapes = np.zeros((side, side), np.float32), np.zeros((4, side, side), np.float32)
    middles = np.arange(side, dtype=np.float32) + 0.5
    centres, sizes = (icons[:, :2] + icons[:, 2:]) / 2, icons[:, 2:] - icons[:, :2]
    for index in np.flatnonzero(((centres >= 0) & (centres < side)).all(axis=1)):
        (x, y), (width, height) = centres[index], sizes[index]
        spread = max(0.7, max(width, height) / 6)
        bump = np.outer(*(np.exp(-(((middles - at) / spread) ** 2) / 2) for at in (y, x)))
        bump /= bump.max()
        rows, columns = np.nonzero(bump > np.maximum(heat, 0.2))
        shapes[0, rows, columns], shapes[1, rows, columns] = x - middles[columns], y - middles[rows]
        shapes[2, rows, columns], shapes[3, rows, columns] = width / SIZE_UNIT, height / SIZE_UNIT
        np.maximum(heat, bump, out=heat)
        trust[_area(icons[index])] = 1
    return heat, shapes, trust


def recoloured(rng: np.random.Generator, rgb: np.ndarray) -> np.ndarray:
    draws = rng.random(4)
    if draws[0] < 0.3:
        rgb = np.ascontiguousarray(rgb[..., rng.permutation(3)])
    if draws[1] < 0.12:
        rgb = 255 - rgb
    if draws[2] < 0.25:
        rgb = cv2.convertScaleAbs(rgb, alpha=rng.uniform(0.75, 1), beta=rng.uniform(0, 25))
    if draws[3] < 0.15:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))]
        rgb = cv2.imdecode(cv2.imencode(".jpg", rgb, quality)[1], cv2.IMREAD_COLOR)
    return rgb
