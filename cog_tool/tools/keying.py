"""The actions of the keyboard."""

from __future__ import annotations

import asyncio
import contextlib
import json
from typing import TYPE_CHECKING, Unpack

from cog_tool.desktop.keys import check_text, parse_keys
from cog_tool.errors import DesktopError, InputError, NotActedError
from cog_tool.loop import blocking
from cog_tool.node import FocusedField
from cog_tool.tools import fields
from cog_tool.tools.acting import Aim, Hands, Place, Turn, split_place
from cog_tool.tools.outcomes import Action

if TYPE_CHECKING:
    from cog_tool.desktop.system import Window


class Typist(Hands):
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
        from cog_tool.desktop import keyboard

        (where, search), text = split_place(target, place, required=False), check_text(text)

        if not where.given and (search.get("monitor"), search.get("region")) != (None, None):
            raise InputError(
                "a monitor or region only narrows the search for a target; give a target or a window"
            )

        async def work(turn: Turn) -> Action:
            into, named = "", None
            selected: keyboard.Replace = "all" if replace else "nothing"
            if where.given:
                aim = await self._aim(turn, where, search)
                fields.check_takes_text(aim.result)
                into, named = f" into {aim.control.describe()}", await self._click_into(turn, aim)
                field = await self._focused_field(turn, named)
                if field and not field.editable:
                    raise NotActedError(f"it is read-only: {aim.control.describe()}", aim.result)
                if replace is not False and fields.is_one_line(aim.control, field):
                    selected = "line"  # Not Select All, which a GTK entry can lose to another widget.
            elif (name := search.get("window")) is not None:
                named = await self._do(turn, keyboard.focus, name)
            window = await self._do(turn, keyboard.type_text, text, named, selected, paste)
            await self._check_arrived(turn, text, window, selected != "nothing")
            if submit:
                await self._do(turn, keyboard.press, [("enter",)], window)
            count = "1 character" if len(text) == 1 else f"{len(text)} characters"
            did = f"{turn.verb('typed', 'type')} {count}{into}{' and Enter' * submit}"
            entered = submit or "\n" in text
            return Action(
                did=did, changed=await self._settle(turn, None if entered else 0.1, answering=entered)
            )

        details = {**where.given, **search, "characters": len(text), "submit": submit or None}
        return await self._in_turn("type_text", "typed", dry_run, details, work)

    async def _click_into(self, turn: Turn, aim: Aim) -> Window | None:
        from cog_tool.desktop import keyboard, mouse

        await self._do(turn, mouse.click, aim.spot)
        turn.permit.sent.clear()  # A failure from here on can still say that nothing was typed.
        window = aim.spot.seen.stack.at(aim.spot.point)
        if window and not window.popup and not turn.permit.dry_run:
            await self._do(turn, keyboard.await_focus, window)
        return window

    async def _focused_field(self, turn: Turn, window: Window | None) -> FocusedField | None:
        from cog_tool.desktop.accessibility import focused_field

        wanted = self.chain.settings.accessibility and not turn.permit.dry_run
        return await asyncio.to_thread(focused_field, window) if wanted else None

    async def _check_arrived(self, turn: Turn, text: str, window: Window | None, replaced: bool) -> None:
        """A browser's tree lags behind its page, so a mismatch is looked at again."""
        for pause in (0.15, 0.5):
            with contextlib.suppress(DesktopError):
                return fields.check_arrived(text, await self._focused_field(turn, window), replaced)
            await asyncio.sleep(pause)
        return fields.check_arrived(text, await self._focused_field(turn, window), replaced)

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
            return Action(
                did=f"{turn.verb('pressed', 'press')} {shown}",
                changed=await self._settle(turn, answering=chords[-1] == ("enter",)),
            )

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

    type_text = blocking(atype_text)
    press_keys = blocking(apress_keys)
    focus_window = blocking(afocus_window)
