"""Clicking, hovering, dragging and scrolling. Each blocks, and leaves no button or key held."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator

from cog_tool.desktop.guards import Guard, Permit, Spot, guarded
from cog_tool.desktop.keys import Chord
from cog_tool.desktop.system import without_fail_safe
from cog_tool.geometry import Point

_BUTTONS = {"left": "primary", "right": "secondary", "middle": "middle"}  # Right for left-handed mice too.
_DRAG_STEPS, _DRAG_PAUSE, _DWELL_PAUSE = 14, 0.02, 0.08
_DRAG_SECONDS = 1.5  # None begins with less time left, since one cut short may count as a click.
_WHEEL_UNITS = 120 if sys.platform == "win32" else 1


@contextlib.contextmanager
def _at(permit: Permit, *spots: Spot, held: Chord = (), needed: float = 0) -> Iterator[Guard | None]:
    """Checks every spot and goes to the first. Gives None in a dry run."""
    with guarded(permit) as guard, contextlib.ExitStack() as keys:
        for spot in spots:
            guard.check_spot(spot)
        if not permit.dry_run:
            guard.move_to(spots[0].point)
            if held:
                keys.enter_context(keys.enter_context(guard.system.keyboard()).holding(held))
            guard.about_to_send(needed)
        yield None if permit.dry_run else guard


def hover(permit: Permit, spot: Spot) -> None:
    with _at(permit, spot):
        pass


def click(permit: Permit, spot: Spot, button: str = "left", count: int = 1, held: Chord = ()) -> None:
    with _at(permit, spot, held=held) as guard:
        if guard:
            guard.system.click(guard.pyautogui, spot.point, _BUTTONS[button], count)


def drag(permit: Permit, start: Spot, end: Spot, held: Chord = ()) -> None:
    with _at(permit, start, end, held=held, needed=_DRAG_SECONDS) as guard:
        if not guard:
            return
        pyautogui, released = guard.pyautogui, start.point
        try:
            pyautogui.mouseDown(_pause=False)
            for point, pause in _drag_path(start.point, end.point):
                guard.check_still_wanted()
                pyautogui.dragTo(*point, mouseDownUp=False, button="left", _pause=False)
                time.sleep(pause)
            guard.move_to(end.point)
            released = end.point
        finally:
            with without_fail_safe(pyautogui):
                _release(guard, released)


def _drag_path(start: Point, end: Point) -> Iterator[tuple[Point, float]]:
    """Toolkits begin a drag only after some movement, and accept a drop only after more over the target."""
    yield start, _DWELL_PAUSE
    for step in range(1, _DRAG_STEPS + 1):
        yield (
            Point(*(round(a + (b - a) * step / _DRAG_STEPS) for a, b in zip(start, end, strict=True))),
            _DRAG_PAUSE,
        )
    for nudge in (1, 0, 1, 0):
        yield Point(end.x + nudge, end.y), _DWELL_PAUSE


def _release(guard: Guard, point: Point) -> None:
    """After a failure it lets go where it began, so that nothing is dropped half way."""
    left_at = guard.pyautogui.position()
    guard.pyautogui.mouseUp(*point, _pause=False)
    if tuple(left_at) in guard.pyautogui.FAILSAFE_POINTS:
        guard.pyautogui.moveTo(*left_at, _pause=False)  # The fail-safe must stay on.


def scroll(permit: Permit, spot: Spot, direction: str, notches: int) -> None:
    # pyautogui's sideways wheel on Windows is the upright one.
    by_shift = direction in ("left", "right") and sys.platform == "win32"
    forwards = direction in (("up", "left") if by_shift or sys.platform == "darwin" else ("up", "right"))
    with _at(permit, spot, held=("shift",) if by_shift else ()) as guard:
        if not guard:
            return
        for _ in range(notches):
            guard.check_still_wanted()
            wheel = guard.pyautogui.hscroll if direction in ("left", "right") else guard.pyautogui.vscroll
            wheel(_WHEEL_UNITS if forwards else -_WHEEL_UNITS, _pause=False)
            time.sleep(0.01)
