"""Offers text on X11's clipboard for one paste. There is no store: the owner hands it over when asked."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from Xlib import X, Xatom
from Xlib.protocol.event import SelectionNotify

from cog_tool.errors import DesktopError

_WAIT_SECONDS, _LINGER_SECONDS = 2.0, 0.2
_TEXT_TARGETS = ("UTF8_STRING", "text/plain;charset=utf-8")


@contextlib.contextmanager
def offered(display: Any, text: str) -> Iterator[None]:
    """The body presses the keys that paste. Afterwards the clipboard is empty."""
    owner = display.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
    try:
        owner.set_selection_owner(display.get_atom("CLIPBOARD"), X.CurrentTime)
        yield
        until, taken = time.monotonic() + _WAIT_SECONDS, False
        while time.monotonic() < until:
            if not display.pending_events():
                time.sleep(0.005)
            elif (event := display.next_event()).type == X.SelectionRequest and _answer(display, event, text):
                until, taken = time.monotonic() + _LINGER_SECONDS, True
        if not taken:
            raise DesktopError("the application did not take the pasted text; type it instead")
    finally:
        owner.destroy()
        display.sync()


def _answer(display: Any, request: Any, text: str) -> bool:
    """Whether the text itself was asked for."""
    kinds, into = [display.get_atom(name) for name in _TEXT_TARGETS], request.property or request.target
    if request.target in kinds:
        request.requestor.change_property(into, request.target, 8, text.encode())
    elif request.target == display.get_atom("TARGETS"):
        request.requestor.change_property(into, Xatom.ATOM, 32, kinds)
    else:
        into = X.NONE
    echoed = {name: getattr(request, name) for name in ("time", "requestor", "selection", "target")}
    request.requestor.send_event(SelectionNotify(property=into, **echoed))
    display.flush()
    return request.target in kinds
