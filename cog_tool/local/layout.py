"""Whether each element lies where the request says: by an anchor, in a dialog, at an edge, nth in a row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cog_tool.local.encoder import embed
from cog_tool.local.inventory import Column, Columns, Reading
from cog_tool.local.meaning import pictured_fits
from cog_tool.local.request import Kind, Request
from cog_tool.local.vocabulary import CONTAINERS, PLACES, ROLES, SECTIONS, WINDOWS
from cog_tool.local.words import stem

_MAX_ANCHORS = 8
_LEAST_ICON_FIT, _LEAST_LABEL_FIT = 0.4, 0.6


class Layout:
    """`peers` are groups of elements that the rest of the request fits about equally well."""

    def __init__(self, request: Request, reading: Reading, visible: Column, peers: Sequence[Column]) -> None:
        self._request, self._reading, self._visible, self._peers = request, reading, visible, peers
        self._zeros = np.zeros(len(reading.elements), np.float32)

    def columns(self, said: Column, kin: Column) -> Columns:
        """`kin` marks the elements that have the role asked for."""
        return self._anchored(kin) | self._context() | self._place() | self._order(kin) | self._company(said)

    def _proper(self, kind: Kind) -> set[str]:
        """Names and numbers, which must be there to the letter."""
        words = (word for word in self._request.words if word.kind == kind)
        return {word.text for word in words if word.capitalised or word.quoted or word.text[-1].isdigit()}

    def _named(self, words: Sequence[str], kind: Kind, least_share: float) -> list[int]:
        """The text that holds most of `words`. With `least_share`, they must also make up that much of it."""
        wanted = {stem(word) for word in words}
        proper, scored = self._proper(kind), []
        for index in np.flatnonzero(self._visible).tolist() if wanted else ():
            element = self._reading.elements[index]
            own = {stem(word) for word in element.names[-1]}
            common = len(own & wanted) if proper <= set(element.names[-1]) else 0
            if (
                common
                and not element.is_field
                and common / len(own) >= least_share
                and common >= len(wanted) / 2
            ):
                scored.append((common, index))
        most = max((common for common, _ in scored), default=0)
        return [index for common, index in scored if common == most][:_MAX_ANCHORS]

    def _anchors(self) -> tuple[list[int], bool]:
        """What the request takes its bearings from, and whether it is surely that."""
        words = [word for word in self._request.of("anchor") if word not in ("the", "a")]
        bare = [word for word in words if word not in ROLES]
        if named := self._named(words, "anchor", 0.6) or self._named(bare, "anchor", 0.6):
            return named, True
        if named := self._named(bare, "anchor", 0):
            return named, set(bare) <= set(self._reading.elements[named[0]].names[-1])
        phrase, pictured = embed([" ".join(words)]), not {"icon", "button"}.isdisjoint(words)
        icons = pictured_fits(self._reading, phrase)[0][:, 0] * self._reading.facts["is_icon"]
        fits = np.maximum(icons - _LEAST_ICON_FIT, self._reading.label_vectors @ phrase[0] - _LEAST_LABEL_FIT)
        best = int(fits.argmax())
        is_icon = self._reading.elements[best].is_icon
        if fits[best] <= 0 or (self._proper("anchor") and not is_icon):
            return [], False
        return [best], pictured and is_icon

    def _gaps(self, index: int) -> tuple[Column, Column, Column]:
        """From one element to each: the distance in glyphs, and whether they share a row or a column."""
        x1, y1, x2, y2 = self._reading.edges
        box = self._reading.elements[index].box
        across, down = np.maximum(x1 - box.x2, box.x1 - x2), np.maximum(y1 - box.y2, box.y1 - y2)
        level = np.abs(self._reading.centres[1] - box.centre.y) <= np.maximum(y2 - y1, box.height) / 2
        return np.hypot(across.clip(0), down.clip(0)) / self._reading.glyph, level, across < 0

    def _distances(self, anchor: int) -> Column:
        """Infinite unless in the right direction."""
        elements = self._reading.elements
        # A value stands for the whole of its field, arrow and all.
        frame = next((at for at, each in enumerate(elements) if each.value is elements[anchor]), None)
        gaps, level, aligned = self._gaps(anchor if frame is None else frame)
        relation, (x, y) = self._request.relation, self._reading.centres - self._reading.centres[:, [anchor]]
        placed = {
            "under": aligned & ~level & (y > 0),
            "above": aligned & ~level & (y < 0),
            "left": level & (x < 0),
            "right": level & (x > 0),
        }.get(relation or "", level)
        around = level & aligned & ((self._reading.facts["is_icon"] == 0) | (frame is not None))
        around[anchor] = True
        return np.where(placed & ~around & self._visible, gaps, np.inf)

    def _anchored(self, kin: Column) -> Columns:
        request, elements = self._request, self._reading.elements
        if not request.relation:
            return {}
        anchors, sure = self._anchors()
        nearest, nearest_kin, is_anchor, captioned, nearness, closeness = (
            self._zeros.copy() for _ in range(6)
        )
        side = {"under": "under", "right": "beside", "beside": "field"}.get(request.relation)
        # Two rows that bear the anchor's name each have their nearest, and so are twins.
        for anchor in anchors:
            distances, label = self._distances(anchor), elements[anchor].label
            for column, group in ((nearest_kin, kin), *((nearest, group) for group in self._peers)):
                _mark_least(column, np.where(group, distances, np.inf), slack=0.3)
            is_anchor[anchor] = 1
            captioned += [each.label is label and side in each.traits for each in elements]
            nearness = np.maximum(nearness, 1 / (1 + distances / 20))
            closeness = np.maximum(closeness, np.exp(-self._gaps(anchor)[0] / 8))
        return {
            "nearest_to_anchor": nearest,
            "nearest_of_its_role": nearest_kin,
            "field_of_anchor": captioned,
            "is_anchor": is_anchor,
            "anchor_nearness": nearness,
            "anchor_closeness": closeness,
            "off_anchor": (nearness == 0) * bool(anchors),
            "ask_anchor_sure": self._zeros + sure,
            "ask_anchor_missing": self._zeros + (not anchors),
        }

    def _context(self) -> Columns:
        """The fit goes from 1, inside the window or group that is named, to -1, clearly outside it."""
        context, elements = set(self._request.of("context")), self._reading.elements
        names = sorted(context - CONTAINERS)
        binding = bool(self._proper("context") or (names and context & (WINDOWS | SECTIONS)))
        holders = self._named(names, "context", 0)
        titles = [at for at in holders if "title" in elements[at].traits or elements[at].seen["title"] > 0.5]
        fit, (x, y) = self._zeros - 2, self._reading.centres
        for index in titles or holders:
            holder, (gaps, level, _) = elements[index], self._gaps(index)
            below, nearness = (y > holder.box.centre.y) | level, np.exp(-gaps / 60)
            if titles:
                span = holder.pane or holder.box.padded(40 * self._reading.glyph)
                own = np.where(below & (span.x1 - 8 <= x) & (x <= span.x2 + 8), 0.5 + nearness / 2, -1)
            else:
                own = np.where(below, nearness - 0.5, -0.5)
            own[index] = -2
            fit = np.maximum(fit, own)
        fit[fit < -1] = 0
        doubted = binding and bool(context & WINDOWS) and not titles
        in_dialog = self._reading.facts["seen_overlay"] > 0.6
        return {
            "context_fit": fit,
            "breaks_context": ((fit <= 0) | (doubted & ~in_dialog)) if binding else fit <= -1,
            "ask_context_missing": self._zeros + (binding and not holders),
        }

    def _place(self) -> Columns:
        """From -1 to 1: how far towards the edges that the request names, or merely mentions."""
        columns, offsets = {}, 2 * self._reading.centres / np.array(self._reading.size)[:, None] - 1
        mentioned = [
            word.text for word in self._request.words if word.text in PLACES and word.kind != "padding"
        ]
        for name, words in (("place", self._request.of("place")), ("mentioned_place", mentioned)):
            if words:
                columns[f"{name}_fit"] = fit = np.mean([PLACES[word] for word in words], axis=0) @ offsets
                columns[f"best_{name}"] = self._zeros.copy()
                for group in self._peers:
                    _mark_least(columns[f"best_{name}"], np.where(group, -fit, np.inf), slack=0.01)
        return columns

    def _order(self, kin: Column) -> Columns:
        order = self._request.order
        if order is None:
            return {}
        columns = {
            name: self._zeros.copy() for name in ("in_order", "nth_in_row", "nth_in_column", "nth_in_run")
        }
        lone = (self._reading.facts["decorates"] == 0) & (self._reading.facts["is_on_icon"] == 0)
        lines = [("nth_in_row", line) for line in self._reading.lines(kin & lone, axis=1)]
        lines += [("nth_in_column", line) for line in self._reading.lines(kin & lone, axis=0)]
        lines += [("nth_in_run", run) for run in self._reading.runs]
        for group in self._peers:
            rows = list(self._reading.lines(group & lone, axis=1))
            lines += [("in_order", np.concatenate(rows))] if rows else []
        for name, line in lines:
            if len(line) > max(order, name != "in_order"):
                columns[name][line[order]] = 1
        return columns

    def _company(self, said: Column) -> Columns:
        """Other text that the request mentions, in whatever words, and that lies nearby."""
        names = ("said_to_left", "said_to_right", "said_in_row", "said_above", "said_below")
        columns, facts = {name: self._zeros.copy() for name in names}, self._reading.facts
        weights = said * (1 - facts["is_field"]) * (1 - facts["is_glyph"] / 2)
        for index in np.argsort(-weights - 0.01 * facts["word_count"], kind="stable")[:_MAX_ANCHORS].tolist():
            gaps, level, aligned = self._gaps(index)
            x, y = self._reading.centres - self._reading.centres[:, [index]]
            near, far = np.exp(-gaps / 6), np.exp(-gaps / 30)
            fits = (near * (level & (x > 0)), near * (level & (x < 0)), level * 1.0,
                    far * (aligned & ~level & (y > 0)), near * (aligned & ~level & (y < 0)))  # fmt: skip
            for name, fit in zip(names, fits, strict=True):
                fit[index] = 0
                np.maximum(columns[name], weights[index] * fit, out=columns[name])
        return columns


def _mark_least(marks: Column, values: Column, slack: float) -> None:
    if np.isfinite(least := values.min()):
        marks[values <= least + slack] = 1
