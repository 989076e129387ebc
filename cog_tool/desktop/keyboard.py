"""Typing, key presses and the keyboard focus. Each blocks, and leaves no key held."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Literal

from cog_tool.desktop.guards import Guard, Permit, guarded
from cog_tool.desktop.keys import Chord
from cog_tool.desktop.system import Keyboard, Window
from cog_tool.errors import DesktopError

Replace = Literal["nothing", "line", "all"]

_KEY_PAUSE, _CHECKED_EVERY, _FOCUS_SECONDS, _OPENING_SECONDS = 0.004, 16, 2.0, 0.08
_ON_MACOS = sys.platform == "darwin"
_COMMAND = "super" if _ON_MACOS else "ctrl"
_SELECTING: dict[Replace, list[Chord]] = {
    "nothing": [],
    "line": [("super", "right"), ("super", "shift", "left")] if _ON_MACOS else [("end",), ("shift", "home")],
    "all": [(_COMMAND, "a")],
}


def focus(permit: Permit, name: str) -> Window:
    """Brings the window to the front. Where a dialog blocks it, that dialog gets the focus."""
    with guarded(permit) as guard:
        stack = guard.stack()
        window = stack.named(name)
        while (dialog := stack.blocker(window)) and dialog in stack.allowed:
            window = dialog
        if not permit.dry_run and guard.system.active_window() != window.id:
            guard.system.focus(window)
            await_focus(permit, window)
        return window


def await_focus(permit: Permit, window: Window) -> None:
    with guarded(permit) as guard:
        give_up = time.monotonic() + _FOCUS_SECONDS
        while guard.system.active_window() != window.id:
            if time.monotonic() > give_up:
                raise DesktopError(f"the window {window.title!r} did not take the keyboard focus")
            time.sleep(0.01)
        guard.system.catch_up()  # A click may still be on its way to moving the caret.


def press(permit: Permit, chords: Sequence[Chord], named: Window | None) -> None:
    with guarded(permit) as guard:
        window = named if permit.dry_run and named else guard.check_focus(named)
        if not permit.dry_run:
            with guard.system.keyboard() as keyboard:
                _press(guard, keyboard, chords, window)


@contextlib.contextmanager
def _counting(done: int, total: int, unit: str) -> Iterator[None]:
    try:
        yield
    except DesktopError as error:
        raise DesktopError(f"after {done} of {total} {unit}, {error}" if done else str(error)) from None


def _press(guard: Guard, keyboard: Keyboard, chords: Sequence[Chord], window: Window | None) -> None:
    for done, chord in enumerate(chords):
        with _counting(done, len(chords), "key presses"):
            guard.check_focus(window)
            guard.about_to_send()
        with keyboard.holding(chord):
            time.sleep(_KEY_PAUSE)
        guard.system.catch_up()


def type_text(
    permit: Permit, text: str, named: Window | None, replace: Replace, paste: bool
) -> Window | None:
    """Gives the window that took the text."""
    with guarded(permit) as guard:
        if permit.dry_run:
            return named or guard.check_focus(None)
        window = guard.check_focus(named)
        with guard.system.keyboard() as keyboard:
            clearing = [("backspace",)] if replace != "nothing" and not text else []
            _press(guard, keyboard, [*_SELECTING[replace], *clearing], window)
            if paste and text:
                with keyboard.offer(text):
                    _press(guard, keyboard, [(_COMMAND, "v")], window)
            else:
                _type(guard, keyboard, text, window, in_field=replace != "nothing")
        return window


def _type(guard: Guard, keyboard: Keyboard, text: str, window: Window | None, in_field: bool) -> None:
    for done, character in enumerate(text):
        with _counting(done, len(text), "characters"):
            if done and (done % _CHECKED_EVERY == 0 or text[done - 1] == "\n"):
                guard.system.catch_up()
                guard.check_focus(window)
            if window and guard.system.active_window() != window.id:
                raise DesktopError("the keyboard focus went to another window")
            guard.about_to_send()
            keyboard.send(character)
        time.sleep(_KEY_PAUSE)
        # The first key often opens the field: a search bar, a location bar, a cell's editor.
        if done == 0 and not in_field:
            guard.system.catch_up()
            time.sleep(_OPENING_SECONDS)
    guard.system.catch_up()
