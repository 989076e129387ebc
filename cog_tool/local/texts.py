"""The text on a screen as elements, and what its wording and surroundings say about each."""

from __future__ import annotations

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cog_tool.geometry import Box
from cog_tool.local.element import SHORTCUT, Element, Rows, holds
from cog_tool.local.labels import MENU_TITLES, Label
from cog_tool.local.panels import BoxIndex, Panel, is_control
from cog_tool.local.words import words_of


def text_elements(labels: Sequence[Label], panels: Sequence[Panel], glyph: float) -> list[Element]:
    panels = sorted(panels, key=lambda panel: panel.box.area)
    index = BoxIndex([panel.box for panel in panels])
    texts = _with_wrapped_labels(
        [
            Element(label.box, label, {"on_icon"} if label.on_icon else set())
            for label in labels
            if words_of(label.text)
        ],
        index,
        glyph,
    )
    rows = Rows(texts, glyph)
    for panel in (each for each in panels if is_control(each, glyph)):
        _note_frame(panel, [text for text in rows.near(panel.box) if holds(panel.box, text.box)], glyph)
    for tick in (each.box for each in panels if each.box.height <= 3 * glyph):
        for text in rows.near(tick) if 0.8 < tick.width / tick.height < 1.25 else ():
            if tick.same_row(text.box) and -3 * glyph < text.box.x1 - tick.x1 < 5 * glyph:
                text.traits.add("tickable")
    for text in texts:
        wide = (box for box in _around(text.box, index) if box.width > 2.5 * text.box.width + 12 * glyph)
        text.pane = text.pane or next(wide, None)
        _note_wording(text)
    for text in texts:
        _note_row(text, rows, glyph)
    for surface in _by_surface(texts, index).values():
        _note_typed_text(surface)
    return texts


def _around(box: Box, panels: BoxIndex) -> list[Box]:
    """The panels that hold it, smallest first."""
    return [panel for panel in panels.touching(box) if holds(panel, box)]


def _by_surface(texts: Sequence[Element], index: BoxIndex) -> dict[Box | None, list[Element]]:
    surfaces: dict[Box | None, list[Element]] = {}
    for text in texts:
        surfaces.setdefault(next(iter(_around(text.box, index)), None), []).append(text)
    return surfaces


def _note_frame(panel: Panel, inside: Sequence[Element], glyph: float) -> None:
    worded = [text for text in inside if not text.is_glyph] or inside
    if len(worded) == 2:  # A title bar's buttons are often read as a short word.
        worded = [
            text for text in worded if len(text.label.text) > 5 or panel.box.x2 - text.box.x2 > 2 * glyph
        ]
    if len(worded) != 1 or worded[0].traits & {"button", "title", "value"}:
        return
    text, box = worded[0], panel.box
    centred = abs(text.box.centre.x - box.centre.x) < max(2 * glyph, box.width * 0.12)
    if box.height < text.box.height * 0.7:
        return
    if centred and panel.marked_ends and box.width > max(24 * glyph, text.box.width + 14 * glyph):
        text.traits.add("title")
        text.pane = box
    elif centred or box.height <= 9 * glyph:
        text.traits.add("button" if centred else "value")


def _note_wording(text: Element) -> None:
    label = text.label
    traits = {
        "glyph": text.is_glyph,
        "caption": label.text.endswith((":", "：")),
        "shortcut": bool(SHORTCUT.fullmatch(label.text)),
        "prose": len(text.names[0]) > 8
        or label.text[0].islower()
        or bool(re.search(r"[a-z][.,;]( |$)", label.text)),
        "command": label.text.endswith(("..", "…")),
    }
    text.traits |= {name for name, present in traits.items() if present}


def _note_row(text: Element, rows: Rows, glyph: float) -> None:
    level = [other for other in rows.near(text.box) if other.box.same_row(text.box)]
    if any("shortcut" in other.traits and 0 < other.box.x1 - text.box.x2 < 45 * glyph for other in level):
        text.traits.add("command")
    peers = [other for other in level if other.pane == text.pane and not other.traits & {"glyph", "shortcut"}]
    text.row = sorted(peers, key=lambda other: other.box.x1)
    if any("button" in other.traits and other.box.gap(text.box) < 16 * glyph for other in level):
        text.traits.add("by_a_button")
    close = [other for other in level if other.box.gap(text.box) < 45 * glyph]
    if sum(other.label.text.casefold() in MENU_TITLES for other in close) >= 2 and len(text.names[0]) <= 2:
        text.traits |= set() if text.traits & {"button", "command", "glyph"} else {"menu"}
    if len(text.row) >= 2 and not any(
        other.traits & {"caption", "tickable", "menu", "button"} for other in text.row
    ):
        text.traits.add("tab")


def _with_wrapped_labels(texts: Sequence[Element], index: BoxIndex, glyph: float) -> list[Element]:
    """A label on two lines is one label: the second line of "Don't Save" is no Save button."""
    elements = []
    for surface, inside in _by_surface(texts, index).items():
        lines = sorted((text for text in inside if not text.is_glyph), key=lambda text: text.box.y1)
        small = surface and surface.height <= 16 * glyph and 2 <= len(lines) <= 3
        if small and all(_continues(upper, lower, 1) for upper, lower in itertools.pairwise(lines)):
            elements.append(_joined(lines))
            continue
        elements += inside
        # With no frame to tell, an isolated pair is offered whole, and its halves are not trusted.
        rows = Rows(lines, glyph)
        pairs = [
            (upper, lower)
            for upper in lines
            for lower in rows.near(upper.box)
            if _continues(upper, lower, 0.4)
        ]
        uses = Counter(itertools.chain(*pairs))
        for pair in pairs:
            if all(uses[line] == 1 for line in pair):
                elements.append(_joined(pair))
                elements[-1].traits.add("wrapped")
                for line in pair:
                    line.traits |= {"half"} if abs(pair[0].box.x1 - pair[1].box.x1) > 2 else set()
    return elements


def _continues(upper: Element, lower: Element, widest_gap: float) -> bool:
    first, second = upper.box, lower.box
    stacked = -0.4 < (second.y1 - first.y2) / first.height < widest_gap
    return stacked and abs(first.centre.x - second.centre.x) <= max(3, first.height / 5)


def _joined(lines: Sequence[Element]) -> Element:
    box, text = Box.enclosing(line.box for line in lines), " ".join(line.label.text for line in lines)
    return Element(
        box, replace(lines[0].label, box=box, text=text, centres=(box.centre.x,) * len(text), line=text)
    )


def _note_typed_text(surface: Sequence[Element]) -> None:
    """An editor or a terminal gives itself away by its fixed-width letters."""
    plain = [text for text in surface if len(text.label.text) >= 4 and "wrapped" not in text.traits]
    if len({len(text.label.text) for text in plain}) < 3:
        return
    pitch = statistics.median(text.box.width / (len(text.label.text) - 0.2) for text in plain)
    misfits = [abs(text.box.width / pitch - (len(text.label.text) - 0.2)) for text in plain]
    fixed = sum(
        misfit < 0.25 + 0.01 * len(text.label.text) for misfit, text in zip(misfits, plain, strict=True)
    )
    if fixed >= max(3, 0.75 * len(plain)):
        for text in surface:
            text.traits |= set() if text.traits & {"menu", "button", "tickable"} else {"typed"}
