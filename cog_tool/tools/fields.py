"""What to make of the field that text is typed into, before and afterwards."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING

from cog_tool.errors import DesktopError, NotActedError
from cog_tool.node import FocusedField
from cog_tool.result import Candidate, Result

if TYPE_CHECKING:
    from cog_tool.desktop.keyboard import Replace

_PRESSED_BY_A_CLICK = ("button", "menu", "menu_item", "checkbox", "radio", "switch", "link", "tab", "slider")


def check_takes_text(result: Result) -> None:
    control = result.candidates[0]
    if control.role in _PRESSED_BY_A_CLICK:
        raise NotActedError(f"that is a {control.role}, not a field: {control.describe()}", result)


def what_to_replace(control: Candidate, field: FocusedField | None) -> Replace:
    """A one-line field's text, and nothing else. From pixels alone, no more than a line is risked."""
    if control.role not in ("field", "dropdown") or control.box is None:
        return "nothing"
    if field:
        return "all" if field.one_line else "nothing"
    return "line" if control.box.height <= max(48, min(80, control.box.width / 4)) else "nothing"


def check_arrived(text: str, field: FocusedField | None) -> None:
    """Masks and limits alter text silently. The error quotes none, as it may be a secret."""
    if field is None or field.text is None or {"\n", "\t"} & set(text):
        return
    typed, held = (unicodedata.normalize("NFC", each) for each in (text, field.text))
    last_part_of_a_date = held.isdigit() and typed.endswith(held) and not typed.isdigit()
    if typed not in held and not last_part_of_a_date:
        raise DesktopError(
            f"the field holds {len(held)} characters, not the text sent; it may limit length or format"
        )
