"""Captures of the live screen, with the windows that must not be searched painted out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import mss
from PIL import Image, ImageDraw

from cog_tool.desktop.accessibility import start_reading
from cog_tool.desktop.scope import Stack
from cog_tool.desktop.system import Window, open_system
from cog_tool.errors import DesktopError, InputError
from cog_tool.geometry import Box
from cog_tool.images import Shot, clip_region

BLANK = (128, 128, 128)
_ATTEMPTS = 20


@dataclass(frozen=True)
class Capture:
    shot: Shot
    stack: Stack
    shown: list[Window]

    def with_tree(self) -> Capture:
        return replace(self, shot=replace(self.shot, nodes=start_reading(self.shot, self.stack, self.shown)))


def check_display() -> None:
    with open_system():
        pass


def capture(
    monitor: int | None = None,
    window: str | None = None,
    region: Sequence[float] | None = None,
    allow_windows: Sequence[str] | None = None,
) -> Capture:
    """All monitors unless narrowed. The caller's own window is blank unless `window` names it."""
    if monitor is not None and window is not None:
        raise InputError("give a monitor or a window, not both")
    with open_system() as system:
        for _ in range(_ATTEMPTS):
            taken = _take(Stack.of(system, allow_windows), monitor, window, region)
            # A window that came or moved during the grab would not be painted out.
            if _places(system.windows()) == _places(taken.stack.windows):
                return taken
    raise DesktopError("the windows keep moving, so the screen cannot be captured; try again")


def _places(windows: Sequence[Window]) -> list[tuple[int, Box]]:
    return [(window.id, window.box) for window in windows]


def _take(stack: Stack, monitor: int | None, window: str | None, region: Sequence[float] | None) -> Capture:
    desktop, *screens = monitors()
    area, chosen = desktop, None if window is None else stack.named(window)
    shown = stack.shown(chosen)
    if monitor is not None:
        if monitor not in range(1, len(screens) + 1):
            raise InputError(f"there is no monitor {monitor!r}; they are numbered 1 to {len(screens)}")
        area = screens[monitor - 1]
    if chosen:
        # A menu may hang over the window's edge.
        menus = [other.box for other in shown if other.popup and other.box.gap(chosen.box) < 400]
        on_screen = chosen.box.overlap(desktop) and Box.enclosing([chosen.box, *menus]).overlap(desktop)
        if on_screen is None:
            raise DesktopError(f"the window {chosen.title!r} is off the screen")
        area = on_screen
    if region is not None:
        area = clip_region(region, area)
    area = Box(*area.whole)
    shot, backdrop = Shot(grab(area), area, desktop), not (stack.restricted or chosen)
    if len(shown) < len(stack.windows) or not backdrop:
        shot = painted_out(shot, stack.windows, shown, backdrop)
    return Capture(shot, stack, shown)


def monitors() -> list[Box]:
    """The whole desktop, then each monitor. Asked afresh each time, since monitors come and go."""
    try:
        with mss.MSS() as screen:
            return [Box.from_xywh(m["left"], m["top"], m["width"], m["height"]) for m in screen.monitors]
    except mss.ScreenShotError as error:
        raise DesktopError(f"cannot list the monitors: {error}") from None


def grab(area: Box) -> Image.Image:
    """The picture may have more pixels than `area` has points, as on Retina screens."""
    try:
        with mss.MSS() as screen:
            pixels = screen.grab(area.whole)
    except mss.ScreenShotError as error:
        raise DesktopError(f"cannot capture the screen: {error}") from None
    return Image.frombytes("RGB", pixels.size, pixels.raw, "raw", "BGRX")


def painted_out(shot: Shot, windows: Sequence[Window], shown: Collection[Window], backdrop: bool) -> Shot:
    """Blank what shows of the other windows, but not what lies in front of them."""
    mask = Image.new("1", shot.image.size, int(not backdrop))
    draw = ImageDraw.Draw(mask)
    for window in reversed(windows):
        x1, y1, x2, y2 = shot.frame.box_to_inner(window.box).whole
        if x2 > x1 and y2 > y1:
            draw.rectangle((x1, y1, x2 - 1, y2 - 1), fill=int(window not in shown))
    shot.image.paste(BLANK, mask=mask)
    return replace(shot, blanked=mask)
