"""A reading's elements without repeats and scraps, for an agent to read."""

from __future__ import annotations

import numpy as np

from cog_tool.local.element import Element
from cog_tool.local.inventory import Reading
from cog_tool.local.panels import BoxIndex

_SURE_ICON = 0.4


def listed(reading: Reading) -> list[Element]:
    values = {each.value for each in reading.elements if each.value}
    digits = BoxIndex([each.box for each in reading.elements if _is_number(each)])
    places = {
        each.box: each
        for each in reversed(reading.elements)
        if each not in values
        and _is_worth_listing(each)
        and not (each.is_icon and not each.node and digits.touching(each.box.padded(-2)))
    }
    kept = set(places.values())
    members = np.array([each in kept for each in reading.elements], bool)
    return [reading.elements[index] for row in reading.lines(members, axis=1) for index in row]


def _is_number(element: Element) -> bool:
    """The detector takes some digits for icons, but few icons are read as digits so surely."""
    return element.label.text.isdigit() and element.label.confidence > 0.97


def _is_worth_listing(element: Element) -> bool:
    if element.is_icon and element.picture:
        alone = not element.owner and not element.traits & {"in_field", "in_text"}
        return "named_by_tree" in element.traits or (alone and element.picture.sureness >= _SURE_ICON)
    return _is_number(element) or not element.traits & {
        "on_icon",
        "shortcut",
        "wrapped",
        "second_field",
        "has_field",
    }
