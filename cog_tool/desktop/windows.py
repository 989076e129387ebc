"""Which window a name means, and which windows belong to the caller."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PureWindowsPath

import psutil

from cog_tool.desktop.system import Window
from cog_tool.errors import DesktopError, InputError


class NoSuchWindowError(DesktopError):
    pass


def find_window(name: str, windows: Sequence[Window]) -> Window:
    """By whole title; else by a whole part of it, as in "notes.txt - Editor", or the application's name."""
    wanted = folded(name)
    if not wanted:
        raise InputError("the window name is empty; leave it out to search every window")
    named = [window for window in windows if window.title and not window.popup]
    matches = [window for window in named if folded(window.title) == wanted] or [
        window for window in named if wanted in map(folded, (window.application, *_title_parts(window.title)))
    ]
    if len(matches) == 1:
        return matches[0]
    titles = ", ".join(repr(window.title) for window in matches or named) or "none"
    if matches:
        raise DesktopError(
            f"{len(matches)} windows match {name!r}; give one whole title or a region: {titles}"
        )
    raise NoSuchWindowError(f"no visible window is called {name!r}; the visible windows are: {titles}")


def _title_parts(title: str) -> list[str]:
    parts = [part.strip("*• ") for part in re.split(r" [-–—|] ", title)]
    return parts + [PureWindowsPath(part).name for part in parts]  # Splits at either kind of slash.


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().strip()


def belongs_with(other: Window, chosen: Window) -> bool:
    """The window itself and its program's menus, but not that program's other windows."""
    own_popup = (other.popup or not other.title) and other.process_id in (None, chosen.process_id)
    return other == chosen or (own_popup and (other.popup or other.process_id is not None))


def callers_windows(windows: Sequence[Window], host_window: int | None) -> list[Window]:
    """The terminal or chat that sent the request: those of the nearest ancestor process with any."""
    hosts = [window for window in windows if window.id == host_window]
    for ancestor in psutil.Process().parents():
        owned = [window for window in windows if window.process_id == ancestor.pid]
        if any(window in owned for window in hosts):
            return hosts  # One terminal process can own many windows, and we know which is ours.
        if owned:
            return hosts + owned
    return hosts
