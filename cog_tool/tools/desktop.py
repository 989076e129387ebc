"""Finding and acting on the live screen."""

from __future__ import annotations

import asyncio
import json
import unicodedata
from collections.abc import Sequence
from dataclasses import replace as copy_with
from typing import TYPE_CHECKING, Any, Literal, Unpack, get_args

from cog_tool.chain.chain import Search, check_request, check_target
from cog_tool.desktop.keys import check_text, parse_keys, parse_modifiers
from cog_tool.errors import DesktopError, InputError, NotActedError
from cog_tool.loop import blocking
from cog_tool.tools.acting import Aim, Hands, Turn, Where, check_pair
from cog_tool.tools.eyes import is_present
from cog_tool.tools.outcomes import Action, Click

if TYPE_CHECKING:
    from cog_tool.desktop.system import Window

Button = Literal["left", "right", "middle"]
Direction = Literal["up", "down", "left", "right"]
MAX_NOTCHES, MAX_SCROLLS = 100, 40


class Place(Search, total=False):
    """Instead of a description: a number from the last list, a desktop point, or a point in the last view."""

    candidate: int | None
    point: Sequence[float] | None
    view_point: Sequence[float] | None


def _split(target: str | None, place: Place, required: bool = True) -> tuple[Where, Search]:
    rest: Any = dict(place)
    where = Where(target, *(rest.pop(name, None) for name in ("candidate", "point", "view_point")))
    check_request("it", rest)
    where.check(required)
    return where, rest


def _check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        listed = f"from {choices[0]} to {choices[-1]}" if isinstance(choices, range) else f"one of {choices}"
        raise InputError(f"{name} is {listed}; got {value!r}")


class Desktop(Hands):
    """The live screen, searched with `chain` or with `Chain(**options)`.

    An action raises NotActedError unless its target is found with enough confidence. `dry_run` makes every
    check that leaves the pointer and the keyboard alone, and stops there.
    """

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

        (where, search), held = _split(target, place), parse_modifiers(modifiers)
        _check_choice("button", button, get_args(Button))
        _check_choice("count", count, range(1, 4))
        manner = [
            *held,
            *([button] if button != "left" else []),
            *("double", "triple")[count - 2 : count - 1],
        ]

        async def work(turn: Turn) -> Click:
            aim = await self._aim(turn, where, search)
            await self._do(turn, mouse.click, aim.spot, button, count, held)
            verb = turn.verb(*("-".join([*manner, word]) for word in ("clicked", "click")))
            did = f"{verb} {aim.control.describe(before_acting=not turn.permit.dry_run)}"
            return Click(**vars(aim.result), did=did, changed=await self._settle(turn))

        details = {**where.given, **search, "button": button, "count": count, "modifiers": held}
        return await self._in_turn("click", "clicked", dry_run, details, work)

    async def ahover(
        self, target: str | None = None, *, dry_run: bool = False, **place: Unpack[Place]
    ) -> Action:
        """Rests the pointer there long enough for a tooltip."""
        from cog_tool.desktop import mouse

        where, search = _split(target, place)

        async def work(turn: Turn) -> Action:
            aim = await self._aim(turn, where, search)
            await self._do(turn, mouse.hover, aim.spot)
            await asyncio.sleep(0 if turn.permit.dry_run else 0.8)
            did = f"{turn.verb('hovered', 'hover')} over {aim.control.describe()}"
            return Action(did=did, changed=await self._settle(turn, patience=0.2))

        return await self._in_turn("hover", "hovered over", dry_run, {**where.given, **search}, work)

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

        (where, search), held = _split(target, place), parse_modifiers(modifiers)
        goal, offset = (
            Where(to, to_candidate, to_point, to_view_point),
            None if by is None else check_pair(by),
        )
        if len(goal.given) + (offset is not None) != 1:
            raise InputError("give exactly one of to, to_candidate, to_point, to_view_point or by")
        goal.check(required=False)

        async def work(turn: Turn) -> Action:
            # A number refers to the list that the caller saw, which a search would replace.
            end = await self._aim(turn, goal, search) if to_candidate is not None else None
            start = await self._aim(turn, where, search)
            moved = offset and Where(point=(start.spot.point.x + offset.x, start.spot.point.y + offset.y))
            end = end or await self._aim_at_goal(turn, moved or goal, search, start)
            await self._do(turn, mouse.drag, start.spot, end.spot, held)
            did = f"{turn.verb('dragged', 'drag')} {start.control.describe()} to {end.control.describe()}"
            return Action(did=did, changed=await self._settle(turn))

        details = {**where.given, **search, "to": goal.given or None, "by": by, "modifiers": held}
        return await self._in_turn("drag", "dragged", dry_run, details, work)

    async def _aim_at_goal(self, turn: Turn, goal: Where, search: Search, start: Aim) -> Aim:
        try:
            return await self._aim(turn, goal, search)
        except NotActedError as refusal:
            raise NotActedError(
                f"the start is {start.control.describe()}, but the end is {refusal}", refusal.result
            ) from None

    async def ascroll(
        self,
        direction: Direction = "down",
        amount: int = 5,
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
            _split(target, place, required=False),
            until is not None and check_target(until),
        )
        _check_choice("direction", direction, get_args(Direction))
        _check_choice("amount", amount, range(1, MAX_NOTCHES + 1))

        async def work(turn: Turn) -> Action:
            spot = (await self._aim(turn, where if where.given else await self._middle(search), search)).spot
            for done in range(MAX_SCROLLS + 1):
                notches = amount * done if wanted else amount
                did = f"{turn.verb('scrolled', 'scroll')} {direction} {notches} at {tuple(spot.point)}"
                seen = await self.chain.capture(search) if done or wanted else spot.seen
                if wanted and is_present(
                    result := await self._search(wanted, seen, search, turn.permit.deadline), wanted
                ):
                    return Action(did=did, changed=f"now showing {result.candidates[0].describe()}")
                if done == MAX_SCROLLS:
                    break
                await self._do(turn, mouse.scroll, copy_with(spot, seen=seen), direction, amount)
                changed = await self._settle(turn)
                if not wanted or changed is None:
                    return Action(did=did, changed=changed)
                if changed == UNCHANGED:
                    raise DesktopError(f"{did} and it goes no further, without showing {wanted!r}")
            raise DesktopError(f"{did} without reaching {wanted!r}; scroll again, or by more at a time")

        details = {**where.given, **search, "direction": direction, "amount": amount, "until": until}
        return await self._in_turn("scroll", "scrolled", dry_run, details, work)

    async def _middle(self, search: Search) -> Where:
        """Of the area given, or else of the frontmost window."""
        seen = await self.chain.capture(search)
        boxes = (
            window.box.overlap(seen.shot.region) for window in seen.shown if window.title and not window.popup
        )
        return Where(point=next(filter(None, boxes), seen.shot.region).centre)

    async def atype_text(
        self,
        text: str,
        target: str | None = None,
        *,
        replace: bool | None = None,
        submit: bool = False,
        paste: bool = False,
        dry_run: bool = False,
        **place: Unpack[Place],
    ) -> Action:
        """Types at the caret, or clicks a place first. What a one-line field holds is replaced unless
        `replace=False`; `replace=True` selects everything, in a document too. `submit` then presses Enter.
        """
        from cog_tool.desktop import keyboard, mouse

        (where, search), text = _split(target, place, required=False), check_text(text)

        async def work(turn: Turn) -> Action:
            into, named, in_field = "", None, False
            if where.given:
                aim = await self._aim(turn, where, search)
                _check_takes_text(aim)
                await self._do(turn, mouse.click, aim.spot)
                into, named = f" into {aim.control.describe()}", await self._focused(turn, aim)
                in_field = _is_one_line(aim)
            elif (name := search.get("window")) is not None:
                named = await self._do(turn, keyboard.focus, name)
            selected: keyboard.Replace = (
                "all" if replace else "line" if replace is None and in_field else "nothing"
            )
            window = await self._do(turn, keyboard.type_text, text, named, selected, paste)
            if not turn.permit.dry_run and self.chain.settings.accessibility:
                await asyncio.to_thread(_check_arrived, text, window)
            if submit:
                await self._do(turn, keyboard.press, [("enter",)], named)
            did = f"{turn.verb('typed', 'type')} {len(text)} characters{into}{' and Enter' * submit}"
            entered = submit or "\n" in text
            return Action(did=did, changed=await self._settle(turn, patience=None if entered else 0.1))

        details = {**where.given, **search, "characters": len(text), "submit": submit or None}
        return await self._in_turn("type_text", "typed", dry_run, details, work)

    async def _focused(self, turn: Turn, aim: Aim) -> Window | None:
        from cog_tool.desktop.keyboard import await_focus

        window = aim.spot.seen.stack.at(aim.spot.point)
        if window and not window.popup and not turn.permit.dry_run:
            await asyncio.to_thread(await_focus, turn.permit, window)
        return window

    async def apress_keys(self, keys: str, *, window: str | None = None, dry_run: bool = False) -> Action:
        """`"ctrl+s"`, or several presses apart: `"down down enter"`. `window` is focused first."""
        from cog_tool.desktop import keyboard

        chords = parse_keys(keys)
        # Characters pressed one by one are typed text too.
        shown = " ".join(
            "+".join(each) if len(each[-1]) > 1 or set(each[:-1]) - {"shift"} else "·" for each in chords
        )

        async def work(turn: Turn) -> Action:
            named = None if window is None else await self._do(turn, keyboard.focus, window)
            await self._do(turn, keyboard.press, chords, named)
            return Action(did=f"{turn.verb('pressed', 'press')} {shown}", changed=await self._settle(turn))

        return await self._in_turn("press_keys", "pressed", dry_run, {"keys": shown, "window": window}, work)

    async def afocus_window(self, window: str, *, dry_run: bool = False) -> Action:
        """Brings a window to the front and gives it the keyboard."""
        from cog_tool.desktop import keyboard

        async def work(turn: Turn) -> Action:
            title = json.dumps((await self._do(turn, keyboard.focus, window)).title, ensure_ascii=False)
            return Action(
                did=f"{turn.verb('focused', 'focus')} {title}", changed=await self._settle(turn, patience=0.1)
            )

        return await self._in_turn("focus_window", "focused", dry_run, {"window": window}, work)

    click = blocking(aclick)
    hover = blocking(ahover)
    drag = blocking(adrag)
    scroll = blocking(ascroll)
    type_text = blocking(atype_text)
    press_keys = blocking(apress_keys)
    focus_window = blocking(afocus_window)


def _check_takes_text(aim: Aim) -> None:
    """Clicking a button in order to type would press it."""
    if aim.control.role in ("button", "menu", "menu_item", "checkbox", "radio", "switch", "link", "tab"):
        raise NotActedError(
            f"that is a {aim.control.role}, not a field: {aim.control.describe()}", aim.result
        )


def _is_one_line(aim: Aim) -> bool:
    box = aim.control.box
    return (
        aim.control.role in ("field", "dropdown")
        and box is not None
        and box.height <= max(48, min(80, box.width / 4))
    )


def _check_arrived(text: str, window: Window | None) -> None:
    """Where the tree shows the field, it must hold the text. Masks and limits on length alter it silently."""
    from cog_tool.desktop.accessibility import focused_field

    held = None if {"\n", "\t"} & set(text) else focused_field(window)
    if held is not None and unicodedata.normalize("NFC", text) not in unicodedata.normalize("NFC", held):
        raise DesktopError(
            f"the keys were sent, but the field now holds {json.dumps(held[:200], ensure_ascii=False)}"
        )
