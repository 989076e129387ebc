"""The actions of the mouse."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import replace as copy_with
from typing import TYPE_CHECKING, Literal, Unpack, get_args

from cog_tool.chain.chain import Search, check_target
from cog_tool.desktop.keys import parse_modifiers
from cog_tool.errors import DesktopError, InputError, NotActedError
from cog_tool.loop import blocking
from cog_tool.tools.acting import Aim, Hands, Place, Turn, Where, check_pair, split_place
from cog_tool.tools.eyes import is_present
from cog_tool.tools.outcomes import Action, Click

if TYPE_CHECKING:
    from cog_tool.desktop.system import Window

Button = Literal["left", "right", "middle"]
Direction = Literal["up", "down", "left", "right"]
MAX_NOTCHES, MAX_SCROLLS = 100, 40
_TICKING = re.compile(
    r"(?i)\s*(?:(?P<off>uncheck|untick|disable|(?:turn|switch) off)|check|tick|enable|(?:turn|switch) on) "
)


def _check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        listed = f"from {choices[0]} to {choices[-1]}" if isinstance(choices, range) else f"one of {choices}"
        raise InputError(f"{name} is {listed}; got {value!r}")


class Pointer(Hands):
    async def aclick(
        self,
        target: str | None = None,
        *,
        button: Button = "left",
        count: int = 1,
        modifiers: Sequence[str] = (),
        dry_run: bool = False,
        **place: Unpack[Place],
    ) -> Click:
        """`count=2` is a double click. `modifiers` are held meanwhile."""
        from cog_tool.desktop import mouse

        (where, search), held = split_place(target, place), parse_modifiers(modifiers)
        _check_choice("button", button, get_args(Button))
        _check_choice("count", count, range(1, 4))
        manner = [
            *held,
            *([button] if button != "left" else []),
            *("double", "triple")[count - 2 : count - 1],
        ]

        async def work(turn: Turn) -> Click:
            aim = await self._aim(turn, where, search)
            wanted, label = _state_wanted(target), (aim.control.label or "").casefold()
            # "Enable sounds" may be the box's own label, and then the verb says nothing.
            if (
                wanted is not None
                and aim.control.checked is wanted
                and not label.startswith((target or "").split()[0].casefold())
            ):
                raise NotActedError(f"it is already so: {aim.control.describe()}", aim.result)
            await self._do(turn, mouse.click, aim.spot, button, count, held)
            verb = turn.verb(*("-".join([*manner, word]) for word in ("clicked", "click")))
            did = f"{verb} {aim.control.describe(before_acting=not turn.permit.dry_run)}"
            changed = await self._settle(turn, answering=aim.control.role in ("button", None))
            return Click(**vars(aim.result), did=did, changed=changed)

        details = {**where.given, **search, "button": button, "count": count, "modifiers": held}
        return await self._in_turn("click", "clicked", dry_run, details, work)

    async def ahover(
        self, target: str | None = None, *, dry_run: bool = False, **place: Unpack[Place]
    ) -> Action:
        """Rests the pointer there long enough for a tooltip."""
        from cog_tool.desktop import mouse

        where, search = split_place(target, place)

        async def work(turn: Turn) -> Action:
            aim = await self._aim(turn, where, search)
            await self._do(turn, mouse.hover, aim.spot)
            await asyncio.sleep(0 if turn.permit.dry_run else 0.8)
            did = f"{turn.verb('hovered', 'hover')} over {aim.control.describe()}"
            earlier, changed = aim.spot.seen.stack.windows, await self._settle(turn, patience=0.2)
            return Action(did=did, changed=changed and changed + await self._tooltip(turn, earlier))

        return await self._in_turn("hover", "hovered over", dry_run, {**where.given, **search}, work)

    async def _tooltip(self, turn: Turn, earlier: Sequence[Window]) -> str:
        popups = [
            each for each in (turn.before.shown if turn.before else ()) if each.popup and each not in earlier
        ]
        if not popups:
            return ""
        numbered = self._numbered
        shown = await self.aread_screen(region=(*popups[0].box[:2], *popups[0].box.size))
        self._numbered = numbered  # The caller has not seen this list.
        words = " ".join(each.label or "" for each in shown)[:300]
        return f", which says {json.dumps(words, ensure_ascii=False)}" if words else ""

    async def adrag(
        self,
        target: str | None = None,
        to: str | None = None,
        *,
        to_candidate: int | None = None,
        to_point: Sequence[float] | None = None,
        to_view_point: Sequence[float] | None = None,
        by: Sequence[float] | None = None,
        modifiers: Sequence[str] = (),
        dry_run: bool = False,
        **place: Unpack[Place],
    ) -> Action:
        """To another place, or `by` an offset in desktop coordinates."""
        from cog_tool.desktop import mouse

        (where, search), held = split_place(target, place), parse_modifiers(modifiers)
        goal, offset = (
            Where(to, to_candidate, to_point, to_view_point),
            None if by is None else check_pair(by),
        )
        if len(goal.given) + (offset is not None) != 1:
            raise InputError("give exactly one of to, to_candidate, to_point, to_view_point or by")
        goal.check(required=False)

        async def work(turn: Turn) -> Action:
            start = await self._aim(turn, where, search)
            moved = offset and Where(point=(start.spot.point.x + offset.x, start.spot.point.y + offset.y))
            end = await self._aim_at_goal(turn, moved or goal, search, start)
            await self._do(turn, mouse.drag, start.spot, end.spot, held)
            did = f"{turn.verb('dragged', 'drag')} {start.control.describe()} to {end.control.describe()}"
            return Action(did=did, changed=await self._settle(turn))

        details = {**where.given, **search, "to": goal.given or None, "by": by, "modifiers": held}
        return await self._in_turn("drag", "dragged", dry_run, details, work)

    async def _aim_at_goal(self, turn: Turn, goal: Where, search: Search, start: Aim) -> Aim:
        try:
            return await self._aim(turn, goal, search)
        except NotActedError as refusal:
            # The search replaced the numbered list, so the start joins the new one.
            seen, ends = self._numbered or (start.spot.seen, ())
            self._numbered = seen, [*ends, start.control]
            known = f"the start, {start.control.describe()}, is now candidate {len(ends) + 1}"
            raise NotActedError(f"{known}; the end is {refusal}", refusal.result) from None

    async def ascroll(
        self,
        direction: Direction = "down",
        amount: int | None = None,
        *,
        target: str | None = None,
        until: str | None = None,
        dry_run: bool = False,
        **place: Unpack[Place],
    ) -> Action:
        """`amount` notches over a place or the window's middle; again and again `until` a target shows."""
        from cog_tool.desktop import mouse
        from cog_tool.desktop.changes import UNCHANGED

        (where, search), wanted = (
            split_place(target, place, required=False),
            until is not None and check_target(until),
        )
        _check_choice("direction", direction, get_args(Direction))
        # A list may be no taller than one notch moves it.
        stride = amount if amount is not None else 1 if wanted and where.given else 5
        _check_choice("amount", stride, range(1, MAX_NOTCHES + 1))

        async def work(turn: Turn) -> Action:
            spot = (await self._aim(turn, where if where.given else await self._middle(search), search)).spot
            for done in range(MAX_SCROLLS + 1):
                notches = stride * done if wanted else stride
                did = f"{turn.verb('scrolled', 'scroll')} {direction} {notches} at {tuple(spot.point)}"
                seen = await self.chain.capture(search) if done or wanted else spot.seen
                if wanted and is_present(
                    result := await self._search(wanted, seen, search, turn.permit.deadline), wanted
                ):
                    return Action(did=did, changed=f"now showing {result.candidates[0].describe()}")
                if done == MAX_SCROLLS:
                    break
                await self._do(turn, mouse.scroll, copy_with(spot, seen=seen), direction, stride)
                changed = await self._settle(turn)
                if not wanted or changed is None:
                    return Action(did=did, changed=changed)
                if changed == UNCHANGED:
                    raise DesktopError(f"{did}, and it goes no further without showing {wanted!r}")
            raise DesktopError(f"{did} without reaching {wanted!r}; scroll again, or by more at a time")

        details = {**where.given, **search, "direction": direction, "amount": stride, "until": until}
        return await self._in_turn("scroll", "scrolled", dry_run, details, work)

    async def _middle(self, search: Search) -> Where:
        """Of the area given, or else of the focused window, or else of the frontmost."""
        seen = await self.chain.capture(search)
        focused = [each.title for each in await self.alist_windows() if each.focused]
        windows = sorted(
            (each for each in seen.shown if each.title and not each.popup),
            key=lambda each: each.title not in focused,
        )
        boxes = (window.box.overlap(seen.shot.region) for window in windows)
        return Where(point=next(filter(None, boxes), seen.shot.region).centre)

    click = blocking(aclick)
    hover = blocking(ahover)
    drag = blocking(adrag)
    scroll = blocking(ascroll)


def _state_wanted(target: str | None) -> bool | None:
    """A click toggles, so "untick Bold" must not click a box that is not ticked."""
    match = _TICKING.match(target or "")
    return not match["off"] if match else None
