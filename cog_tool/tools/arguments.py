"""The tools' arguments. An unknown one is an error."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field

from cog_tool.config import Record

Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
Modifiers = list[Literal["ctrl", "shift", "alt", "super"]]
MAX_IMAGE_CHARS = 64_000_000


def _optional(description: str, **limits: Any) -> Any:
    return Field(default=None, description=description, **limits)


_TARGET = (
    'The control, in words: "the File menu", "OK button", "the Name field", "the gear icon", '
    '"Delete in the row of Anna". Its label or usual name works best.'
)
_WINDOW = "A window's title or application name."


class Nothing(Record):
    pass


class Scope(Record):
    window: str | None = _optional("Only this window, by title or application name.")
    monitor: int | None = _optional("Only this monitor, counted from 1.")
    region: list[int] | None = _optional(
        "Only [x, y, width, height] of the desktop.", min_length=4, max_length=4
    )


class Locate(Scope):
    target: str = Field(description=_TARGET)
    image: str | None = _optional(
        "Search this picture instead of the screen: base64, or a path in a folder that the user allowed.",
        max_length=MAX_IMAGE_CHARS,
    )


class ReadScreen(Scope):
    filter: str | None = _optional(
        'Only controls whose label or role holds this; several as "save, checkbox".'
    )
    limit: int = Field(default=60, ge=1, le=1000, description="The most to list.")


class WaitFor(Scope):
    target: str = Field(description="A control or text, in words.")
    gone: bool = Field(default=False, description="Wait for it to disappear instead.")
    timeout: float = Field(default=10, ge=0, le=600, description="Seconds.")


class Acting(Record):
    dry_run: bool = Field(default=False, description="Only check that it would work.")


class Pointing(Scope, Acting):
    target: str | None = _optional(_TARGET)
    candidate: int | None = _optional("Instead: a number from the last ambiguous reply or read_screen.")
    point: Pair | None = _optional("Instead: [x, y] on the desktop.")
    view_point: Pair | None = _optional("Instead: [x, y] in the pixels of the last picture from look.")


class Click(Pointing):
    button: Literal["left", "right", "middle"] = "left"
    count: int = Field(default=1, ge=1, le=3, description="2 for a double click.")
    modifiers: Modifiers = Field(default=[], description="Keys to hold meanwhile.")


class Drag(Pointing):
    to: str | None = _optional("Where to drop it, in words.")
    to_candidate: int | None = None
    to_point: Pair | None = None
    to_view_point: Pair | None = None
    by: Pair | None = _optional("Instead: move it [right, down] by so many pixels.")
    modifiers: Modifiers = Field(default=[])


class Scroll(Pointing):
    direction: Literal["up", "down", "left", "right"] = "down"
    amount: int | None = _optional("Notches of the wheel; 5 if left out.", ge=1, le=100)
    until: str | None = _optional("Keep scrolling until this control or text shows.")


class TypeText(Pointing):
    text: str = Field(description="Any Unicode text.")
    replace: bool | None = _optional("true selects all first; false keeps what a one-line field holds.")
    submit: bool = Field(default=False, description="Press Enter afterwards.")
    paste: bool = Field(default=False, description="Paste instead of typing. This empties the clipboard.")


class PressKeys(Acting):
    keys: str = Field(description='"ctrl+s", "escape", or several presses: "down down enter".')
    window: str | None = _optional(f"{_WINDOW} It is focused first.")


class FocusWindow(Acting):
    window: str = Field(description=_WINDOW)
