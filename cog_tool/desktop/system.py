"""The seam between cog-tool and the operating system."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol

from cog_tool.geometry import Box, Point

# pyautogui hangs when two threads use it, and a capture must not fall inside another call's click.
_desktop_lock = threading.RLock()
stopping = threading.Event()


@dataclass(frozen=True)
class Window:
    id: int
    title: str
    application: str
    process_id: int | None
    box: Box
    """In desktop coordinates, with its frame."""
    popup: bool = False
    """A menu or tooltip."""
    parent: int | None = None
    """The window whose dialog it is."""
    modal: bool = False
    """It keeps its parent from taking input."""


class Keyboard(Protocol):
    def holding(self, keys: Sequence[str]) -> contextlib.AbstractContextManager[None]:
        """Presses the keys in order, and releases them whatever happens."""

    def send(self, character: str) -> None: ...

    def offer(self, text: str) -> contextlib.AbstractContextManager[None]:
        """Puts the text on the clipboard while the body pastes it."""


class System(Protocol):
    def windows(self) -> list[Window]:
        """The visible windows, frontmost first."""

    def host_window(self) -> int | None:
        """The terminal window that this process was started in, if the system says."""

    def input(self) -> contextlib.AbstractContextManager[ModuleType]:
        """pyautogui, ready to drive this desktop."""

    def keyboard(self) -> contextlib.AbstractContextManager[Keyboard]: ...

    def active_window(self) -> int | None:
        """The one with the keyboard focus."""

    def focus(self, window: Window) -> None: ...

    def close(self) -> None:
        """Systems that hold a connection end it."""

    def click(self, pyautogui: ModuleType, point: Point, button: str, count: int) -> None:
        pyautogui.click(*point, clicks=count, interval=0.03 * (count > 1), button=button, _pause=False)

    def window_under_pointer(self) -> int | None:
        """By the system's own hit test; None where it is not asked."""
        return None

    def catch_up(self) -> bool:
        """Waits, briefly, for the focused application to handle the input so far. False if it has not."""
        return True

    def check_reachable(self, window: Window) -> None:
        """Raises DesktopError if the system would silently drop input to that window."""
        return

    def accessibility_bus(self) -> str | None:
        """The D-Bus address of this display's AT-SPI bus."""
        return None


@contextlib.contextmanager
def open_system() -> Iterator[System]:
    """Exclusive use of the desktop. Raises DesktopError, with the way forward, where there is none."""
    with _desktop_lock, contextlib.closing(_connect()) as system:
        yield system


def stop_input() -> None:
    """Before the process ends: an action under way stops, and lets go of its keys and buttons."""
    stopping.set()
    if _desktop_lock.acquire(timeout=3):
        _desktop_lock.release()


def _connect() -> System:
    if sys.platform == "win32":
        from cog_tool.desktop.win32 import Win32 as Native
    elif sys.platform == "darwin":
        from cog_tool.desktop.macos import MacOS as Native
    else:
        from cog_tool.desktop.x11 import X11 as Native
    return Native()


@contextlib.contextmanager
def without_fail_safe(pyautogui: Any) -> Iterator[None]:
    """For letting go of a key or button, which must happen even with the pointer in a corner."""
    before, pyautogui.FAILSAFE = pyautogui.FAILSAFE, False
    try:
        yield
    finally:
        pyautogui.FAILSAFE = before


def import_pyautogui() -> ModuleType:
    # mouseinfo, which pyautogui imports, ends the process where tkinter is missing.
    sys.modules.setdefault("mouseinfo", None)  # type: ignore[arg-type]
    import pyautogui

    return pyautogui
