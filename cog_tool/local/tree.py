"""Adds an accessibility tree's names, roles and states to a reading, where the pixels bear them out.

Trees list controls that are covered, scrolled away or misplaced, so a node never becomes an element
unless something that fits it is drawn in its place.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from cog_tool.geometry import Box
from cog_tool.local.detector import ROLES
from cog_tool.local.element import Element, Rows, holds
from cog_tool.local.encoder import embed
from cog_tool.local.icons import as_pictured
from cog_tool.local.inventory import Reading
from cog_tool.local.labels import Label
from cog_tool.local.pixels import Memory
from cog_tool.local.words import words_of
from cog_tool.node import Node

_BOXED = ("field", "dropdown", "slider", "switch")
_TICKED = ("checkbox", "radio")
_LEAST_LIKENESS = 70
_LEAST_TOOLBAR, _LEAST_TOOLBAR_FIT = 3, 0.08
_joined = Memory[Reading](4)


def with_tree(reading: Reading, nodes: Sequence[Node]) -> Reading:
    """A new reading; the one given may be remembered, and stays as it is."""
    return _joined.recall((reading, *nodes), lambda: _join(reading, nodes)) if nodes else reading


def _join(reading: Reading, nodes: Sequence[Node]) -> Reading:
    rows, changed, added = Rows(reading.elements, reading.glyph), dict[Element, Element](), list[Element]()
    for node in sorted(
        _realigned(nodes, reading), key=lambda node: -node.box.area
    ):  # The smallest has the last word.
        inside = [each for each in rows.near(node.box) if holds(node.box, each.box)]
        if node.role in _BOXED:
            own = [each for each in rows.near(node.box) if each.is_field and each.box.iou(node.box) > 0.3]
            changed |= {each: _told(each, node) for each in inside if not each.is_icon and not each.is_field}
            changed |= {each: _told(each, node, node.name) for each in own}
            added += [] if own else _unseen_field(node, inside)
        elif texts := [each for each in inside if not (each.is_glyph or each.is_field)]:
            if _spells(node, texts):
                changed |= {each: _told(each, node) for each in inside if not each.is_field}
        elif mark := _mark(node, inside, reading.glyph):
            caption = _caption(node, rows, reading.glyph)
            changed[mark] = replace(_told(mark, node, "" if caption else node.name), owner=caption)
            changed |= {caption: _told(caption, node)} if caption else {}
    for element in (each for each in reading.elements if each.is_icon):
        told = changed.get(element, element)
        if told.owner in changed:
            changed[element] = replace(told, owner=changed[told.owner])
    return Reading(
        reading.size, reading.glyph, [changed.get(each, each) for each in reading.elements] + added
    )


def _realigned(nodes: Sequence[Node], reading: Reading) -> list[Node]:
    """A toolbar may be reported some way above or below itself, perhaps on top of another.

    Each row of named buttons goes to the nearby row of icons that looks most like those names.
    """
    toolbars, placed = defaultdict[int, list[Node]](list), list[Node]()
    for node in nodes:
        squarish = node.role in ("button", "checkbox") and node.name and node.box.width < 2 * node.box.height
        (toolbars[round(node.box.centre.y)] if squarish else placed).append(node)
    icons = Rows([each for each in reading.elements if each.is_icon], reading.glyph)
    for level, row in toolbars.items():
        shift = _best_shift(row, level, icons, reading.glyph) if len(row) >= _LEAST_TOOLBAR else 0
        placed += [
            replace(node, box=node.box._replace(y1=node.box.y1 + shift, y2=node.box.y2 + shift))
            for node in row
        ]
    return placed


def _best_shift(row: Sequence[Node], level: int, icons: Rows, glyph: float) -> float:
    matches = []  # Each icon above or below a button: how far off, and how much like its name.
    nearby = icons.near(Box(0, level - 6 * glyph, 0, level + 6 * glyph))
    for node, name in zip(row, as_pictured(embed([node.name for node in row])), strict=True):
        matches += [
            (icon.box.centre.y - level, max(0, float(icon.picture.vector @ name)) ** 2)
            for icon in nearby
            if icon.picture and node.box.x1 < icon.box.centre.x < node.box.x2
        ]

    def likeness(shift: float) -> float:
        return sum(fit for offset, fit in matches if abs(offset - shift) < glyph / 2)

    best = max((offset for offset, _ in matches), key=likeness, default=0)
    convincing = likeness(best) > max(2 * likeness(0), _LEAST_TOOLBAR_FIT * len(row))
    return best if convincing else 0


def _told(element: Element, node: Node, name: str = "") -> Element:
    """`name` is given to an element that shows no words, or to a field whose caption was not seen."""
    seen = {**element.seen, **{role: float(role == node.role) for role in ROLES}}
    seen |= {"disabled": float(not node.enabled), "overlay": float(node.in_front)}
    # A dropdown is often named after its value, and then its caption says more.
    captioned = (
        element.is_field and element.label.text and (node.role == "dropdown" or _spells(node, [element]))
    )
    named = bool(words_of(name)) and not captioned
    label = replace(Label.empty(element.box), text=name, centres=(element.box.centre.x,) * len(name))
    traits = element.traits | {"in_tree"} | ({"named_by_tree"} if named else set())
    return replace(element, seen=seen, traits=traits, node=node, label=label if named else element.label)


def _spells(node: Node, texts: Sequence[Element]) -> bool:
    shown, name = " ".join(word for each in texts for word in each.names[0]), " ".join(words_of(node.name))
    return not name or fuzz.partial_ratio(shown, name) >= _LEAST_LIKENESS or len(texts) > 2


def _mark(node: Node, inside: Sequence[Element], glyph: float) -> Element | None:
    """The icon or lone character of a control without words. It must sit where the control would draw it."""
    marks = [
        each
        for each in inside
        if not each.is_field and abs(each.box.centre.y - node.box.centre.y) < 0.7 * glyph
    ]
    if node.role not in ("button", "link", "tab", *_TICKED) or node.box.width > 4 * node.box.height:
        return None
    return max(marks, key=lambda each: (each.is_icon, each.box.area), default=None)


def _caption(node: Node, rows: Rows, glyph: float) -> Element | None:
    """A web page's tick box is a node without the label beside it."""
    beside = (
        each
        for each in (rows.near(node.box) if node.role in _TICKED and node.name else ())
        if not (each.is_glyph or each.is_field)
        and each.box.same_row(node.box)
        and each.box.gap(node.box) < 3 * glyph
    )
    return next((each for each in beside if _spells(node, [each])), None)


def _unseen_field(node: Node, inside: Sequence[Element]) -> list[Element]:
    """One whose outline was missed counts if the detector at least takes its contents for a field's."""
    shown = [each for each in inside if sum(each.seen[role] for role in _BOXED) > 0.2]
    if not shown:
        return []
    value = next((each for each in shown if not each.is_icon), None)
    blank = Element(node.box, Label.empty(node.box), {"field"}, seen=shown[0].seen, value=value)
    return [_told(blank, node, node.name)]
