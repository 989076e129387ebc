"""Key names and text, checked before anything is pressed."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from cog_tool.errors import InputError

MAX_KEYS, MAX_TEXT = 200, 10_000
MODIFIERS = {"ctrl": "Control_L", "shift": "Shift_L", "alt": "Alt_L", "super": "Super_L"}
KEYSYMS = {
    **MODIFIERS,
    **{
        name.lower(): name
        for name in "Tab Escape Delete Insert Home End Up Down Left Right Menu Print".split()
    },
    **{f"f{number}": f"F{number}" for number in range(1, 21)},
    **{"enter": "Return", "backspace": "BackSpace", "pageup": "Prior", "pagedown": "Next", "space": "space"},
}
"""Our name for each key that is not a character, and X11's."""
TYPED_AS = {"\n": "enter", "\t": "tab"}
_ALIASES = {
    **dict.fromkeys(("cmd", "command", "win", "windows", "meta"), "super"),
    **{f"arrow{way}": way for way in ("up", "down", "left", "right")},
    **{"control": "ctrl", "option": "alt", "return": "enter", "esc": "escape", "del": "delete"},
    **{"pgup": "pageup", "pgdn": "pagedown", "plus": "+", "minus": "-", "comma": ",", "period": "."},
}
_HELD_ALIASES = [alias for alias, key in _ALIASES.items() if key in MODIFIERS]

Chord = tuple[str, ...]
"""Keys held together; the last is pressed."""


def parse_keys(keys: str) -> list[Chord]:
    """`ctrl+a Delete`: spaces separate presses, and + joins the keys of one."""
    if not isinstance(keys, str) or not keys.strip():
        raise InputError('give keys as text, such as "ctrl+s" or "down down enter"')
    presses = re.sub(rf"(?i)\b({'|'.join([*MODIFIERS, *_HELD_ALIASES])})\s*\+\s*(?=\S)", r"\1+", keys).split()
    if len(presses) > MAX_KEYS:
        raise InputError(f"there are {len(presses)} key presses; the limit is {MAX_KEYS}")
    chords = [re.split(r"(?<=[^+])\+(?=.)", press) for press in presses]
    return [(*parse_modifiers(held), _key(last, alone=not held)) for *held, last in chords]


def parse_modifiers(names: Sequence[str]) -> Chord:
    names = names.split("+") if isinstance(names, str) else names
    held = tuple(dict.fromkeys(_key(name, alone=False) for name in names))
    if others := [name for name in held if name not in MODIFIERS]:
        raise InputError(f"{others[0]!r} is no modifier; use {', '.join(MODIFIERS)}")
    return held


def _key(name: str, alone: bool) -> str:
    if len(name) == 1 and name.isprintable():
        return name if alone else name.lower()[0]  # Ctrl+S, as menus write it, holds no Shift.
    plain = re.sub("[-_]", "", name.lower())
    plain = _ALIASES.get(plain, plain)
    if (len(plain) > 1 and plain not in KEYSYMS) or not plain.isprintable() or not plain:
        named = ", ".join(key for key in KEYSYMS if not key[1:].isdigit())
        raise InputError(f"there is no key {name!r}; use a character, f1 to f20, or {named}")
    return plain


def check_text(text: str) -> str:
    """The text with one kind of line break. The errors never quote it, since it may be a secret."""
    if not isinstance(text, str):
        raise InputError(f"the text to type must be text, not {type(text).__name__}")
    if len(text) > MAX_TEXT:
        raise InputError(f"the text has {len(text)} characters; the limit is {MAX_TEXT}")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for place, character in enumerate(text, 1):
        if unicodedata.category(character) in ("Cc", "Cs") and character not in "\n\t":
            raise InputError(
                f"character {place} of the text is a control code or broken; press such keys by name"
            )
    return text
