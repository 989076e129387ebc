"""Reads a screenshot into elements, and remembers the last few."""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import replace

import cv2
import numpy as np
from PIL.Image import Image

from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.images import fingerprint
from cog_tool.local import controls, ocr
from cog_tool.local.colours import colours_in
from cog_tool.local.detector import detect
from cog_tool.local.icons import read_icons
from cog_tool.local.inventory import Reading
from cog_tool.local.labels import split_line
from cog_tool.local.panels import BoxIndex, Panel, find_panels, is_control
from cog_tool.local.pixels import Memory, Pixels, area_of, digest, pixels_of
from cog_tool.local.runtime import own_thread
from cog_tool.local.scale import glyph_height, shrink_for
from cog_tool.local.texts import text_elements
from cog_tool.local.window_buttons import note_window_buttons

_SURE_ICON = 0.35

_readings = Memory[Reading](4)
_waiting: list[Future[Reading]] = []


def read_screen(image: Image) -> Reading:
    return _readings.get(fingerprint(image)) or own_thread("reading").submit(_recall, image).result()


def read_soon(image: Image) -> None:
    """In the background, so that a later `read_screen` is quick. Only the latest screen waits its turn."""
    for waiting in _waiting:
        waiting.cancel()
    _waiting[:] = [own_thread("reading").submit(_recall, image)]


def _recall(image: Image) -> Reading:
    rgb = pixels_of(image)  # Filed under its own digest, in case the caller has drawn on the image since.
    return _readings.recall(digest(rgb), lambda: _read(rgb))


def _read(rgb: Pixels) -> Reading:
    """Each step remembers its results by their pixels, so only what has changed is worked out again."""
    size, grey = Size(rgb.shape[1], rgb.shape[0]), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    glyph = glyph_height(grey)
    finding_panels = own_thread("panels").submit(_panels, grey, glyph)
    detection = detect(_shrunk(rgb, glyph), size)
    panels = finding_panels.result()
    lines = ocr.read_lines(rgb, grey, detection.lines + _missed_keys(grey, panels, detection.lines, glyph))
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
    return Reading(size, glyph, elements)


def _shrunk(pixels: Pixels, glyph: float) -> Pixels:
    if (shrink := shrink_for(glyph)) == 1:
        return pixels
    size = Size(pixels.shape[1], pixels.shape[0]).scaled(1 / shrink)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _panels(grey: Pixels, glyph: float) -> list[Panel]:
    if (small := _shrunk(grey, glyph)) is grey:
        return find_panels(grey, glyph)
    frame = Frame(Size(*grey.shape[::-1]).box, Size(*small.shape[::-1]))
    panels = find_panels(small, glyph / shrink_for(glyph))
    return [replace(panel, box=Box(*frame.box_to_outer(panel.box).whole)) for panel in panels]


def _missed_keys(grey: Pixels, panels: list[Panel], lines: list[Box], glyph: float) -> list[Box]:
    """The detector often overlooks a lone character, as on a keypad. Its button gives it away."""
    missed, read = [], np.zeros(grey.shape, bool)
    for line in lines:
        read[area_of(line)] = True
    for panel in panels:
        box = panel.box
        key_like = 3 * glyph <= box.height <= 14 * glyph and 0.8 <= box.width / box.height <= 4
        if key_like and panel.fill < 0.998 and not read[area_of(box)].any():
            x1, y1, x2, y2 = box.padded(-3).whole
            ink = np.abs(grey[y1:y2, x1:x2] - np.float32(panel.shade)) > 60
            x, y, width, height = cv2.boundingRect(ink.astype(np.uint8))
            mark = Box.from_xywh(x1 + x, y1 + y, width, height).padded(glyph / 2).overlap(box)
            # A dot, enlarged to a line's height, would be read as a 1.
            if max(width, height) > 0.6 * glyph and mark and abs(mark.centre.x - box.centre.x) < glyph:
                missed.append(Box(*mark.whole))
    return missed


def line_at(image: Image, point: Point) -> str:
    """The line of text under a point, without reading the whole screen."""
    strip = Box(point.x - 800, point.y - 64, point.x + 800, point.y + 64).overlap(Size(*image.size).box)
    if strip is None:
        return ""
    rgb = np.asarray(image.crop(strip.whole))
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    inner = Point(point.x - strip.x1, point.y - strip.y1)
    lines = detect(_shrunk(rgb, glyph_height(grey)), strip.size).lines
    boxes = [box for box in lines if box.contains(inner)]
    return " ".join(line.text for line in ocr.read_lines(rgb, grey, boxes))
