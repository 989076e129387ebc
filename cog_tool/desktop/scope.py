"""Which windows may be seen and acted on."""

from __future__ import annotations

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass

from cog_tool.desktop.system import System, Window
from cog_tool.desktop.windows import belongs_with, callers_windows, find_window, folded
from cog_tool.geometry import Point


@dataclass(frozen=True)
class Stack:
    """The windows at one moment, frontmost first."""

    windows: list[Window]
    allowed: list[Window]
    callers: list[Window]
    restricted: bool
    """An allow-list is set, so even the desktop behind the windows is off limits."""

    @classmethod
    def of(cls, system: System, patterns: Sequence[str] | None) -> Stack:
        windows = system.windows()
        allowed = windows if patterns is None else allowed_windows(windows, patterns)
        return cls(windows, allowed, callers_windows(windows, system.host_window()), patterns is not None)

    def named(self, name: str) -> Window:
        return find_window(name, self.allowed)

    def shown(self, chosen: Window | None = None) -> list[Window]:
        """The caller's own window shows only when it is the one chosen."""
        if chosen:
            return [window for window in self.allowed if belongs_with(window, chosen)]
        return [window for window in self.allowed if window not in self.callers]

    def at(self, point: Point) -> Window | None:
        return next((window for window in self.windows if window.box.holds_pixel(point)), None)

    def with_id(self, window_id: int | None) -> Window | None:
        return next((window for window in self.windows if window.id == window_id), None)

    def blocker(self, window: Window) -> Window | None:
        """The dialog that keeps it from taking input."""
        return next((other for other in self.windows if other.modal and other.parent == window.id), None)


def allowed_windows(windows: Sequence[Window], patterns: Sequence[str]) -> list[Window]:
    """By application or whole title, with * as a wildcard. A window's menus and dialogs go with it.

    A part of a title is not enough, since any web page can put "Mousepad - " into its browser's.
    """
    globs = [folded(pattern).replace("[", "[[]").replace("?", "[?]") for pattern in patterns]
    allowed: list[Window] = []
    for window in reversed(windows):  # A dialog lies in front of its parent.
        named = any(
            fnmatch.fnmatchcase(folded(name), glob)
            for name in (window.application, window.title)
            for glob in globs
        )
        own = [
            other
            for other in allowed
            if window.process_id is not None and other.process_id == window.process_id
        ]
        if named or any(window.popup or window.parent == other.id for other in own):
            allowed.append(window)
    return allowed[::-1]
