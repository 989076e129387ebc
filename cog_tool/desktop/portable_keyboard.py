"""The keyboard on Windows and macOS: named keys through pyautogui, and characters as Unicode events."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType

from cog_tool.desktop.keys import TYPED_AS
from cog_tool.desktop.system import without_fail_safe
from cog_tool.errors import DesktopError

_NAMES = {"super": "command" if sys.platform == "darwin" else "win", "menu": "apps", "print": "printscreen"}


def utf16_units(character: str) -> list[int]:
    """Both systems take text in these, so an emoji is two."""
    encoded = character.encode("utf-16-le")
    return [int.from_bytes(encoded[at : at + 2], "little") for at in range(0, len(encoded), 2)]


@dataclass(frozen=True)
class PortableKeyboard:
    pyautogui: ModuleType
    send_unicode: Callable[[str], None]

    @contextlib.contextmanager
    def holding(self, keys: Sequence[str]) -> Iterator[None]:
        names = [_NAMES.get(key, key) for key in keys]
        if missing := [name for name in names if not self.pyautogui.isValidKey(name)]:
            raise DesktopError(
                f"this system's keyboard has no key {missing[0]!r}"
            )  # pyautogui would skip it.
        try:
            for name in names:
                self.pyautogui.keyDown(name, _pause=False)
            yield
        finally:
            with without_fail_safe(self.pyautogui):
                for name in reversed(names):
                    self.pyautogui.keyUp(name, _pause=False)

    def send(self, character: str) -> None:
        if character in TYPED_AS:
            self.pyautogui.press(TYPED_AS[character], _pause=False)
        else:
            self.send_unicode(character)

    @contextlib.contextmanager
    def offer(self, text: str) -> Iterator[None]:
        import pyperclip

        pyperclip.copy(text)
        try:
            yield
            time.sleep(0.5)  # Nothing says when it has been taken.
        finally:
            pyperclip.copy("")
