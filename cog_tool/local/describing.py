"""Words for a place on the screen: the shortest request that leads the on-device grounder back to it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from cog_tool.geometry import Box, Size
from cog_tool.grounder import Answer
from cog_tool.local.element import Element
from cog_tool.local.inventory import Reading

_NOUNS = {"field": "field", "menu": "menu", "button": "button", "tickable": "checkbox"}
_NEIGHBOURS = 4


def describe_place(reading: Reading, place: Box, ground: Callable[[str], Answer]) -> tuple[str, bool]:
    """The instruction, and whether grounding it finds that place."""
    element = _element_at(reading, place)
    if element is None:
        return _unlabelled(reading, place), False
    phrasings = list(_phrasings(reading, element))
    for phrasing in phrasings:
        answer = ground(phrasing)
        if answer.status == "found" and element.box.contains(answer.candidates[0].point):
            return phrasing, True
    return f"{phrasings[0]} {_whereabouts(place, reading.size)}", False


def _element_at(reading: Reading, place: Box) -> Element | None:
    """A field before the value written in it, then the nearest to the middle."""
    reach = place if place.area else place.padded(reading.glyph)
    touched = [
        each
        for each in reading.elements
        if (reach.contains(each.box.centre) or each.box.overlap(Box.around(place.centre, reading.glyph / 2)))
        and not each.traits & {"shortcut", "second_field", "far", "on_icon", "in_text"}
        and (each.label.text or (each.picture and each.is_icon and not each.owner))
        and ("glyph" not in each.traits or ("button" in each.traits and each.label.text.isdigit()))
    ]
    middle = Box.around(place.centre, 0)
    return min(
        touched, key=lambda each: (not each.is_field, each.is_icon, each.box.gap(middle)), default=None
    )


def _name(element: Element) -> str:
    return element.text.replace('"', "'").rstrip(".…:： ") or element.text


def _phrasings(reading: Reading, element: Element) -> Iterator[str]:
    noun = next((noun for trait, noun in _NOUNS.items() if trait in element.traits), None)
    plain = f'click the "{_name(element)}" {noun}' if noun else f'click "{_name(element)}"'
    plain = f"click the {element.title}" if element.is_icon else plain
    yield plain
    titles = [each for each in reading.elements if "title" in each.traits and each.box.y2 < element.box.y1]
    for title in sorted(titles, key=lambda each: each.box.gap(element.box))[:1]:
        yield f'{plain} in the "{_name(title)}" window'
    for neighbour in _neighbours(reading, element.box):
        if neighbour.label is not element.label:
            yield f'{plain} {_relation(element.box, neighbour.box)} "{_name(neighbour)}"'


def _neighbours(reading: Reading, box: Box) -> list[Element]:
    aligned = [
        each
        for each in reading.elements
        if (each.box.same_row(box) or each.box.same_column(box))
        and not each.box.overlap(box)
        and not each.traits & {"glyph", "field", "icon", "prose", "shortcut"}
    ]
    return sorted(aligned, key=lambda each: each.box.gap(box))[:_NEIGHBOURS]


def _relation(box: Box, anchor: Box) -> str:
    if box.same_row(anchor):
        return "to the right of" if box.centre.x > anchor.centre.x else "to the left of"
    return "under" if box.centre.y > anchor.centre.y else "above"


def _unlabelled(reading: Reading, place: Box) -> str:
    close = [each for each in _neighbours(reading, place) if each.box.gap(place) < 12 * reading.glyph]
    beside = f' {_relation(place, close[0].box)} "{_name(close[0])}"' if close else ""
    return f"click the unlabelled control{beside} {_whereabouts(place, reading.size)}"


def _whereabouts(place: Box, size: Size) -> str:
    row = ("top", "", "bottom")[min(2, int(3 * place.centre.y / size.height))]
    column = ("left", "", "right")[min(2, int(3 * place.centre.x / size.width))]
    return f"at the {f'{row} {column}'.strip() or 'centre'}"
