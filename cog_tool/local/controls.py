"""Controls with no words of their own (fields, sliders, switches, icons), and the words that go with them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cog_tool.geometry import Box
from cog_tool.local.detector import Detection
from cog_tool.local.element import Element, Rows, holds
from cog_tool.local.icons import Picture
from cog_tool.local.labels import Label
from cog_tool.local.panels import BoxIndex, Panel, is_control
from cog_tool.local.words import WORD

_NEVER_CAPTIONS = ("button", "menu", "field", "dropdown", "title", "tab", "header")


def fields(
    texts: Sequence[Element], panels: Sequence[Panel], detection: Detection, glyph: float
) -> list[Element]:
    """Each goes by the caption to its left or above it, and appears once for each that it has."""
    rows = Rows([text for text in texts if not text.is_glyph or text.label.text.isdigit()], glyph)
    elements, taken = [], set[tuple[Element, str]]()
    for box in sorted(_field_boxes(panels, detection, glyph)):
        roomy = box.padded(3)
        inside = [text for text in rows.near(box) if holds(roomy, text.box)]
        value = min(inside, key=lambda text: text.box.x1, default=None)
        several_lines = (
            {"multi_line"} if value and not all(value.box.same_row(each.box) for each in inside) else set()
        )
        for text in inside:
            text.traits |= several_lines
        blank = Element(
            box, Label.empty(box), {"field"} | several_lines, seen=detection.within(box), value=value
        )
        captioned = []
        for side, caption in _captions(
            box, [t for t in rows.near(box.padded(5 * glyph)) if t not in inside], glyph
        ):
            if (caption, side) not in taken:
                # A slider shares its caption with the number box after it.
                taken |= set() if blank.role == "slider" else {(caption, side)}
                traits = blank.traits | {side} | (caption.traits & {"caption", "tickable"})
                traits |= {"far"} if caption.box.gap(box) > 25 * glyph else set()
                captioned.append(
                    (caption, replace(blank, label=caption.label, traits=traits, pane=caption.pane))
                )
                caption.traits.add("has_field")
        elements += captioned or [(blank, blank)]
    for caption, element in elements:
        if "under" in element.traits and (caption, "beside") in taken:
            element.traits.add("second_field")
    return [element for _, element in elements]


def _field_boxes(panels: Sequence[Panel], detection: Detection, glyph: float) -> list[Box]:
    """A flat rectangle gives an exact box, and the detector finds those that have none."""

    def is_field(panel: Panel) -> bool:
        if not is_control(panel, glyph) or panel.box.width < 1.1 * panel.box.height:
            return False
        seen = detection.within(panel.box)
        return seen["field"] + seen["dropdown"] > 0.4

    flat = [panel.box for panel in panels if is_field(panel)]
    index = BoxIndex(flat)
    shaped = (box for box in detection.shapes() if box.width > 3 * glyph)
    return flat + [box for box in shaped if not any(_overlaps(box, other) for other in index.touching(box))]


def _overlaps(first: Box, second: Box) -> bool:
    common = first.overlap(second)
    return common is not None and common.area > 0.4 * min(first.area, second.area)


def _captions(box: Box, texts: Sequence[Element], glyph: float) -> Iterator[tuple[str, Element]]:
    texts = [text for text in texts if not text.is_glyph]
    left = [text for text in texts if text.box.same_row(box) and 0 <= box.x1 + 6 - text.box.x2 < 110 * glyph]
    above = [
        text
        for text in texts
        if 0 <= box.y1 + 6 - text.box.y2 < 4 * glyph and abs(text.box.x1 - box.x1) < 4 * glyph
    ]
    for side, captions in (("beside", left), ("under", above)):
        caption = min(captions, key=lambda text: text.box.gap(box), default=None)
        if caption and (
            "caption" in caption.traits or sum(caption.seen[role] for role in _NEVER_CAPTIONS) < 0.6
        ):
            yield side, caption


def icons(
    pictures: Sequence[Picture], others: Sequence[Element], detection: Detection, glyph: float
) -> list[Element]:
    """An icon beside or above a label lends it its picture, and one in a field lends it to the field."""
    rows = Rows([each for each in others if each.is_field or not each.is_glyph], glyph)
    elements = []
    for (box, _), picture in zip(detection.icons, pictures, strict=True):
        icon = Element(box, Label.empty(box), {"icon"}, seen=detection.within(box), picture=picture)
        reach = box.padded(3 * glyph)
        beside = (other for other in rows.near(reach) if other.box.same_column(reach))
        for other in sorted(beside, key=lambda other: other.box.gap(box)):
            if other.box.gap(box) > 3 * glyph:
                break
            if other.is_field and other.box.contains(box.centre):
                icon.traits.add("in_field")
                other.picture = other.picture or picture
            elif not other.is_field and not icon.owner and _decorates(icon, other, glyph):
                icon.owner, other.picture = other, other.picture or picture
            elif not other.is_field and other.box.contains(box.centre):
                icon.traits.add("in_text")
        elements.append(icon)
    return elements


def _decorates(icon: Element, text: Element, glyph: float) -> bool:
    before = icon.box.same_row(text.box) and -2 <= text.box.x1 - icon.box.x2 < 2.2 * glyph
    over = abs(icon.box.centre.x - text.box.centre.x) < glyph and -2 <= text.box.y1 - icon.box.y2 < 2 * glyph
    ticks = before and icon.role in ("checkbox", "radio") and text.role in ("label", "checkbox", "radio")
    return ticks or ((before or over) and icon.role == text.role)


def inline_links(texts: Sequence[Element], detection: Detection) -> list[Element]:
    """The runs of words in a longer line that the detector takes for a link."""
    links = []
    for text in texts:
        label = text.label
        if len(text.names[0]) < 3 or not 0.03 < text.seen["link"] < 0.85 or "wrapped" in text.traits:
            continue
        words = [
            (m.span(), detection.within(label.span(*m.span()))["link"] > 0.5)
            for m in WORD.finditer(label.text)
        ]
        for linked, run in itertools.groupby(words, key=lambda word: word[1]):
            spans = [span for span, _ in run]
            start, end = spans[0][0], spans[-1][1]
            if linked and len(spans) < len(words) and (box := label.span(start, end)).area > 0:
                part = replace(label, box=box, text=label.text[start:end], centres=label.centres[start:end])
                links.append(Element(box, part, {"inline"}, text.pane, seen=detection.within(box)))
    return links
