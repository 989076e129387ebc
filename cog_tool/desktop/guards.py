"""The checks made in the last moment before any input."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import ModuleType

from PIL import ImageChops

from cog_tool.desktop.capture import BLANK, Capture, grab, monitors
from cog_tool.desktop.scope import Stack
from cog_tool.desktop.system import System, Window, open_system, stopping
from cog_tool.errors import DesktopError
from cog_tool.geometry import Box, Point
from cog_tool.images import Shot

CONTEXT_PIXELS = 16
POINT_RADIUS = 24
NOISE_LEVELS = 8
CARET_WIDTH = 2
BLINK_SECONDS = 1.3  # Longer than a block cursor's cycle, so that it comes back to how it was.
_FAIL_SAFE = "the pointer is in a screen corner (the fail-safe); the user must move it"


@dataclass(frozen=True)
class Spot:
    """A place to act on, and the capture in which it was chosen."""

    seen: Capture
    point: Point
    box: Box | None = None


@dataclass(frozen=True)
class Permit:
    """The terms on which one action may happen."""

    deadline: float
    allow_windows: Sequence[str] | None = None
    dry_run: bool = False
    cancelled: threading.Event = field(default_factory=threading.Event)
    sent: threading.Event = field(default_factory=threading.Event)
    """Some input has gone out, so a failure can no longer say that nothing was done."""


@dataclass(frozen=True)
class Guard:
    system: System
    pyautogui: ModuleType
    permit: Permit

    def stack(self) -> Stack:
        return Stack.of(self.system, self.permit.allow_windows)

    def check_still_wanted(self, needed: float = 0) -> None:
        """`needed` is how many seconds the next step takes."""
        try:
            self.pyautogui.failSafeCheck()
        except self.pyautogui.FailSafeException:
            raise DesktopError(_FAIL_SAFE) from None
        if (
            self.permit.cancelled.is_set()
            or stopping.is_set()
            or time.monotonic() + needed > self.permit.deadline
        ):
            raise DesktopError("the call was cancelled or ran out of time")

    def about_to_send(self, needed: float = 0) -> None:
        self.check_still_wanted(needed)
        self.permit.sent.set()

    def check_spot(self, spot: Spot) -> None:
        """Made before the pointer moves, since hovering changes how a control looks."""
        shot, point = spot.seen.shot, spot.point
        if not any(monitor.holds_pixel(point) for monitor in monitors()[1:]):
            raise DesktopError(f"{tuple(point)} is not on any monitor")
        if not shot.region.holds_pixel(point):
            raise DesktopError(f"{tuple(point)} is outside the area given, corners {shot.region.whole}")
        if not shot.shows(point):
            raise DesktopError(f"{tuple(point)} is in a window that is left out of the search")
        give_up = min(self.permit.deadline, time.monotonic() + BLINK_SECONDS)
        while _changed(shot, (spot.box or Box.around(point, POINT_RADIUS)).padded(CONTEXT_PIXELS)):
            if time.monotonic() > give_up or self.permit.cancelled.wait(0.05):
                raise DesktopError("the target moved or changed after it was found; ask again")
        stack = self.stack()
        before, now = spot.seen.stack.at(point), stack.at(point)
        if (before and before.id) != (now and now.id):
            raise DesktopError("another window has come over the target; ask again")
        if now:
            self._check_window(now, stack)

    def check_focus(self, named: Window | None) -> Window | None:
        """The window that keys would go to, if they may. `named` is the one that the caller asked for."""
        stack = self.stack()
        window = stack.with_id(self.system.active_window())
        if window is None and (stack.restricted or named):
            raise DesktopError("no window that may be used has the keyboard focus; give a window or a target")
        if window in stack.callers and window and window.id != (named and named.id):
            raise DesktopError(
                "the keys would go to the window that sent this request; give a window or a target"
            )
        if window and named and window.id != named.id and not _same_program(window, named):
            raise DesktopError("the keyboard focus went to another program")
        if window:
            self._check_window(window, stack)
        return window

    def _check_window(self, window: Window, stack: Stack) -> None:
        if window not in stack.allowed:
            raise DesktopError("the input would go to a window that is not on the allow-list")
        if dialog := stack.blocker(window):
            name = f"the dialog {dialog.title!r}" if dialog in stack.allowed else "a dialog"
            raise DesktopError(f"{name} blocks that window; deal with it first")
        self.system.check_reachable(window)

    def move_to(self, point: Point) -> None:
        self.check_still_wanted()
        self.pyautogui.moveTo(*point, _pause=False)
        if (arrived := tuple(self.pyautogui.position())) != point:
            raise DesktopError(f"the pointer is at {arrived}, not {tuple(point)}")
        # A window need not fill its rectangle.
        stack = self.stack()
        if (under := stack.with_id(self.system.window_under_pointer())) and under != stack.at(point):
            self._check_window(under, stack)
        self.check_still_wanted()


@contextlib.contextmanager
def guarded(permit: Permit) -> Iterator[Guard]:
    with open_system() as system, system.input() as pyautogui:
        try:
            guard = Guard(system, pyautogui, permit)
            guard.check_still_wanted()
            yield guard
        except pyautogui.FailSafeException:
            raise DesktopError(_FAIL_SAFE) from None


def _same_program(first: Window, second: Window) -> bool:
    return first.process_id is not None and first.process_id == second.process_id


def _changed(shot: Shot, around: Box) -> bool:
    area = Box(*(around.overlap(shot.region) or shot.region).whole)
    inner = shot.frame.box_to_inner(area).whole
    before = shot.image.crop(inner)
    now = grab(area).resize(before.size)
    if shot.blanked:
        now.paste(BLANK, mask=shot.blanked.crop(inner))
    changed = ImageChops.difference(before, now).point(lambda level: level > NOISE_LEVELS).getbbox()
    return changed is not None and changed[2] - changed[0] > CARET_WIDTH
