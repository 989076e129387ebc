"""macOS. Written from the Quartz documentation; not run on real hardware."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from types import ModuleType

import AppKit
import Quartz

from cog_tool.desktop.portable_keyboard import PortableKeyboard, utf16_units
from cog_tool.desktop.system import Keyboard, System, Window, import_pyautogui
from cog_tool.errors import DesktopError
from cog_tool.geometry import Box, Point

_GRANT = "to the application that started cog-tool, in System Settings > Privacy & Security, and restart it"


class MacOS(System):
    def __init__(self) -> None:
        # Without the grant, captures show only the wallpaper and nothing reports it.
        if not Quartz.CGPreflightScreenCaptureAccess():
            raise DesktopError(f"macOS forbids capture; grant Screen Recording {_GRANT}")
        if (Quartz.CGSessionCopyCurrentDictionary() or {"CGSSessionScreenIsLocked": 1}).get(
            "CGSSessionScreenIsLocked"
        ):
            raise DesktopError(
                "there is no interactive desktop: the screen is locked, or nobody is logged in"
            )

    def keyboard(self) -> contextlib.AbstractContextManager[Keyboard]:
        return contextlib.nullcontext(PortableKeyboard(import_pyautogui(), self._send_unicode))

    def _send_unicode(self, character: str) -> None:
        for down in (True, False):
            event = Quartz.CGEventCreateKeyboardEvent(None, 0, down)
            Quartz.CGEventSetFlags(event, 0)
            Quartz.CGEventKeyboardSetUnicodeString(event, len(utf16_units(character)), character)
            Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)

    def click(self, pyautogui: ModuleType, point: Point, button: str, count: int) -> None:
        """Two clicks are a double click only if the second says so, which pyautogui's does not."""
        name = {"primary": "Left", "secondary": "Right"}.get(button, "Other")
        number = ("Left", "Right", "Other").index(name)
        for nth in range(1, count + 1):
            for way in ("Down", "Up"):
                event = Quartz.CGEventCreateMouseEvent(
                    None, getattr(Quartz, f"kCGEvent{name}Mouse{way}"), point, number
                )
                Quartz.CGEventSetIntegerValueField(event, Quartz.kCGMouseEventClickState, nth)
                Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)

    def active_window(self) -> int | None:
        return next((window.id for window in self.windows() if not window.popup), None)

    def focus(self, window: Window) -> None:
        """Brings its application's front window forward; the caller checks that it was this one."""
        application = AppKit.NSRunningApplication.runningApplicationWithProcessIdentifier_(window.process_id)
        if application:
            application.activateWithOptions_(AppKit.NSApplicationActivateIgnoringOtherApps)

    def host_window(self) -> int | None:
        return None

    @contextlib.contextmanager
    def input(self) -> Iterator[ModuleType]:
        if not Quartz.CGPreflightPostEventAccess():
            raise DesktopError(f"macOS forbids input; grant Accessibility {_GRANT}")
        yield import_pyautogui()

    def windows(self) -> list[Window]:
        options = Quartz.kCGWindowListOptionOnScreenOnly | Quartz.kCGWindowListExcludeDesktopElements
        return [
            Window(
                id=entry["kCGWindowNumber"],
                title=entry.get("kCGWindowName") or "",
                application=entry.get("kCGWindowOwnerName") or "",
                process_id=entry["kCGWindowOwnerPID"],
                box=Box.from_xywh(*(entry["kCGWindowBounds"][key] for key in ("X", "Y", "Width", "Height"))),
                popup=entry["kCGWindowLayer"] != 0,
            )
            for entry in Quartz.CGWindowListCopyWindowInfo(options, Quartz.kCGNullWindowID)
            # The Dock keeps a transparent window over the whole screen.
            if entry["kCGWindowAlpha"] > 0 and entry.get("kCGWindowOwnerName") != "Dock"
        ]
