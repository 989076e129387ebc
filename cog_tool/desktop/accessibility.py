"""The accessibility trees of the windows in a capture, read beside the pixel work and absent without harm."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace

from cog_tool.desktop.scope import Stack
from cog_tool.desktop.system import Window, open_system
from cog_tool.geometry import Box
from cog_tool.images import Shot, fingerprint
from cog_tool.node import FocusedField, Node

WALK_SECONDS = 1.5
_SCALES = (1, 2, 1.25, 1.5, 1.75, 3)
_last: dict[object, list[Node]] = {}


def start_reading(shot: Shot, stack: Stack, shown: Sequence[Window]) -> Callable[[], list[Node]]:
    """Begins the walk, and gives a function that waits for its nodes, in desktop coordinates."""
    windows = [window for window in shown if window.box.overlap(shot.region)]
    future: Future[list[Node]] = Future()

    def read() -> None:
        try:
            future.set_result(_read(shot, stack, windows))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=read, name="cog-tool-accessibility", daemon=True).start()
    return future.result


def _bus() -> str | None:
    with open_system() as system:
        return system.accessibility_bus()


def _read(shot: Shot, stack: Stack, windows: Sequence[Window]) -> list[Node]:
    if sys.platform != "linux" or not (address := _bus()):
        return []
    from cog_tool.desktop.atspi import walk

    # Whatever changes in a tree changes on the screen too.
    key = (shot.region, tuple(windows), fingerprint(shot.image))
    if (known := _last.get(key)) is not None:
        return known
    frames, whole = walk(address, {window.process_id for window in windows}, WALK_SECONDS)
    nodes = [
        node
        for frame in frames
        for node in placed(frame.box, frame.title, frame.nodes, stack, windows, frame.pid)
    ]
    _last.clear()
    _last.update({key: nodes} if whole and nodes else {})
    return nodes


def placed(
    frame: Box, title: str, nodes: Sequence[Node], stack: Stack, shown: Sequence[Window], pid: int
) -> list[Node]:
    """A top-level window's visible nodes, moved from its toolkit's coordinates to the desktop's."""
    own = [
        window
        for window in stack.windows
        if window.process_id == pid or (window.popup and not window.process_id)
    ]
    fits = [(_fit(frame, title, window, scale), window, scale) for window in own for scale in _SCALES]
    (fit, dx, dy), window, scale = max(fits, key=lambda each: each[0][0], default=((0, 0, 0), None, 1))
    if window is None or fit < 0.5:
        return []
    visible = []
    for node in nodes:
        box = Box(*(edge * scale + shift for edge, shift in zip(node.box, (dx, dy, dx, dy), strict=True)))
        top = stack.at(box.centre)
        # A menu's rows are listed under the window that owns the menu.
        home = top in own and top is not None and (top.popup if node.role == "menu_item" else top == window)
        if top and top in shown and (home or top == window) and (seen := box.overlap(top.box)):
            role = "button" if node.role == "menu" and top.popup else node.role
            visible.append(replace(node, box=seen, role=role, in_front=top.popup or top.parent is not None))
    return visible


def _fit(frame: Box, title: str, window: Window, scale: float) -> tuple[float, float, float]:
    """How well the frame covers the window, and the shift that takes it there."""
    box = Box(*(edge * scale for edge in frame))
    dx = dy = 0.0
    if frame[:2] == (0, 0) and title == window.title and box.iou(window.box) < 0.85:
        # GTK 4 counts from the window's corner. Borders are taken to be equal at the sides and bottom.
        border = (window.box.width - box.width) / 2
        dx, dy = window.box.x1 + border, window.box.y2 - border - box.height
    fit = Box.from_xywh(box.x1 + dx, box.y1 + dy, box.width, box.height).iou(window.box)
    return fit + 0.1 * (title == window.title), dx, dy


def focused_field(window: Window | None) -> FocusedField | None:
    """The field that has the keyboard focus, if a tree says."""
    if sys.platform != "linux" or window is None or not (address := _bus()):
        return None
    from cog_tool.desktop import atspi

    return atspi.focused_field(address, window.process_id, WALK_SECONDS)
