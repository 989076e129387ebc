"""The public face of a chain."""

from __future__ import annotations

import asyncio
import enum
import os
import time
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from cog_tool.chain.links import link_steps
from cog_tool.chain.plans import Plan, choose_plan
from cog_tool.chain.recalibration import measured_confidences, recalibrated
from cog_tool.chain.runner import Run
from cog_tool.config import load_settings, validated
from cog_tool.errors import InputError
from cog_tool.images import ImageSource, Shot, check_picture_path, save_image
from cog_tool.loop import run_sync
from cog_tool.result import Result, Usage

if TYPE_CHECKING:
    from cog_tool.desktop.capture import Capture

MAX_TARGET_CHARS = 2000


class _Omitted(enum.Enum):
    LIVE_SCREEN = "the live screen"


# Not None, so that a variable that is None by mistake never captures the screen.
LIVE_SCREEN = _Omitted.LIVE_SCREEN
ImageArgument = ImageSource | Literal[_Omitted.LIVE_SCREEN]


class Search(TypedDict, total=False):
    """Where to look, and where to save a picture of what happened."""

    monitor: int | None
    window: str | None
    region: Sequence[float] | None
    save: str | os.PathLike[str] | None


class Chain:
    """A mode and its models, checked once and reusable from any thread or event loop.

    `mode` is a name, or a chain as data. `options` are the settings of docs/settings.md.
    """

    def __init__(
        self, model: str | None = None, mode: str | Plan | Mapping[str, Any] | None = None, **options: Any
    ) -> None:
        named = mode is None or isinstance(mode, str)
        self.settings = load_settings(model=model, mode=mode if named else None, **options)
        self.mode, self.plan = choose_plan(self.settings, None if named else validated(Plan, mode, "mode"))
        if options.get("feedback") and all(step.feedback == "none" for step in self.plan.steps):
            raise InputError(f"mode {self.mode!r} shows no feedback; use dual, triple or adaptive with it")
        self.links = link_steps(self.mode, self.plan, self.settings)
        self._measured = measured_confidences(self.settings.calibration, self.links)
        self._ready = False

    @classmethod
    def given(cls, chain: Chain | None, options: Mapping[str, Any]) -> Chain:
        """For callers that take a chain or the options of one."""
        if chain and options:
            raise InputError("give a chain or options for one, not both")
        return chain or cls(**options)

    def locate(self, target: str, image: ImageArgument = LIVE_SCREEN, **search: Unpack[Search]) -> Result:
        """Find `target` in a path, bytes or PIL image, or on the live screen if `image` is left out."""
        return run_sync(self.alocate(target, image, **search))

    async def alocate(
        self, target: str, image: ImageArgument = LIVE_SCREEN, **search: Unpack[Search]
    ) -> Result:
        target = check_request(target, search, image)
        if image is LIVE_SCREEN:
            deadline = await self.start_on_screen()
            return await self.search_capture(target, await self.capture(search), search, deadline)
        if search.get("monitor") is not None or search.get("window") is not None:
            raise InputError("a monitor or window belongs to the live screen; it cannot go with an image")
        shot = await asyncio.to_thread(Shot.from_source, image, search.get("region"))
        result = await self.search_shot(target, shot, await self.start())
        await _save(shot, target, result, search)
        return result

    async def start(self) -> float:
        """Get the grounders ready, then return the deadline: loading does not count against it."""
        if not self._ready:
            await asyncio.to_thread(self.prepare)
        return self.deadline()

    @property
    def starts_on_device(self) -> bool:
        return self.links[0].step.grounder == "local"

    def deadline(self) -> float:
        return time.monotonic() + self.settings.timeout

    def prepare(self) -> None:
        for link in self.links:
            link.grounder.prepare()
        self._ready = True

    async def search_shot(
        self, target: str, shot: Shot, deadline: float, confirm: bool = False, usage: Usage | None = None
    ) -> Result:
        """`usage` is added to even if the search fails."""
        run = Run(target, shot, self.settings, deadline, usage or Usage())
        result = await run.execute(self.links, self.plan.stop, confirm)
        return recalibrated(result, self._measured) if self.settings.calibration else result

    async def start_on_screen(self) -> float:
        """As `start`, but a missing screen is reported before anything is loaded."""
        from cog_tool.desktop.capture import check_display

        if not self._ready:
            await asyncio.to_thread(check_display)
        return await self.start()

    async def capture(self, search: Search) -> Capture:
        from cog_tool.desktop.capture import capture

        scope = search.get("monitor"), search.get("window"), search.get("region")
        return await asyncio.to_thread(capture, *scope, self.settings.allow_windows)

    async def search_capture(
        self, target: str, seen: Capture, search: Search, deadline: float, confirm: bool = False
    ) -> Result:
        from cog_tool.local.answering import echoes_request

        shot = (seen.with_tree() if self.starts_on_device and self.settings.accessibility else seen).shot
        result = await self.search_shot(target, shot, deadline, confirm)
        if result.point and result.steps[-1].destination:
            # The on-device grounder drops echoes itself. A model is only asked to.
            point = shot.frame.to_inner(result.point)
            if await asyncio.to_thread(echoes_request, shot.image, point, target):
                result = replace(Result("not_found"), steps=result.steps, usage=result.usage)
        await _save(shot, target, result, search)
        return result


def check_request(target: str, search: Search, image: object = None) -> str:
    """The target, tidied. Refuses whatever is wrong before any work is done."""
    if unknown := search.keys() - Search.__annotations__.keys():
        raise InputError(f"unknown argument {min(unknown)!r}; use {', '.join(Search.__annotations__)}")
    if (save := search.get("save")) is not None:
        check_picture_path(save, image)
    return check_target(target)


def check_target(target: str) -> str:
    if not isinstance(target, str):
        raise InputError(f"the instruction must be text, not {type(target).__name__}")
    if len(target) > MAX_TARGET_CHARS:
        raise InputError(f"the instruction has {len(target)} characters; the limit is {MAX_TARGET_CHARS}")
    if any(unicodedata.category(character) == "Cs" for character in target):
        raise InputError("the instruction is not valid UTF-8")
    visible = "".join(character for character in target if character not in "\ufeff\u200b\u200e\u200f\u2060")
    tidy = " ".join(unicodedata.normalize("NFC", visible).split())
    if not tidy:
        raise InputError('the instruction is empty; describe a control, such as "the Save button"')
    return tidy


async def _save(shot: Shot, target: str, result: Result, search: Search) -> None:
    if (path := search.get("save")) is not None:
        from cog_tool.chain.picture import draw_report

        await asyncio.to_thread(lambda: save_image(draw_report(shot, target, result), path))


def locate(target: str, image: ImageArgument = LIVE_SCREEN, **options: Any) -> Result:
    """`Chain(**options).locate(target, image)`, with `monitor`, `window`, `region` and `save` passed on."""
    search = {name: options.pop(name) for name in Search.__annotations__ if name in options}
    return Chain(**options).locate(target, image, **search)
