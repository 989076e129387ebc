"""Reads a screenshot into elements, and remembers the last few."""

from __future__ import annotations

import hashlib
import threading
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
import numpy as np
from PIL.Image import Image

from cog_tool.errors import InputError
from cog_tool.geometry import Box, Point, Size
from cog_tool.local import controls, ocr
from cog_tool.local.colours import colours_in
from cog_tool.local.detector import detect
from cog_tool.local.icons import read_icons
from cog_tool.local.inventory import Reading
from cog_tool.local.labels import split_line
from cog_tool.local.panels import BoxIndex, Panel, find_panels, is_control
from cog_tool.local.patches import Pixels
from cog_tool.local.texts import text_elements
from cog_tool.local.window_buttons import note_window_buttons

MAX_LINES = 20_000
_REMEMBERED = 8
_SURE_ICON = 0.35
_LINE_IN_GLYPHS = 2.25


_readings: OrderedDict[tuple[tuple[int, int], bytes], Reading] = OrderedDict()
_lock = threading.Lock()  # One reading already uses every core.
_background = ThreadPoolExecutor(1)
_waiting: list[Future[Reading]] = []


def read_screen(image: Image) -> Reading:
    rgb = np.asarray(image)
    key = (image.size, hashlib.sha256(rgb.data).digest())
    with _lock:
        _readings[key] = reading = _readings.pop(key, None) or _read(rgb)
        if len(_readings) > _REMEMBERED:
            _readings.popitem(last=False)
        return reading


def read_soon(image: Image) -> None:
    """In the background, so that a later `read_screen` is quick. Only the latest screen waits its turn."""
    for waiting in _waiting:
        waiting.cancel()
    _waiting[:] = [_background.submit(read_screen, image)]


def _read(rgb: Pixels) -> Reading:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    glyph = ocr.glyph_height(grey)
    boxes = ocr.detect_lines(rgb, glyph)
    if len(boxes) > MAX_LINES:
        raise InputError(
            f"the image holds {len(boxes)} lines of text; the limit is {MAX_LINES}. Give a region"
        )
    panels = find_panels(grey, glyph)
    lines = ocr.read_lines(rgb, grey, boxes + _missed_keys(grey, panels, boxes, glyph))
    glyph = _glyph_from_lines(lines, glyph)
    detection = detect(rgb, glyph)
    frames = BoxIndex([panel.box for panel in panels if is_control(panel, glyph)])
    icons = BoxIndex([box for box, sureness in detection.icons if sureness >= _SURE_ICON])
    labels = [
        label
        for line in lines
        for label in split_line(grey, line, frames.touching(line.box), icons.touching(line.box))
    ]
    elements = text_elements(labels, panels, glyph)
    for text in elements:
        text.seen = detection.within(text.box)
    elements += controls.fields(elements, panels, detection, glyph) + controls.inline_links(
        elements, detection
    )
    elements += controls.icons(read_icons(rgb, detection.icons), elements, detection, glyph)
    note_window_buttons(elements, glyph)
    for element in elements:
        element.colours = colours_in(rgb, element.box.padded(glyph / 4))
    return Reading(Size(rgb.shape[1], rgb.shape[0]), glyph, elements)


def _glyph_from_lines(lines: list[ocr.Line], guess: float) -> float:
    """The guess from blobs is low on a HiDPI screen whose icons have letter-sized parts."""
    heights = [line.box.height for line in lines if len(line.text) > 3]
    measured = float(np.percentile(heights, 30)) / _LINE_IN_GLYPHS if heights else 0
    return measured if measured > max(11, 1.15 * guess) else guess


def _missed_keys(grey: Pixels, panels: list[Panel], lines: list[Box], glyph: float) -> list[Box]:
    """The detector often overlooks a lone character, as on a keypad. Its button gives it away."""
    missed, read = [], np.zeros(grey.shape, bool)
    for line in lines:
        read[_area(line)] = True
    for panel in panels:
        box = panel.box
        key_like = 3 * glyph <= box.height <= 14 * glyph and 0.8 <= box.width / box.height <= 4
        if key_like and panel.fill < 0.998 and not read[_area(box)].any():
            x1, y1, x2, y2 = box.padded(-3).whole
            ink = np.abs(grey[y1:y2, x1:x2] - np.float32(panel.shade)) > 60
            x, y, width, height = cv2.boundingRect(ink.astype(np.uint8))
            mark = Box.from_xywh(x1 + x, y1 + y, width, height).padded(glyph / 2).overlap(box)
            # A dot, enlarged to a line's height, would be read as a 1.
            if max(width, height) > 0.6 * glyph and mark and abs(mark.centre.x - box.centre.x) < glyph:
                missed.append(Box(*mark.whole))
    return missed


def _area(box: Box) -> tuple[slice, slice]:
    x1, y1, x2, y2 = box.whole
    return slice(y1, y2), slice(x1, x2)


def line_at(image: Image, point: Point) -> str:
    """The line of text under a point, without reading the whole screen."""
    strip = Box(point.x - 800, point.y - 64, point.x + 800, point.y + 64).overlap(Size(*image.size).box)
    if strip is None:
        return ""
    rgb = np.asarray(image.crop(strip.whole))
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    inner = Point(point.x - strip.x1, point.y - strip.y1)
    boxes = [box for box in ocr.detect_lines(rgb, ocr.glyph_height(grey)) if box.contains(inner)]
    return " ".join(line.text for line in ocr.read_lines(rgb, grey, boxes))
