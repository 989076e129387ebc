"""Exact typing on X11, whatever the layout, the locale or Caps Lock."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from Xlib import XK, X
from Xlib.ext.xtest import fake_input
from Xlib.protocol import rq

from cog_tool.desktop.keys import KEYSYMS, TYPED_AS
from cog_tool.desktop.x11_clipboard import offered
from cog_tool.errors import DesktopError

_HELD = X.ShiftMask | X.ControlMask | X.Mod1Mask | X.Mod4Mask | X.Mod5Mask
_GROUP = 0x6000  # XKB reports the active layout in these bits of the state.
_HUNG = "the application is not responding, so some characters may be lost"
_UNICODE_KEYSYMS = 0x1000000


class _UseXkb(rq.ReplyRequest):  # type: ignore[misc]
    """XkbUseExtension. Until a client has sent it, the server hides the active layout from it."""

    _request = rq.Struct(
        rq.Card8("opcode"), rq.Opcode(0), rq.RequestLength(), rq.Card16("major"), rq.Card16("minor")
    )
    _reply = rq.Struct(
        rq.ReplyCode(), rq.Bool("supported"), rq.Card16("sequence_number"), rq.ReplyLength(), rq.Pad(24)
    )


class X11Keyboard:
    """A character that the layout lacks is lent an unused key for a moment."""

    def __init__(self, display: Any, catch_up: Callable[[], bool]) -> None:
        """`catch_up` waits until the focused application has handled what it was sent."""
        self._display, self._catch_up = display, catch_up
        self._layout: dict[int, tuple[int, bool]] = {}
        self._spare: list[int] = []
        self._lent: dict[int, int] = {}

    @contextlib.contextmanager
    def ready(self) -> Iterator[X11Keyboard]:
        if xkb := self._display.query_extension("XKEYBOARD"):
            _UseXkb(display=self._display.display, opcode=xkb.major_opcode, major=1, minor=0)
        if self._state() & _HELD:
            raise DesktopError(
                "a modifier key is being held down on the keyboard; let go of it and try again"
            )
        # The server answers for the keyboard used last, so ours must be that one before its layout is read.
        self._tap(self._display.keysym_to_keycode(XK.XK_Shift_L))
        self._read_layout()
        locked = bool(self._state() & X.LockMask)
        try:
            if locked:
                self._toggle_caps_lock()
            yield self
        finally:
            if locked and not self._state() & X.LockMask:
                self._toggle_caps_lock()
            self._return_keys()

    def _state(self) -> int:
        return int(self._display.screen().root.query_pointer().mask)

    def _read_layout(self) -> None:
        info, first_layout = self._display.display.info, not self._state() & _GROUP
        rows = self._display.get_keyboard_mapping(info.min_keycode, info.max_keycode - info.min_keycode + 1)
        for level in (1, 0):
            for code, row in reversed(list(enumerate(rows, info.min_keycode))):
                # Only the first layout's columns are certain. Keys such as Return are the same in all.
                if row[level] and (first_layout or (level == 0 and row[0] >> 8 == 0xFF)):
                    self._layout[row[level]] = code, level == 1
        self._spare = [code for code, row in enumerate(rows, info.min_keycode) if not any(row) and code > 8]

    def _toggle_caps_lock(self) -> None:
        before = self._state() & X.LockMask
        if codes := [code for code in self._display.get_modifier_mapping()[X.LockMapIndex] if code]:
            self._tap(codes[0])
        if self._state() & X.LockMask == before:
            raise DesktopError("Caps Lock is on and cannot be switched off; switch it off and try again")

    def _tap(self, code: int) -> None:
        fake_input(self._display, X.KeyPress, code)
        fake_input(self._display, X.KeyRelease, code)
        self._display.sync()

    def _codes(self, key: str) -> list[int]:
        """The keys that make it, Shift first if it is needed."""
        if key in KEYSYMS:
            keysym = XK.string_to_keysym(KEYSYMS[key])
        else:
            keysym = ord(key) if ord(key) < 0x100 else _UNICODE_KEYSYMS + ord(key)
        if keysym in self._layout:
            code, shifted = self._layout[keysym]
            return [self._layout[XK.XK_Shift_L][0], code] if shifted else [code]
        if not self._spare:
            raise DesktopError(
                "the keyboard layout has no unused key for a character that it lacks; paste instead"
            )
        if keysym not in self._lent:
            if len(self._lent) == len(self._spare):
                self._return_keys()
            self._lent[keysym] = self._spare[len(self._lent)]
            self._display.change_keyboard_mapping(self._lent[keysym], [(keysym, keysym)])
            if not self._catch_up():  # Chromium drops a key that comes before it has read the new layout.
                raise DesktopError(_HUNG)
        return [self._lent[keysym]]

    def _return_keys(self) -> None:
        # An application looks a key up when it handles it, not when it was pressed.
        handled = not self._lent or self._catch_up()
        for code in self._lent.values():
            self._display.change_keyboard_mapping(code, [(X.NoSymbol, X.NoSymbol)])
        self._lent.clear()
        self._display.sync()
        if not handled:
            raise DesktopError(_HUNG)

    @contextlib.contextmanager
    def holding(self, keys: Sequence[str]) -> Iterator[None]:
        codes = list(dict.fromkeys(code for key in keys for code in self._codes(key)))
        try:
            for code in codes:
                fake_input(self._display, X.KeyPress, code)
            self._display.sync()
            yield
        finally:
            for code in reversed(codes):
                fake_input(self._display, X.KeyRelease, code)
            self._display.sync()

    def send(self, character: str) -> None:
        with self.holding([TYPED_AS.get(character, character)]):
            pass

    def offer(self, text: str) -> contextlib.AbstractContextManager[None]:
        return offered(self._display, text)
