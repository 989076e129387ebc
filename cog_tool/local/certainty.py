"""What must hold, whatever the ranker's score, before an element may be `found` and so clicked."""

from __future__ import annotations

import functools
from typing import Literal

from cog_tool.local.element import Element
from cog_tool.local.features import Evidence
from cog_tool.local.vocabulary import BOXED_ROLES
from cog_tool.local.words import SMALL_WORDS, stem

Grounds = Literal["label", "icon", "meaning", "doubted"]
"""Why an element is taken to be the one meant; `doubted` where something speaks against it."""

_ASKED_FOR = (
    "verbatim misspelt role_fit action_fit context_fit best_place best_mentioned_place in_order colour_fit"
).split()
_COMPANY = "said_to_left said_to_right said_in_row said_above said_below".split()
_SAME_PICTURE = 0.9


def grounds_for(evidence: Evidence, index: int) -> Grounds:
    element, fact = evidence.elements[index], functools.partial(evidence.of, index)
    if _is_misplaced(evidence, index) or evidence.request.has_loose_ends:
        return "doubted"
    if element.is_icon and fact("exact"):  # Its name in the accessibility tree.
        return "label"
    if element.is_icon:
        return "doubted" if _is_other_icon(evidence, index) else "icon"
    if _is_no_such_control(evidence, index):
        return "doubted"
    unnamed = not evidence.request.of("name")
    if fact("exact") or (unnamed and element.is_field and fact("field_of_anchor")):
        return "label"
    return "doubted" if _is_other_label(evidence, index) else "meaning"


def _is_misplaced(evidence: Evidence, index: int) -> bool:
    request, fact = evidence.request, functools.partial(evidence.of, index)
    by_anchor = fact("ask_anchor_sure") and (fact("nearest_to_anchor") or fact("field_of_anchor"))
    counted = fact("in_order") or (not request.of("name") and (fact("nth_in_row") or fact("nth_in_column")))
    objections = (
        request.relation and not (by_anchor or fact("takes_anchor")),
        fact("breaks_context") and not fact("takes_anchor"),
        fact("place_fit") < -0.5,
        request.in_menu and fact("seen_menu_item") < 0.5,
        request.order is not None and not (counted or fact("verbatim")),
        request.of("colour") and fact("colour_fit") < 0.2 and not fact("verbatim"),
    )
    return any(objections)


def _is_no_such_control(evidence: Evidence, index: int) -> bool:
    element, role = evidence.elements[index], evidence.request.role
    traits, seen = element.traits, element.seen
    fit, interactive = (evidence.of(index, name) for name in ("role_fit", "interactive"))
    pressable = interactive - seen["header"] - seen["field"]
    objections = (
        traits & {"half"} or seen["title"] > 0.5 or (seen["document"] > 0.6 and "menu" not in traits),
        traits & {"title", "typed"} and interactive < 0.7,
        element.is_glyph
        and not element.node
        and not traits & {"button", "value"}
        and seen["button"] < 0.5,  # An icon, misread.
        role in BOXED_ROLES and not element.is_field and ("has_field" in traits or fit < 0.3),
        role == "button" and (seen["menu"] > 0.5 or (pressable < 0.5 and "button" not in traits)),
        role in ("menu", "tick")
        and fit < 0.15
        and (seen["button"] > 0.5 or traits & {"button", "menu"} - {role}),
        role in ("field", "dropdown") and seen["slider"] + seen["switch"] > 0.5,
        role == "button" and element.is_field and seen["field"] > 0.5,
        role == "icon" and not element.picture,
    )
    return any(objections)


def _is_other_label(evidence: Evidence, index: int) -> bool:
    """A label that is spelt out must be there whole: Paste is not Paste Special, nor Delete "delete row"."""
    request, fact = evidence.request, functools.partial(evidence.of, index)
    name = set(request.of("name")) - SMALL_WORDS
    shares_words = fact("request_covered") or fact("label_said")
    near_miss = fact("sibling") or fact("other_number") or (len(name) <= 2 and not fact("same_words"))
    return bool(request.is_negated or request.gives_a_label or len(name) == 1 or (shares_words and near_miss))


def _is_other_icon(evidence: Evidence, index: int) -> bool:
    request, element = evidence.request, evidence.elements[index]
    captioned = element.owner is not None and element.role not in ("checkbox", "radio")
    wants_a_box = request.role in BOXED_ROLES or (request.action == "fill" and request.role is None)
    return request.is_negated or captioned or wants_a_box or bears_part_of_the_label(evidence, index)


def bears_part_of_the_label(evidence: Evidence, index: int) -> bool:
    """The request gives a label, and the element is called only some of it: Paste, for Paste Special."""
    request, element = evidence.request, evidence.elements[index]
    if not request.gives_a_label or evidence.of(index, "exact"):
        return False
    if not (element.is_icon and element.picture):
        return bool(evidence.of(index, "mention_runs_on"))
    wanted = {stem(word) for word in request.of("name")} - SMALL_WORDS
    names = ({stem(word) for word in name.split()} - SMALL_WORDS for name in element.picture.names)
    return next(
        (name < wanted for name in names if name and name <= wanted), False
    )  # The likelier name decides.


def are_twins(evidence: Evidence, first: int, second: int) -> bool:
    """Both fit the request, and only details that it does not mention set them apart."""
    one, other = evidence.elements[first], evidence.elements[second]

    def gap(name: str) -> float:
        return abs(evidence.of(first, name) - evidence.of(second, name))

    if one.is_icon and other.is_icon:
        named_area = any(name.startswith("ask_in_") for name in evidence.columns)
        alike = _look_alike(one, other) and not named_area and all(gap(name) < 0.4 for name in _COMPANY)
    else:
        kinds = (one.traits ^ other.traits) & {"field", "caption", "has_field"}
        alike = one.names[-1] == other.names[-1] and not kinds and not (one.is_icon or other.is_icon)
        alike |= bool(evidence.of(first, "exact") and evidence.of(second, "exact")) and not kinds
    # A control outranks plain text, and what is in front outranks what lies behind.
    outranked = any(
        evidence.of(first, name) - evidence.of(second, name) > 0.6 for name in ("interactive", "seen_overlay")
    )
    same_fit = all(gap(name) < 0.3 for name in _ASKED_FOR)
    # Lone characters are often misread, so even a doubtful rival counts against one.
    return (
        alike
        and same_fit
        and not outranked
        and ((one.is_glyph and not one.is_icon) or grounds_for(evidence, second) != "doubted")
    )


def _look_alike(one: Element, other: Element) -> bool:
    return bool(one.picture and other.picture and one.picture.vector @ other.picture.vector > _SAME_PICTURE)
