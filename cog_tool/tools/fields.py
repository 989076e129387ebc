"""What to make of the field that text is typed into, before and afterwards."""

from __future__ import annotations

import unicodedata

from cog_tool.errors import DesktopError, NotActedError
from cog_tool.node import FocusedField
from cog_tool.result import Candidate, Result

_PRESSED_BY_A_CLICK = ("button", "menu", "menu_item", "checkbox", "radio", "switch", "link", "tab", "slider")


def check_takes_text(result: Result) -> None:
    control = result.candidates[0]
    if control.role in _PRESSED_BY_A_CLICK:
        raise NotActedError(f"that is a {control.role}, not a field: {control.describe()}", result)


def is_one_line(control: Candidate, field: FocusedField | None) -> bool:
    """The tree knows. From pixels a small text area may pass, but then no more than a line is replaced."""
    if field:
        return field.one_line
    box = control.box
    return control.role in ("field", "dropdown") and bool(
        box and box.height <= max(48, min(80, box.width / 4))
    )


def check_arrived(text: str, field: FocusedField | None, replaced: bool) -> None:
    """Masks and limits alter text silently. The error quotes none, as it may be a secret."""
    if field is None or field.text is None or {"\n", "\t"} & set(text):
        return
    typed, held = (unicodedata.normalize("NFC", each) for each in (text, field.text))
    last_part_of_a_date = held.isdigit() and typed.endswith(held) and not typed.isdigit()
    # A field may complete what was typed, but nothing of what was replaced may come before it.
    if not (held.startswith(typed) if replaced else typed in held) and not last_part_of_a_date:
        raise DesktopError(
            f"the field holds {len(held)} characters, not the text sent; it may limit length or format"
        )
