"""Walks AT-SPI trees over D-Bus. Calls are sent together, and a time limit cuts the walk short."""

from __future__ import annotations

import asyncio
import contextlib
import html
import re
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

from dbus_fast import DBusError, Message, MessageType
from dbus_fast.aio import MessageBus
from dbus_fast.errors import AuthError, InvalidAddressError

from cog_tool.geometry import Box
from cog_tool.node import FocusedField, Node

Ref = tuple[str, str]
"""A connection's name and an object's path."""

_REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
_DAEMON = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
_ACCESSIBLE = "org.a11y.atspi.Accessible"
# AtspiStateType and AtspiRole, from atspi-constants.h.
_CHECKED, _EDITABLE, _FOCUSED, _MULTI_LINE, _PRESSED, _SELECTED = (1 << bit for bit in (4, 7, 12, 17, 20, 23))
_SENSITIVE, _SHOWING, _VISIBLE, _MANAGES_DESCENDANTS = (1 << bit for bit in (24, 25, 30, 31))
_COMBO_BOX, _LABEL, _MENU, _MENU_BAR, _PASSWORD, _TERMINAL, _TEXT, _TOGGLE = 11, 29, 33, 34, 40, 60, 61, 62
_SPIN_BUTTON = 52
_ROLES = {
    **dict.fromkeys((43, _TOGGLE, 129), "button"),
    **dict.fromkeys((8, _MENU, 35, 45), "menu_item"),
    **dict.fromkeys((_PASSWORD, _SPIN_BUTTON, _TEXT, 79), "field"),
    **dict.fromkeys((32, 91), "item"),
    **{7: "checkbox", _COMBO_BOX: "dropdown", 37: "tab", 44: "radio", 51: "slider", 57: "header", 88: "link"},
    **{130: "switch"},
}
_CHECKABLE = {7, 8, 44, 45, _TOGGLE, 130}
_MOST_CHILDREN, _DEEPEST, _CALLS_AT_ONCE = 300, 60, 48


@dataclass
class TopLevel:
    pid: int
    title: str
    box: Box
    nodes: list[Node] = field(default_factory=list)
    """In the toolkit's own coordinates."""


class _Client:
    def __init__(self, bus: MessageBus) -> None:
        self._bus, self._turn = bus, asyncio.Semaphore(_CALLS_AT_ONCE)

    async def call(self, ref: Ref, interface: str, member: str, signature: str = "", *body: Any) -> Any:
        message = Message(*ref, interface, member, signature=signature, body=list(body), validate=False)
        async with self._turn:
            reply = await self._bus.call(message)
        if reply is None or reply.message_type == MessageType.ERROR or not reply.body:
            raise DBusError("org.freedesktop.DBus.Error.Failed", member)
        # Qt gives four numbers where others give one structure.
        return reply.body[0] if len(reply.body) == 1 else reply.body

    async def get(self, ref: Ref, name: str, interface: str = _ACCESSIBLE) -> Any:
        return (await self.call(ref, "org.freedesktop.DBus.Properties", "Get", "ss", interface, name)).value

    async def states(self, ref: Ref) -> int:
        return int((await self.call(ref, _ACCESSIBLE, "GetState"))[0])

    async def box(self, ref: Ref, gtk4: bool) -> Box:
        """GTK 4 knows only its window's coordinates."""
        return Box.from_xywh(*await self.call(ref, "org.a11y.atspi.Component", "GetExtents", "u", int(gtk4)))

    async def is_gtk4(self, ref: Ref) -> bool:
        root, about = (ref[0], _REGISTRY[1]), "org.a11y.atspi.Application"
        with contextlib.suppress(DBusError):
            toolkit, version = [await self.get(root, name, about) for name in ("ToolkitName", "Version")]
            return bool(toolkit.lower() == "gtk" and version.startswith("4"))
        return False

    async def children(self, ref: Ref) -> list[Ref]:
        """A spreadsheet has billions, so they are counted before they are asked for."""
        listed = 0 < await self.get(ref, "ChildCount") <= _MOST_CHILDREN
        return [tuple(child) for child in await self.call(ref, _ACCESSIBLE, "GetChildren")] if listed else []

    async def each(self, refs: list[Ref], visit: Callable[[Ref], Awaitable[None]]) -> None:
        async def forgiving(ref: Ref) -> None:
            with contextlib.suppress(DBusError):  # It has gone, or lacks that interface.
                await visit(ref)

        await asyncio.gather(*map(forgiving, refs))

    async def each_window(
        self, pids: Collection[int | None], visit: Callable[[Ref, int], Awaitable[None]]
    ) -> None:
        async def application(ref: Ref) -> None:
            pid = await self.call(_DAEMON, _DAEMON[0], "GetConnectionUnixProcessID", "s", ref[0])
            if pid in pids:
                await self.each(await self.children(ref), lambda window: visit(window, pid))

        await self.each(await self.children(_REGISTRY), application)


def _within(address: str, seconds: float, work: Callable[[_Client], Awaitable[None]]) -> bool:
    """Whether the work was finished."""

    async def run() -> None:
        bus = MessageBus(address)
        try:
            async with asyncio.timeout(seconds):
                await work(_Client(await bus.connect()))
        finally:
            bus.disconnect()

    with contextlib.suppress(OSError, EOFError, DBusError, AuthError, InvalidAddressError):
        asyncio.run(run())
        return True
    return False


def walk(address: str, pids: Collection[int | None], seconds: float) -> tuple[list[TopLevel], bool]:
    """The showing controls of those processes' windows, and whether there was time for all of them."""
    windows: list[TopLevel] = []

    async def work(client: _Client) -> None:
        async def window(ref: Ref, pid: int) -> None:
            states = await client.states(ref)
            if states & (_SHOWING | _VISIBLE):
                gtk4 = await client.is_gtk4(ref)
                windows.append(
                    top := TopLevel(pid, await client.get(ref, "Name"), await client.box(ref, gtk4))
                )
                await _Walk(client, top.nodes, gtk4).children(ref, None, 0)

        await client.each_window(pids, window)

    return windows, _within(address, seconds, work)


@dataclass(frozen=True)
class _Walk:
    client: _Client
    nodes: list[Node]
    gtk4: bool

    async def children(self, ref: Ref, kind: int | None, depth: int) -> None:
        if depth < _DEEPEST:
            await self.client.each(
                await self.client.children(ref), lambda child: self._visit(child, kind, depth + 1)
            )

    async def _visit(self, ref: Ref, parent: int | None, depth: int) -> None:
        client = self.client
        states = await client.states(ref)
        if not states & (_VISIBLE if self.gtk4 else _SHOWING):
            return
        kind = await client.call(ref, _ACCESSIBLE, "GetRole")
        is_document = kind == _TEXT and (states & _MULTI_LINE or not states & _EDITABLE)
        if kind in _ROLES and not is_document:
            await self._add(ref, kind, states, parent)
        closed = kind == _MENU and parent == _MENU_BAR and not states & _SELECTED  # GTK's rows claim to show.
        if not (closed or states & _MANAGES_DESCENDANTS or kind in (_LABEL, _TERMINAL, _TEXT)):
            await self.children(ref, kind, depth)

    async def _add(self, ref: Ref, kind: int, states: int, parent: int | None) -> None:
        client = self.client
        box, name, tooltip = await asyncio.gather(
            client.box(ref, self.gtk4), client.get(ref, "Name"), client.get(ref, "Description")
        )
        role = "menu" if parent == _MENU_BAR else _ROLES[kind]
        checked = bool(states & (_CHECKED | _PRESSED)) if kind in _CHECKABLE else None
        node = Node(box, role, _plain(name), _plain(tooltip), bool(states & _SENSITIVE), checked)
        if kind == _TOGGLE and name == "Switch":  # GTK 3's name for a switch without one.
            node = replace(node, role="switch", name="")
        if box.width > 1 and box.height > 1 and parent != _COMBO_BOX:
            self.nodes.append(replace(node, name=node.name or (node.description if role == "button" else "")))


def _plain(text: str) -> str:
    """Qt passes on markup and mnemonics; GTK 4 gives class names, and says a label twice."""
    bare = re.sub(r"&(?=\w)|\bGtk[A-Z]\w+", "", html.unescape(re.sub(r"<[^<>]*>", " ", text[:2000])))
    return re.sub(r"^(.+) \1$", r"\1", " ".join(bare.split())[:200])


def focused_field(address: str, pid: int | None, seconds: float) -> FocusedField | None:
    fields: list[FocusedField] = []

    async def work(client: _Client) -> None:
        async def visit(ref: Ref) -> None:
            states = await client.states(ref)
            if (
                states & _FOCUSED
                and _ROLES.get(kind := await client.call(ref, _ACCESSIBLE, "GetRole")) == "field"
            ):
                one_line = not states & _MULTI_LINE
                shown = one_line and kind != _PASSWORD
                text = (
                    await client.call(ref, "org.a11y.atspi.Text", "GetText", "ii", 0, -1) if shown else None
                )
                fields.append(FocusedField(one_line, bool(states & _EDITABLE) or kind == _SPIN_BUTTON, text))
            elif states & _SHOWING and not states & _MANAGES_DESCENDANTS and not fields:
                await client.each(await client.children(ref), visit)

        await client.each_window({pid}, lambda window, _: visit(window))

    _within(address, seconds, work)
    return fields[0] if len(fields) == 1 else None
