"""Windows. Written from the Win32 documentation; not run on real hardware."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from ctypes import wintypes
from types import ModuleType

import psutil

from cog_tool.desktop.portable_keyboard import PortableKeyboard, utf16_units
from cog_tool.desktop.system import Keyboard, System, Window, import_pyautogui
from cog_tool.errors import DesktopError
from cog_tool.geometry import Box

assert sys.platform == "win32"

_PER_MONITOR_DPI_AWARE = 2
_DWMWA_EXTENDED_FRAME_BOUNDS, _DWMWA_CLOAKED = 9, 14
_GWL_EXSTYLE, _WS_EX_TRANSPARENT, _WS_EX_TOOLWINDOW = -20, 0x20, 0x80
_DESKTOP_CLASSES = ("Progman", "WorkerW")
_GW_OWNER, _DESKTOP_SWITCHDESKTOP = 4, 0x100
_PROCESS_QUERY_LIMITED_INFORMATION, _TOKEN_QUERY, _TOKEN_ELEVATION = 0x1000, 0x8, 20
_INPUT_KEYBOARD, _KEYEVENTF_KEYUP, _KEYEVENTF_UNICODE = 1, 0x2, 0x4


class _KeyboardInput(ctypes.Structure):
    _fields_ = (
        *(("key", wintypes.WORD), ("scan", wintypes.WORD), ("flags", wintypes.DWORD)),
        *(("time", wintypes.DWORD), ("extra", ctypes.c_size_t)),
    )


class _Input(ctypes.Structure):
    # The padding makes it as large as INPUT's union, whose largest member is for the mouse.
    _fields_ = (("kind", wintypes.DWORD), ("keyboard", _KeyboardInput), ("padding", ctypes.c_byte * 8))


def _is_elevated(process_id: int) -> bool | None:
    """None where the process will not say, as one with more rights than ours may not."""
    kernel32, advapi32 = ctypes.WinDLL("kernel32"), ctypes.WinDLL("advapi32")
    process = wintypes.HANDLE(kernel32.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, process_id))
    token, elevated, size = wintypes.HANDLE(), wintypes.DWORD(), wintypes.DWORD()
    told = advapi32.OpenProcessToken(
        process, _TOKEN_QUERY, ctypes.byref(token)
    ) and advapi32.GetTokenInformation(
        token, _TOKEN_ELEVATION, ctypes.byref(elevated), ctypes.sizeof(elevated), ctypes.byref(size)
    )
    for handle in filter(None, (token, process)):
        kernel32.CloseHandle(handle)
    return bool(elevated.value) if told else None


class Win32(System):
    def __init__(self) -> None:
        # The first call wins, and importing pyautogui would choose system-wide DPI.
        ctypes.WinDLL("shcore").SetProcessDpiAwareness(_PER_MONITOR_DPI_AWARE)
        self._user32, self._dwm = ctypes.WinDLL("user32"), ctypes.WinDLL("dwmapi")
        desktop = wintypes.HANDLE(self._user32.OpenInputDesktop(0, False, _DESKTOP_SWITCHDESKTOP))
        if not desktop:
            raise DesktopError(
                "there is no interactive desktop: the screen is locked, or the session disconnected"
            )
        self._user32.CloseDesktop(desktop)

    def keyboard(self) -> contextlib.AbstractContextManager[Keyboard]:
        return contextlib.nullcontext(PortableKeyboard(import_pyautogui(), self._send_unicode))

    def _send_unicode(self, character: str) -> None:
        events = [
            _Input(_INPUT_KEYBOARD, _KeyboardInput(0, unit, _KEYEVENTF_UNICODE | released))
            for released in (0, _KEYEVENTF_KEYUP)
            for unit in utf16_units(character)
        ]
        if self._user32.SendInput(len(events), (_Input * len(events))(*events), ctypes.sizeof(_Input)) < len(
            events
        ):
            raise DesktopError("Windows blocked the keyboard input")

    def active_window(self) -> int | None:
        return int(self._user32.GetForegroundWindow()) or None

    def focus(self, window: Window) -> None:
        self._user32.SetForegroundWindow(wintypes.HWND(window.id))

    def check_reachable(self, window: Window) -> None:
        if (
            window.process_id
            and _is_elevated(window.process_id) is not False
            and not _is_elevated(os.getpid())
        ):
            raise DesktopError(
                "that window runs as administrator, and ignores input from a program that does not"
            )

    def host_window(self) -> int | None:
        return int(ctypes.WinDLL("kernel32").GetConsoleWindow()) or None

    def input(self) -> contextlib.AbstractContextManager[ModuleType]:
        return contextlib.nullcontext(import_pyautogui())

    def windows(self) -> list[Window]:
        handles: list[int] = []

        def collect(handle: int, _: int) -> bool:
            handles.append(handle)
            return True

        self._user32.EnumWindows(
            ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)(collect), 0
        )
        return [window for handle in handles if (window := self._describe(wintypes.HWND(handle)))]

    def _describe(self, handle: wintypes.HWND) -> Window | None:
        user32 = self._user32
        cloaked, process, edges = wintypes.DWORD(), wintypes.DWORD(), wintypes.RECT()
        for attribute, value in ((_DWMWA_CLOAKED, cloaked), (_DWMWA_EXTENDED_FRAME_BOUNDS, edges)):
            self._dwm.DwmGetWindowAttribute(handle, attribute, ctypes.byref(value), ctypes.sizeof(value))
        style = user32.GetWindowLongW(handle, _GWL_EXSTYLE)
        title, kind = ctypes.create_unicode_buffer(512), ctypes.create_unicode_buffer(256)
        user32.GetClassNameW(handle, kind, len(kind))
        hidden = cloaked.value or style & _WS_EX_TRANSPARENT or user32.IsIconic(handle)
        if hidden or not user32.IsWindowVisible(handle) or kind.value in _DESKTOP_CLASSES:
            return None
        user32.GetWindowTextW(handle, title, len(title))
        user32.GetWindowThreadProcessId(handle, ctypes.byref(process))
        try:
            application = psutil.Process(process.value).name().removesuffix(".exe")
        except psutil.Error:
            application = ""
        box = Box(edges.left, edges.top, edges.right, edges.bottom)
        popup = bool(style & _WS_EX_TOOLWINDOW)
        owner = user32.GetWindow(handle, _GW_OWNER) or None
        modal = bool(
            owner and not user32.IsWindowEnabled(wintypes.HWND(owner))
        )  # How a dialog blocks its owner.
        return Window(
            handle.value or 0, title.value, application, process.value, box, popup, owner, modal and not popup
        )
