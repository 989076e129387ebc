"""One thing on a screen that a request may mean."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cog_tool.geometry import Box
from cog_tool.local.detector import ROLES
from cog_tool.local.glossary import in_english
from cog_tool.local.icons import Picture
from cog_tool.local.labels import Label
from cog_tool.local.words import words_of
from cog_tool.node import Node
from cog_tool.result import Candidate

SHORTCUT = re.compile(r"(?:(?:Ctrl|Shift|Alt|Cmd|Super)\s?\+\s?)+\S+|F\d\d?")
# An icon, tick box or close button beside a label is often read as a character.
_STRAY_GLYPH = re.compile(r"^(?:[XOVQ0ov×+*<>] |[^\x00-\u052f] ?)(?=[A-Za-z]{2})|(?<=\w{2}) [X×]$")
_SUFFIX = re.compile(rf"\s*\((?:\d+|&?[A-Z])\)\W*$|\s+(?:{SHORTCUT.pattern})$|\s*[>›»→▲▼▾]+$")


@dataclass(eq=False)
class Element:
    box: Box
    label: Label
    """Its own text; for a field, its caption. Empty for an icon."""
    traits: set[str] = field(default_factory=set)
    pane: Box | None = None
    """The smallest larger rectangle around it."""
    row: Sequence[Element] = ()
    """The text in its row of that pane, left to right, itself included."""
    seen: Mapping[str, float] = field(default_factory=dict)
    """What the detector makes of its place."""
    picture: Picture | None = None
    """The icon that it is, or that goes with it."""
    value: Element | None = None
    """The text written in a field."""
    owner: Element | None = None
    """The label that an icon only decorates."""
    colours: Mapping[str, float] = field(default_factory=dict)
    node: Node | None = None
    window_button: str = ""
    """What its place in a title bar suggests that it does."""
    title_bar: Element | None = None

    @property
    def text(self) -> str:
        return _STRAY_GLYPH.sub("", self.label.text)

    @functools.cached_property
    def names(self) -> tuple[tuple[str, ...], ...]:
        """Its words as read, then without decoration."""
        plain = _SUFFIX.sub("", self.text)
        return tuple(dict.fromkeys(filter(None, (words_of(self.label.text), words_of(plain))))) or ((),)

    @functools.cached_property
    def translation(self) -> tuple[str, ...]:
        """The English words for a Chinese or Japanese label; empty for any other."""
        english = in_english(self.text)
        return words_of(english) if english != self.text and not self.is_glyph else ()

    @property
    def is_field(self) -> bool:
        """A box, dropdown, slider or switch, as opposed to the words in or beside it."""
        return "field" in self.traits

    @property
    def is_icon(self) -> bool:
        return "icon" in self.traits

    @property
    def is_glyph(self) -> bool:
        return len("".join(self.names[0])) < 2 or "on_icon" in self.traits

    @property
    def is_misreading(self) -> bool:
        """Several characters read into one icon."""
        return "on_icon" in self.traits and len(self.text) > 1 and "named_by_tree" not in self.traits

    @property
    def role(self) -> str:
        return max(ROLES, key=self.seen.__getitem__)

    @property
    def title(self) -> str:
        """What to call it in an answer."""
        if self.is_icon and self.picture and not self.label.text:
            unnamed = self.role if self.role in ("checkbox", "radio", "switch") else None
            return unnamed or f"{self.window_button or self.picture.name} icon"
        return self.label.text or (self.value.label.text if self.value else self.role)

    @property
    def candidate(self) -> Candidate:
        role = self.role if self.role != "none" else "icon" if self.is_icon else "label"
        role = "text_area" if "multi_line" in self.traits else role
        states = (self.node.enabled, self.node.checked) if self.node else (None, None)
        return Candidate(self.box.centre, self.box, self.title, None, role, *states)


class Rows:
    """Elements by height on the screen, so that finding neighbours does not take quadratic time."""

    def __init__(self, elements: Sequence[Element], glyph: float) -> None:
        self._height = 4 * glyph
        self._bands: dict[int, list[Element]] = {}
        for element in elements:
            self._bands.setdefault(int(element.box.centre.y // self._height), []).append(element)

    def near(self, box: Box) -> list[Element]:
        bands = range(int(box.y1 // self._height) - 1, int(box.y2 // self._height) + 2)
        return [element for band in bands for element in self._bands.get(band, ())]


def holds(frame: Box, text: Box) -> bool:
    return frame.x1 - 4 <= text.x1 and text.x2 <= frame.x2 + 4 and frame.contains(text.centre)
