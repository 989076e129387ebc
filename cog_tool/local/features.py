"""All the evidence for each element being the one meant. The ranker weighs it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cog_tool.local import vocabulary as known
from cog_tool.local.echoes import echoes
from cog_tool.local.element import Element
from cog_tool.local.encoder import Vector, embed
from cog_tool.local.inventory import Column, Columns, Reading
from cog_tool.local.layout import Layout
from cog_tool.local.meaning import meaning
from cog_tool.local.request import Request
from cog_tool.local.wording import wording

_AREAS = {
    "dialog": "dialog modal popup",
    "window": "window titlebar",
    "toolbar": "toolbar ribbon",
    "side": "sidebar side pane panel",
    "status": "status footer taskbar",
    "menu": "menu",
    "tab": "tab",
    "bar": "bar",
    "table": "row table list",
}
_SINGLING_OUT = ("nearest_to_anchor", "in_order", "best_place", "best_colour")
_PEER_ICONS, _PEER_LABELS = 0.08, 0.04


@dataclass(frozen=True)
class Evidence:
    request: Request
    elements: Sequence[Element]
    columns: Columns
    """Those named "ask_..." describe the request, and are the same for every element."""
    sentence: Vector

    def of(self, index: int, name: str) -> float:
        return float(self.columns[name][index]) if name in self.columns else 0

    def table(self, names: Sequence[str]) -> Vector:
        zeros = np.zeros(len(self.elements))
        return np.array([self.columns.get(name, zeros) for name in names], np.float32).T


def gather(request: Request, reading: Reading) -> Evidence | None:
    """None where the screen holds nothing but echoes of the request."""
    visible = ~echoes(reading, request)
    if not visible.any():
        return None
    columns = wording(request, reading, visible)
    said, exact = columns["said_anywhere"], columns["exact"] > 0
    columns = reading.facts | columns | meaning(request, reading, said, visible) | _kind(request, reading)
    kin = visible & (columns["role_fit"] > 0.4 if request.role else columns["interactive"] > 0.4)
    peers = _peers(columns, exact, visible) if request.of("name") else [kin]
    columns |= Layout(request, reading, visible, peers).columns(said, kin)
    columns |= _among_peers(columns, peers)
    columns |= {
        f"ask_{name}": np.full(len(visible), value) for name, value in _asking(request).items() if value
    }
    elements = [element for element, shown in zip(reading.elements, visible, strict=True) if shown]
    return Evidence(
        request, elements, {name: each[visible] for name, each in columns.items()}, embed([request.text])[0]
    )


def _kind(request: Request, reading: Reading) -> Columns:
    facts, role = reading.facts, request.role

    def seen_as(roles: Sequence[str]) -> Column:
        return np.asarray(sum((facts[f"seen_{each}"] for each in roles), np.zeros(len(reading.elements))))

    columns = {"interactive": 1 - seen_as(("none", "label", "title", "document"))}
    if role:
        columns["role_fit"] = facts["is_icon"] if role == "icon" else seen_as(known.SEEN_AS[role])
    if request.action:
        columns["action_fit"] = seen_as(known.SEEN_AS["tick" if request.action == "tick" else "field"])
    if colours := [
        known.COLOUR_WORDS[word.text] for word in request.words if word.text in known.COLOUR_WORDS
    ]:
        columns["colour_fit"] = np.sqrt(reading.column(lambda each: each.colours.get(colours[0], 0)))
        columns["ask_colour"] = np.ones(len(reading.elements))
    return columns


def _peers(columns: Columns, exact: Column, visible: Column) -> list[Column]:
    """The labels, and the icons, that fit the name about as well as any does."""

    def leading(fits: Column, members: Column, slack: float) -> Column:
        return np.asarray(members & (fits >= fits.max(initial=-1, where=members) - slack))

    icons = visible & (columns["is_icon"] > 0)
    texts = visible & (columns["word_count"] > 0)
    return [
        exact if exact.any() else leading(columns["label_name"], texts, _PEER_LABELS),
        leading(columns["icon_name"], icons, _PEER_ICONS),
    ]


def _among_peers(columns: Columns, peers: Sequence[Column]) -> Columns:
    peer = np.asarray(np.any(peers, axis=0))
    added = {"peer": peer, "peer_count": np.log1p(sum(group * group.sum() for group in peers))}
    if (colour := columns.get("colour_fit")) is not None:
        added["best_colour"] = np.any(
            [group & (colour >= colour.max(initial=0.1, where=group)) for group in peers], axis=0
        )
    # One column for every way of singling a control out, so that the rare ways learn from the common.
    if ways := [each > 0 for name, each in (columns | added).items() if name in _SINGLING_OUT]:
        added["singled_out"] = np.all(ways, axis=0)
        added["passed_over"] = peer & ~added["singled_out"]
    return added


def _asking(request: Request) -> dict[str, float]:
    name, around = request.of("name"), set(request.of("context", "anchor", "aside", "name"))
    return {
        f"role_{request.role}": bool(request.role),
        f"to_{request.action}": bool(request.action),
        "relation": bool(request.relation),
        "order": request.order is not None,
        "label": request.gives_a_label,
        "quoted": any(word.quoted for word in request.words),
        "unnamed": not name,
        "name_length": np.log1p(len(name)),
        "length": np.log1p(len(request.words)),
        "pointing": any(verb in known.POINTING for verb in request.of("verb")),
        "loose_ends": request.has_loose_ends,
        **{f"in_{area}": bool(around & known.words(words)) for area, words in _AREAS.items()},
    }
