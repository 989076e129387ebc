"""A control as an application's accessibility tree reports it."""

from __future__ import annotations

from dataclasses import dataclass

from cog_tool.geometry import Box


@dataclass(frozen=True)
class Node:
    box: Box
    role: str
    """One of the on-device detector's roles."""
    name: str = ""
    description: str = ""
    enabled: bool = True
    checked: bool | None = None
    """None for a control that cannot be checked."""
    in_front: bool = False
    """It is in a menu or dialog."""


@dataclass(frozen=True)
class FocusedField:
    one_line: bool
    editable: bool
    text: str | None
    """None for a password or several lines."""
