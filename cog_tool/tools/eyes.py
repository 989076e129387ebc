"""Seeing the live screen, and remembering what was last shown so that it can be pointed at."""

from __future__ import annotations

import asyncio
import base64
import math
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from cog_tool.chain.chain import LIVE_SCREEN, Chain, ImageArgument, Search, check_request
from cog_tool.errors import InputError, NotActedError
from cog_tool.geometry import Box, Frame
from cog_tool.images import Shot
from cog_tool.local.words import words_of
from cog_tool.loop import blocking
from cog_tool.result import Candidate, Result
from cog_tool.tools.outcomes import View, WindowInfo
from cog_tool.tools.views import close_up, view_of

if TYPE_CHECKING:
    from cog_tool.desktop.capture import Capture

MAX_WAIT_SECONDS = 600
_POLL_SECONDS = 0.1
_SURELY_THERE = 0.6


class Eyes:
    """The live screen, searched with `chain` or with `Chain(**options)`."""

    def __init__(self, chain: Chain | None = None, **options: Any) -> None:
        self.chain = Chain.given(chain, options)
        self._numbered: tuple[Capture, Sequence[Candidate]] | None = None
        self._viewed: tuple[Capture, Frame] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Forgets the last captures."""
        self._numbered = self._viewed = None

    async def alocate(
        self, target: str, image: ImageArgument = LIVE_SCREEN, **search: Unpack[Search]
    ) -> Result:
        """On the live screen, the candidates can then be acted on by number."""
        if image is not LIVE_SCREEN:
            self._numbered = None  # Or a number from this answer would pick from an earlier one.
            return await self.chain.alocate(target, image, **search)
        target, deadline = check_request(target, search), await self.chain.start_on_screen()
        return await self._search(target, await self.chain.capture(search), search, deadline)

    async def _search(
        self, target: str, seen: Capture, search: Search, deadline: float, confirm: bool = False
    ) -> Result:
        result = await self.chain.search_capture(target, seen, search, deadline, confirm)
        self._numbered = seen, result.candidates if result.status != "not_found" else ()
        return result

    def close_up(self) -> View | None:
        """The last candidates, each marked with its number."""
        seen, candidates = self._numbered or (None, ())
        return close_up(seen.shot, candidates[:6]) if seen and candidates else None

    def candidate_label(self, number: object) -> str:
        """What a number stands for, for a person who is asked to approve it."""
        listed = enumerate(self._numbered[1] if self._numbered else (), 1)
        return next((each.describe() for place, each in listed if place == number), repr(number))

    async def alook(self, **search: Unpack[Search]) -> View:
        """A size-capped screenshot; a region is enlarged. Actions then take a `view_point` in its pixels."""
        check_request("look", search)
        seen = await self.chain.capture(search)
        view = await asyncio.to_thread(view_of, seen.shot, search.get("region") is not None)
        self._viewed = seen, Frame(view.region, view.size)
        return view

    async def aread_screen(self, filter: str | None = None, **search: Unpack[Search]) -> list[Candidate]:
        """The controls whose label or role holds one of `filter`'s comma-separated parts, numbered from 1."""
        from cog_tool.local.answering import list_controls

        check_request("read", search)
        seen = await self.chain.capture(search)
        shot = (seen.with_tree() if self.chain.settings.accessibility else seen).shot
        parts = [
            " ".join(words_of(part)) or part.strip() for part in (filter or "").split(",") if part.strip()
        ]
        controls = [_on_desktop(each, shot) for each in await asyncio.to_thread(list_controls, shot)]
        controls = [
            each for each in controls if not parts or any(part in _searchable(each) for part in parts)
        ]
        self._numbered = seen, controls
        return controls

    async def alist_windows(self) -> list[WindowInfo]:
        """The visible windows, frontmost first."""
        return await asyncio.to_thread(_list_windows, self.chain.settings.allow_windows)

    async def await_for(
        self, target: str, *, gone: bool = False, timeout: float = 10, **search: Unpack[Search]
    ) -> Result:
        """Waits until `target` shows or, with `gone`, does not. Raises NotActedError after `timeout`."""
        from cog_tool.desktop.changes import changed_area
        from cog_tool.desktop.windows import NoSuchWindowError

        target = check_request(target, search)
        if not (
            isinstance(timeout, int | float) and math.isfinite(timeout) and 0 <= timeout <= MAX_WAIT_SECONDS
        ):
            raise InputError(f"the timeout is from 0 to {MAX_WAIT_SECONDS} seconds; got {timeout!r}")
        await self.chain.start_on_screen()
        give_up, last, result = time.monotonic() + timeout, None, Result("not_found")
        while True:
            over = time.monotonic() >= give_up  # Judged first, so that the last look comes after it.
            try:
                seen = await self.chain.capture(search)
                if last is None or changed_area(last, seen):  # A model is not asked twice about one screen.
                    last, result = seen, await self._search(target, seen, search, self.chain.deadline())
            except NoSuchWindowError:
                if last is None and (gone or over):
                    raise
                last, result = None, Result("not_found")
            if is_present(result, target) != gone:
                return result
            if over:
                raise NotActedError(f"after {timeout:g} s it is {'still' if gone else 'not'} there", result)
            await asyncio.sleep(_POLL_SECONDS)

    def image_from(self, given: str) -> bytes | Path:
        """An agent's image: base64, or a file in one of the folders that the user allowed."""
        data = given.partition(";base64,")[2] if given.startswith("data:") else given
        if given.startswith("data:") or not Path(given[-255:]).suffix:
            try:
                return base64.b64decode("".join(data.split()), validate=True)
            except ValueError:
                raise InputError("the image is neither base64 nor the path of a picture file") from None
        folders = [folder.expanduser().resolve() for folder in self.chain.settings.allow_folders]
        # A link counts as where it leads. Path's own expanduser raises on "~name.png".
        path = Path(os.path.expanduser(given.replace("\0", "?"))).resolve()  # noqa: PTH111
        if not any(path.is_relative_to(folder) for folder in folders):
            allowed = ", ".join(map(str, folders)) or "none; the user can name some with --allow-folder"
            raise InputError(
                f"that file is outside the folders that may be read ({allowed}); or send it as base64"
            )
        return path

    locate = blocking(alocate)
    look = blocking(alook)
    read_screen = blocking(aread_screen)
    list_windows = blocking(alist_windows)
    wait_for = blocking(await_for)


def is_present(result: Result, target: str) -> bool:
    """Twins and plain text are there although they are not `found`. A mere resemblance is not."""
    if result.status != "ambiguous":
        return result.status == "found"
    asked, best = (f" {' '.join(words_of(text))} " for text in (target, result.candidates[0].label or "\0"))
    alike = [each.confidence or 0 for each in result.candidates if each.label == result.candidates[0].label]
    spelt_otherwise = best in asked and any(
        word[0].isupper() for word in target.split()[1:] if f" {word.lower()} " not in best
    )
    return asked in best or (sum(alike) >= _SURELY_THERE and not spelt_otherwise)


def _on_desktop(candidate: Candidate, shot: Shot) -> Candidate:
    point = shot.region.nearest_pixel(shot.frame.to_outer(candidate.point))
    return replace(
        candidate, point=point, box=candidate.box and Box(*shot.frame.box_to_outer(candidate.box).whole)
    )


def _searchable(control: Candidate) -> str:
    return " ".join(words_of(" ".join([control.role or "", control.label or "", *control.states])))


def _list_windows(allow_windows: Sequence[str] | None) -> list[WindowInfo]:
    from cog_tool.desktop.scope import Stack
    from cog_tool.desktop.system import open_system

    with open_system() as system:
        stack, active = Stack.of(system, allow_windows), system.active_window()
    return [
        WindowInfo(
            each.title,
            each.application,
            (*each.box.whole[:2], *each.box.size),
            each.id == active,
            each in stack.callers,
        )
        for each in stack.allowed
        if each.title and not each.popup
    ]
