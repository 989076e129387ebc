"""Turns evidence into an answer, with a learned ranker and a calibration fitted on other applications."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cog_tool.geometry import Box
from cog_tool.grounder import Answer
from cog_tool.local.certainty import Grounds, are_twins, bears_part_of_the_label, grounds_for
from cog_tool.local.element import Element
from cog_tool.local.features import Evidence
from cog_tool.local.inventory import Column
from cog_tool.local.naming import phrase_span
from cog_tool.local.runtime import WEIGHTS, shipped_session
from cog_tool.result import Candidate, Status

FOUND_CONFIDENCE = 0.85
PRESENT_CONFIDENCE = 0.5
_SHORTLIST = 24
_LONGEST_BARE_LABEL = 4  # Words. More is a sentence, whose capitals may mean something else.
_LEAST_RIVAL = 0.03

Calibration = Mapping[str, Sequence[float]]
"""For each kind of grounds, a slope and an offset on the log odds."""


class Choice(NamedTuple):
    places: list[tuple[int, float]]
    """Elements and their uncalibrated chances, best first."""
    grounds: Grounds


@functools.cache
def ranker_settings() -> dict[str, Any]:
    """The names of the network's inputs, and its calibration."""
    settings: dict[str, Any] = json.loads((WEIGHTS / "ranker.json").read_bytes())
    return settings


def rank(evidence: Evidence | None) -> Answer:
    if evidence is None:
        return Answer("not_found")
    settings = ranker_settings()
    given = {"features": evidence.table(settings["features"]), "sentence": evidence.sentence}
    chances = shipped_session("ranker").run(None, given)[0]
    return answer(evidence, choose(evidence, chances), settings["calibration"])


def choose(evidence: Evidence, chances: Column) -> Choice:
    """`chances` has one for each element, and a last for none of them."""
    elements, places = evidence.elements, dict[int, float]()
    for index in np.argsort(-chances[:-1], kind="stable")[:_SHORTLIST].tolist():
        leader = next((at for at in places if _same_place(elements[at], elements[index])), index)
        places[leader] = places.get(leader, 0) + float(chances[index])
    ranked = sorted(places.items(), key=lambda place: -place[1])
    best = ranked[0][0]
    has_twin = any(are_twins(evidence, best, other) for other, _ in ranked[1:])
    return Choice(ranked, "doubted" if has_twin else grounds_for(evidence, best))


def _same_place(first: Element, second: Element) -> bool:
    """A field and its value, or a label and its icon, are one place, so their chances add up."""
    one_node = first.node is not None and first.node is second.node
    if one_node or first.owner is second or second.owner is first:
        return True
    if any(each.traits & {"in_field", "inline"} for each in (first, second)):
        return first.box.contains(second.box.centre) and second.box.contains(first.box.centre)
    return first.box.contains(second.box.centre) or second.box.contains(first.box.centre)


def log_odds(chance: float) -> float:
    return math.log((chance + 1e-3) / (1 + 1e-3 - min(chance, 1)))


def answer(evidence: Evidence, choice: Choice, calibration: Calibration) -> Answer:
    (best, chance), rivals = choice.places[0], choice.places[1:]
    slope, offset = calibration[choice.grounds]
    confidence = min(0.99, 1 / (1 + math.exp(-slope * log_odds(chance) - offset)))
    status: Status = "not_found"
    if confidence >= FOUND_CONFIDENCE and choice.grounds != "doubted":
        status = "found"
    elif _is_likely_there(evidence, choice):
        status = "ambiguous"
    rest = min(1, (1 - confidence) / max(1e-3, 1 - chance))
    shown = [(at, min(confidence, each * rest)) for at, each in rivals if each >= _LEAST_RIVAL]
    return Answer(status, tuple(_candidate(evidence, *place) for place in [(best, confidence), *shown]))


def _is_likely_there(evidence: Evidence, choice: Choice) -> bool:
    """Chance spread thinly over the whole screen is no evidence, and a missing anchor is evidence against."""
    best = choice.places[0][0]
    bare = len(evidence.request.of("name")) <= _LONGEST_BARE_LABEL
    # An icon goes by many names, so for one the same doubt only rules out `found`.
    if bare and not evidence.elements[best].is_icon and bears_part_of_the_label(evidence, best):
        return False
    likely = sum(chance for _, chance in choice.places[:5]) >= PRESENT_CONFIDENCE
    return likely or bool(evidence.of(best, "exact") and not evidence.of(best, "ask_anchor_missing"))


def _candidate(evidence: Evidence, index: int, confidence: float) -> Candidate:
    box = target_box(evidence, index)
    return replace(
        evidence.elements[index].candidate, point=box.centre, box=box, confidence=round(confidence, 3)
    )


def target_box(evidence: Evidence, index: int) -> Box:
    """Narrower than the element's where the request names a phrase inside its prose."""
    element = evidence.elements[index]
    if "prose" in element.traits and evidence.of(index, "phrase_inside"):
        span = phrase_span(element.label.text, evidence.request.of("name"))
        return element.label.span(*span) if span else element.box
    return element.box
