"""A screen's elements, with what is known of them before any request, as one column per fact."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cog_tool.geometry import Size
from cog_tool.local.detector import MAPS
from cog_tool.local.element import Element
from cog_tool.local.encoder import Vector, embed

Column = NDArray[Any]
Columns = dict[str, Column]

_TRAITS = """
    glyph caption shortcut prose command title button value tickable menu tab by_a_button field beside under
    far second_field wrapped has_field half typed icon on_icon in_field in_text inline in_tree named_by_tree
""".split()


@dataclass(frozen=True, eq=False)
class Reading:
    size: Size
    glyph: float
    """The height of a small letter; the unit for distances."""
    elements: list[Element]

    def column(self, measure: Callable[[Element], float]) -> Column:
        return np.array([measure(element) for element in self.elements], np.float32)

    @functools.cached_property
    def edges(self) -> Column:
        """x1, y1, x2 and y2, each as a row."""
        return np.array([element.box for element in self.elements], np.float32).reshape(-1, 4).T

    @functools.cached_property
    def centres(self) -> Column:
        return np.asarray((self.edges[:2] + self.edges[2:]) / 2)

    @functools.cached_property
    def label_vectors(self) -> Vector:
        return embed(["" if each.is_misreading else each.text for each in self.elements])

    @functools.cached_property
    def value_vectors(self) -> Vector:
        return embed([each.value.text if each.value else "" for each in self.elements])

    @functools.cached_property
    def tooltip_vectors(self) -> Vector:
        return embed([each.node.description if each.node else "" for each in self.elements])

    @functools.cached_property
    def window_button_vectors(self) -> Vector:
        return embed([each.window_button for each in self.elements])

    @functools.cached_property
    def pictured(self) -> tuple[Column, Vector, Vector]:
        """The elements that have a picture, and those pictures' vectors and gists."""
        pictures = {index: each.picture for index, each in enumerate(self.elements) if each.picture}
        vectors, gists = (
            [each.vector for each in pictures.values()],
            [each.gist for each in pictures.values()],
        )
        return np.array(list(pictures), int), np.array(vectors), np.array(gists)

    @functools.cached_property
    def facts(self) -> Columns:
        x1, y1, x2, y2 = self.edges
        traits = np.array([[trait in each.traits for trait in _TRAITS] for each in self.elements], np.float32)
        seen = np.array([[each.seen[name] for name in MAPS] for each in self.elements], np.float32)
        facts = {f"is_{trait}": column for trait, column in zip(_TRAITS, traits.T, strict=True)}
        facts |= {f"seen_{name}": column for name, column in zip(MAPS, seen.T, strict=True)}
        lone_icons = facts["is_icon"] * self.column(lambda each: each.owner is None)
        return facts | {
            "doubtful_reading": self.column(lambda each: 1 - each.label.confidence),
            "faint": self.column(lambda each: each.label.contrast < 70),
            "word_count": np.log1p(self.column(lambda each: len(each.names[-1]))),
            "ask_tree": np.full(len(x1), facts["is_in_tree"].any()),
            "has_tooltip": self.column(lambda each: bool(each.node and each.node.description)),
            "is_window_button": self.column(lambda each: bool(each.window_button)),
            "has_value": self.column(lambda each: each.value is not None),
            "has_picture": self.column(lambda each: each.picture is not None),
            "decorates": facts["is_icon"] - lone_icons,
            "icon_sureness": self.column(lambda each: each.picture.sureness if each.picture else 0),
            "icon_name_fit": self.column(lambda each: each.picture.name_fit if each.picture else 0),
            "icons_in_row": self._company(lone_icons > 0, axis=1),
            "icons_in_column": self._company(lone_icons > 0, axis=0),
            "width": np.log1p((x2 - x1) / self.glyph),
            "height": np.log1p((y2 - y1) / self.glyph),
            "across": self.centres[0] / self.size.width,
            "down": self.centres[1] / self.size.height,
            "near_top": np.exp(-self.centres[1] / (12 * self.glyph)),
        }

    def lines(self, members: Column, axis: int) -> Iterable[Column]:
        """The members as columns (`axis` 0) or rows (1), each in reading order."""
        indices = np.flatnonzero(members)
        # Labels in a column share a left edge, whatever their length.
        places = (self.edges[0] if axis == 0 else self.centres[1])[indices]
        order = np.argsort(places)
        groups = np.split(indices[order], np.flatnonzero(np.diff(places[order]) > self.glyph) + 1)
        return (group[np.argsort(self.centres[1 - axis, group])] for group in groups if len(group))

    @functools.cached_property
    def runs(self) -> list[Column]:
        """Unbroken rows and columns of controls of one kind: a tab bar, a toolbar, a list."""
        kinds = np.array([f"{each.role} {each.is_icon}" for each in self.elements])
        own = (
            self.column(lambda each: not (each.owner or each.traits & {"on_icon", "in_text", "shortcut"})) > 0
        )
        runs = []
        for kind, axis in itertools.product(sorted(set(kinds)), (0, 1)):
            for line in self.lines(own & (kinds == kind), axis):
                gaps = self.edges[1 - axis, line[1:]] - self.edges[3 - axis, line[:-1]]
                runs += np.split(line, np.flatnonzero(gaps > (9, 22)[axis] * self.glyph) + 1)
        return [run for run in runs if len(run) > 1]

    def _company(self, members: Column, axis: int) -> Column:
        company = np.zeros(len(self.elements), np.float32)
        for line in self.lines(members, axis):
            company[line] = np.log(len(line))
        return company
