"""Where things go on a page."""

from __future__ import annotations

from dataclasses import dataclass

from cog_tool.errors import InputError
from cog_tool.gelab.world import World
from cog_tool.geometry import Box, Size


@dataclass(frozen=True)
class Layout:
    canvas: Size
    side: int
    """Of every icon."""
    margin: int
    columns: range
    rows: range

    @property
    def cells(self) -> list[Box]:
        return [Box.from_xywh(x, y, self.side, self.side) for y in self.rows for x in self.columns]

    @property
    def system_boxes(self) -> dict[str, Box]:
        lefts = {"back": self.margin, "home": self.canvas.width - self.margin - self.side}
        return {name: Box.from_xywh(x, self.margin, self.side, self.side) for name, x in lefts.items()}


LAYOUTS = {
    "paper": Layout(Size(1179, 2556), 200, 60, range(244, 935, 230), range(568, 2179, 230)),
    # For policies that see few pixels.
    "compact": Layout(Size(256, 320), 56, 4, range(4, 197, 64), range(68, 261, 64)),
}


def layout_named(name: str) -> Layout:
    if name not in LAYOUTS:
        raise InputError(f"there is no layout {name!r}; choose from {', '.join(LAYOUTS)}")
    return LAYOUTS[name]


def layout_of(world: World) -> Layout:
    for layout in LAYOUTS.values():
        if layout.canvas == world.canvas:
            return layout
    raise InputError(f"pages of {world.canvas.width}x{world.canvas.height} have no layout to be drawn in")
