"""What the desktop's operations return."""

from __future__ import annotations

from dataclasses import dataclass

from cog_tool.geometry import Box, Size
from cog_tool.result import Result


@dataclass(frozen=True, kw_only=True)
class Action:
    did: str
    """In words. It never holds typed text."""
    changed: str | None = None
    """What the screen did afterwards; None in a dry run."""

    def summary(self) -> str:
        return f"{self.did}; {self.changed}" if self.changed else self.did


@dataclass(frozen=True)
class Click(Action, Result):
    """A click, and the result of finding its target."""


@dataclass(frozen=True)
class View:
    """A picture of `region` of the desktop."""

    data: bytes
    mime_type: str
    size: Size
    region: Box


@dataclass(frozen=True)
class WindowInfo:
    title: str
    application: str
    region: tuple[int, int, int, int]
    """x, y, width and height, as `region` arguments take them."""
    focused: bool
    is_caller: bool
    """It sent the request, so it is searched only when named."""
