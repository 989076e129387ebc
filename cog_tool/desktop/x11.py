"""X11, through the Xlib that pyautogui installs."""

from __future__ import annotations

import contextlib
import io
import os
import time
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from Xlib import X, display, error
from Xlib.protocol.event import ClientMessage

from cog_tool.desktop.system import Keyboard, System, Window, import_pyautogui
from cog_tool.desktop.x11_keyboard import X11Keyboard
from cog_tool.errors import DesktopError
from cog_tool.geometry import Box

_WAYLAND = (
    "this is a Wayland session, where other windows can be neither captured nor clicked; "
    "log in to an X11 (Xorg) session, or run the application under Xvfb"
)
_NO_DISPLAY = (
    "there is no screen: DISPLAY is not set. MCP clients leave it out, so add "
    '"env": {"DISPLAY": ":0", "XAUTHORITY": "..."} to the server\'s configuration, '
    "with the values from your desktop"
)
_PING_SECONDS, _UNANSWERED_SECONDS = 1.5, 0.04
_FROM_A_PAGER = 2  # Window managers obey such a request to focus, where they may refuse an application's.
_FRAME_DEPTH = 3  # How deep window managers nest an application's window in their frame.


@contextlib.contextmanager
def _quiet_xlib() -> Iterator[None]:
    """Old Xlib fails without an authority file, and prints to stdout with an empty one."""
    named = os.environ.get("XAUTHORITY")
    missing = not Path(named or "~/.Xauthority").expanduser().exists()
    if missing:
        os.environ["XAUTHORITY"] = os.devnull
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        if missing and named is None:
            del os.environ["XAUTHORITY"]
        elif named is not None:
            os.environ["XAUTHORITY"] = named


def _ignore(*_: object) -> bool:
    """The window closed meanwhile. Xlib would print that."""
    return True


class X11(System):
    def __init__(self) -> None:
        name = os.environ.get("DISPLAY")
        if not name:
            raise DesktopError(_WAYLAND if os.environ.get("WAYLAND_DISPLAY") else _NO_DISPLAY)
        try:
            with _quiet_xlib():
                self._display = display.Display(name)
        except (error.DisplayError, error.ConnectionClosedError, OSError, OverflowError) as problem:
            raise DesktopError(
                f"cannot open display {name}; check DISPLAY and XAUTHORITY ({problem})"
            ) from None
        if self._display.query_extension("XWAYLAND"):
            self.close()
            raise DesktopError(_WAYLAND)

    def close(self) -> None:
        with contextlib.suppress(error.ConnectionClosedError):
            self._display.close()

    def host_window(self) -> int | None:
        named = os.environ.get("WINDOWID", "")
        return int(named) if named.isdecimal() else None

    @contextlib.contextmanager
    def input(self) -> Iterator[ModuleType]:
        with _quiet_xlib():
            pyautogui = import_pyautogui()
        # pyautogui keeps the display it saw on import. Input must go to the one that was captured.
        backend = pyautogui.platformModule
        own, backend._display = backend._display, self._display
        try:
            yield pyautogui
        finally:
            backend._display = own

    def keyboard(self) -> contextlib.AbstractContextManager[Keyboard]:
        return X11Keyboard(self._display, self.catch_up).ready()

    def accessibility_bus(self) -> str | None:
        return self._text(self._display.screen().root, "AT_SPI_BUS") or None

    def active_window(self) -> int | None:
        with contextlib.suppress(error.BadWindow):
            window, root = self._display.get_input_focus().focus, self._display.screen().root
            if window == X.PointerRoot:  # As without a window manager.
                window = root.query_pointer().child
            while not isinstance(window, int) and window != root:
                parent = window.query_tree().parent
                if parent == root or self._property(window, "WM_STATE"):
                    return int((self._client(window, _FRAME_DEPTH) or window).id)
                window = parent
        return None

    def window_under_pointer(self) -> int | None:
        with contextlib.suppress(error.BadWindow):
            if frame := self._display.screen().root.query_pointer().child:
                return int((self._client(frame, _FRAME_DEPTH) or frame).id)
        return None

    def focus(self, window: Window) -> None:
        client, root = self._display.create_resource_object("window", window.id), self._display.screen().root
        if self._property(root, "_NET_SUPPORTING_WM_CHECK"):
            request = self._message(client, "_NET_ACTIVE_WINDOW", _FROM_A_PAGER, X.CurrentTime, 0)
            root.send_event(request, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        else:
            client.configure(stack_mode=X.Above)
            client.set_input_focus(X.RevertToParent, X.CurrentTime)
        self._display.sync()

    def catch_up(self) -> bool:
        """An application answers a ping only after the events that came before it."""
        display, ping = self._display, self._display.get_atom("_NET_WM_PING")
        client, root = (
            display.create_resource_object("window", self.active_window() or 0),
            display.screen().root,
        )
        with contextlib.suppress(error.BadWindow):
            if not client.id or ping not in (self._property(client, "WM_PROTOCOLS") or ()):
                time.sleep(_UNANSWERED_SECONDS)
                return True
            stamp, held = time.monotonic_ns() // 1000 % 2**31, []
            root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)  # GTK, Qt.
            client.send_event(self._message(client, "WM_PROTOCOLS", ping, stamp, client.id), onerror=_ignore)
            give_up = time.monotonic() + _PING_SECONDS
            while time.monotonic() < give_up and self.active_window() == client.id:
                while display.pending_events():
                    held.append(display.next_event())
                if any(
                    each.type == X.ClientMessage and list(each.data[1][:2]) == [ping, stamp] for each in held
                ):
                    break
                time.sleep(0.002)
            # A paste's request for the text may have come meanwhile.
            display.display.event_queue[:0] = [each for each in held if each.type == X.SelectionRequest]
            return time.monotonic() < give_up
        return True

    def _message(self, window: Any, kind: str, *values: int) -> Any:
        return ClientMessage(
            window=window, client_type=self._display.get_atom(kind), data=(32, [*values, 0, 0])
        )

    def windows(self) -> list[Window]:
        windows = []
        for frame in reversed(self._display.screen().root.query_tree().children):
            # A window may close while it is being read.
            with contextlib.suppress(error.BadWindow, error.BadDrawable):
                attributes = frame.get_attributes()
                if attributes.map_state == X.IsViewable and attributes.win_class != X.InputOnly:
                    windows.append(self._describe(frame, popup=bool(attributes.override_redirect)))
        return [window for window in windows if min(window.box.size) > 2]  # Not window managers' helpers.

    def _describe(self, frame: Any, popup: bool) -> Window:
        client = (None if popup else self._client(frame, _FRAME_DEPTH)) or frame
        place = frame.get_geometry()
        border = 2 * place.border_width
        # Under a compositor GTK draws its own shadow, and other windows show through it.
        left, right, top, bottom = (*(self._property(client, "_GTK_FRAME_EXTENTS") or ()), 0, 0, 0, 0)[:4]
        process = self._property(client, "_NET_WM_PID")
        parent, states = self._property(client, "WM_TRANSIENT_FOR"), self._property(client, "_NET_WM_STATE")
        return Window(
            id=client.id,
            title=self._text(client, "_NET_WM_NAME") or self._text(client, "WM_NAME"),
            application=self._text(client, "WM_CLASS").rstrip("\0").rpartition("\0")[2],
            process_id=int(process[0]) if process else None,
            box=Box.from_xywh(
                place.x + left,
                place.y + top,
                place.width + border - left - right,
                place.height + border - top - bottom,
            ),
            popup=popup,
            parent=int(parent[0]) if parent else None,
            modal=self._display.get_atom("_NET_WM_STATE_MODAL") in (states or ()),
        )

    def _client(self, window: Any, depth: int) -> Any:
        """The application's own window inside a window manager's frame."""
        if self._property(window, "WM_STATE"):
            return window
        # From the top, since a frame has dozens of decorations and each costs two round trips.
        children = window.query_tree().children if depth else []
        return next(filter(None, (self._client(child, depth - 1) for child in reversed(children))), None)

    def _property(self, window: Any, name: str) -> Any:
        found = window.get_property(self._display.get_atom(name), X.AnyPropertyType, 0, 1024)
        return found.value if found else None

    def _text(self, window: Any, name: str) -> str:
        value = self._property(window, name)
        # One of the two Xlibs decodes text itself, and the other does not.
        return (
            value.decode(errors="replace")
            if isinstance(value, bytes)
            else value
            if isinstance(value, str)
            else ""
        )
