"""Shows a rendered icon as a screen would: small, in a theme's colours, beside other things."""

from __future__ import annotations

import cv2
import numpy as np

from cog_tool.geometry import Box
from cog_tool.local.icons import cut_out
from training.lexicon import pick

_SIZES = (11, 12, 14, 16, 16, 16, 16, 18, 20, 22, 24, 24, 24, 32, 48)
_PAD = 10


def staged(rng: np.random.Generator, rgba: np.ndarray, native: int) -> np.ndarray:
    draws = rng.random(12)
    size = native if native and draws[0] < 0.8 else pick(rng, _SIZES)
    stretch = rng.uniform(0.88, 1.12) if not native and draws[1] < 0.3 else 1
    shape = (max(8, round(size * stretch)), size)
    small = cv2.resize(cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA), shape, interpolation=cv2.INTER_AREA)
    alpha, colour = small[..., 3:] / np.float32(255), small[..., :3].astype(np.float32)
    one_colour = _has_one_colour(rgba)
    dark = draws[2] < (0.4 if one_colour else 0.25)
    background = (rng.uniform(15, 85) if dark else rng.uniform(205, 255)) + rng.normal(0, 4, 3)
    if draws[3] < 0.08:
        background = rng.uniform(0, 150, 3) if dark else rng.uniform(170, 255, 3)
    if one_colour:
        ink = rng.uniform(190, 255) if dark else rng.uniform(0, 110)
        tint = np.clip(ink + rng.normal(0, 70 if draws[4] < 0.15 else 4, 3), 0, 255)
        alpha = alpha ** np.float32(rng.uniform(0.6, 1.5))  # Thinner or bolder strokes.
        colour = alpha * tint.astype(np.float32)
    elif dark and _is_line_art(small):
        grey = np.ptp(colour, axis=2, keepdims=True) < 40 * alpha
        colour = np.where(
            grey, 255 * alpha - colour, colour
        )  # As a dark theme recolours all but the accents.
    if draws[5] < 0.12:  # Disabled.
        fade = np.float32(rng.uniform(0.3, 0.6))
        colour, alpha = colour.mean(axis=2, keepdims=True) * fade, alpha * fade
    canvas = np.empty((shape[1] + 2 * _PAD, shape[0] + 2 * _PAD, 3), np.float32)
    canvas[:] = background
    if draws[6] < 0.3:
        _clutter(rng, canvas, background + (1 if dark else -1) * rng.uniform(15, 150))
    inside = canvas[_PAD:-_PAD, _PAD:-_PAD]
    inside[:] = inside * (1 - alpha) + colour
    screen = np.clip(canvas, 0, 255).astype(np.uint8)
    if draws[7] < 0.12:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))]
        screen = cv2.imdecode(cv2.imencode(".jpg", screen, quality)[1], cv2.IMREAD_COLOR)
    if draws[8] < 0.12:
        screen = cv2.GaussianBlur(screen, (3, 3), rng.uniform(0.4, 0.7))
    x, y, width, height = cv2.boundingRect((alpha > 0.25 * alpha.max()).astype(np.uint8))
    box = np.array(Box.from_xywh(x + _PAD, y + _PAD, width, height)) + rng.normal(0, 0.045 * size, 4)
    return cut_out(screen, Box(*box.tolist()))


def _has_one_colour(rgba: np.ndarray) -> bool:
    solid = cv2.inRange(rgba, (0, 0, 0, 64), (255, 255, 255, 255))
    return cv2.meanStdDev(rgba, mask=solid)[1][:3].max() < 6


def _is_line_art(premultiplied: np.ndarray) -> bool:
    return premultiplied[..., 3].mean() < 110


def _clutter(rng: np.random.Generator, canvas: np.ndarray, shade: np.ndarray) -> None:
    """A button's frame, a separator, or the start of a label."""
    height, width = canvas.shape[:2]
    gap, colour = int(rng.integers(1, 6)), shade.tolist()
    kind = rng.integers(3)
    if kind == 0:
        cv2.rectangle(canvas, (_PAD - gap, _PAD - gap), (width - _PAD + gap, height - _PAD + gap), colour)
    elif kind == 1:
        canvas[:, pick(rng, (_PAD - gap, width - _PAD + gap))] = shade
    else:
        corner = (width - _PAD + gap, height // 2 + 5)
        letters = np.zeros((height, width), np.uint8)
        cv2.putText(letters, chr(rng.integers(65, 91)), corner, cv2.FONT_HERSHEY_PLAIN, 1, 255)
        canvas[letters > 100] = shade
