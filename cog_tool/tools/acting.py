"""One action from start to end: take the turn, find the place, act, and see what changed."""

from __future__ import annotations

import asyncio
import functools
import math
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from cog_tool.chain.chain import Search, check_request, check_target
from cog_tool.errors import DesktopError, InputError, NotActedError
from cog_tool.geometry import Frame, Point
from cog_tool.loop import run_in_background
from cog_tool.result import Candidate, Result
from cog_tool.tools.audit import audited
from cog_tool.tools.eyes import Eyes

if TYPE_CHECKING:
    from cog_tool.desktop.capture import Capture
    from cog_tool.desktop.guards import Permit, Spot

T = TypeVar("T")
_IDLE_SECONDS = 0.1  # A script's next action comes sooner, and reading ahead would only slow it.
_AFTERMATH_SECONDS = 2.0  # A dialog that the last action opens may take this long to appear.


@dataclass(frozen=True)
class Where:
    """One of these says where to act."""

    target: str | None = None
    candidate: int | None = None
    point: Sequence[float] | None = None
    view_point: Sequence[float] | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def check(self, required: bool) -> None:
        if len(self.given) > 1 or (required and not self.given):
            count = "exactly" if required else "at most"
            raise InputError(f"give {count} one of target, candidate, point or view_point")
        if self.target is not None:
            check_target(self.target)
        for pair in (self.point, self.view_point):
            if pair is not None:
                x, y = check_pair(pair)
                if 0 < x < 1 and 0 < y < 1:
                    raise InputError(f"a point is in pixels, not shares of the screen; got {pair!r}")


class Place(Search, total=False):
    """Instead of a description: a number from the last list, a desktop point, or a point in the last view."""

    candidate: int | None
    point: Sequence[float] | None
    view_point: Sequence[float] | None


def split_place(target: str | None, place: Place, required: bool = True) -> tuple[Where, Search]:
    rest: Any = dict(place)
    where = Where(target, *(rest.pop(name, None) for name in ("candidate", "point", "view_point")))
    check_request("it", rest)
    where.check(required)
    return where, rest


def check_pair(pair: Sequence[float]) -> Point:
    numbers = isinstance(pair, Sequence) and all(
        isinstance(each, int | float) and math.isfinite(each) for each in pair
    )
    if not numbers or len(pair) != 2:
        raise InputError(f"a point is two numbers, x and y; got {pair!r}")
    return Point(*pair)


@dataclass(frozen=True)
class Aim:
    spot: Spot
    result: Result

    @property
    def control(self) -> Candidate:
        return self.result.candidates[0]


@dataclass
class Turn:
    """An action's exclusive use of the desktop."""

    permit: Permit
    entry: dict[str, object]
    """Its line in the audit log."""
    numbered: tuple[Capture, Sequence[Candidate]] | None = field(repr=False)
    viewed: tuple[Capture, Frame] | None = field(repr=False)
    """These two are what the caller had been shown when it called, whatever has been searched since."""
    before: Capture | None = field(default=None, repr=False)

    def verb(self, past: str, plain: str) -> str:
        return f"would {plain}" if self.permit.dry_run else past


@functools.cache
def _turns(loop: asyncio.AbstractEventLoop) -> asyncio.Lock:
    return asyncio.Lock()


class Hands(Eyes):
    read_ahead = False
    """Read the screen after each action, since an agent's next call usually needs it."""
    _acted_at = -math.inf
    _reading: asyncio.TimerHandle | None = None

    async def _in_turn(
        self,
        action: str,
        past: str,
        dry_run: bool,
        details: Mapping[str, object],
        work: Callable[[Turn], Awaitable[T]],
    ) -> T:
        """Every caller's actions queue on the one background loop, each with its deadline already running."""
        from cog_tool.desktop.guards import Permit

        settings = self.chain.settings
        dry_run, shown = dry_run or settings.dry_run, (self._numbered, self._viewed)

        async def queued() -> T:
            if self._reading:
                self._reading.cancel()
            with audited(settings.audit_log, action, {**details, "dry_run": dry_run or None}) as entry:
                permit = Permit(await self._start(details), settings.allow_windows, dry_run)
                turn = Turn(permit, entry, *shown)
                try:
                    async with _turns(asyncio.get_running_loop()):
                        return await work(turn)
                except NotActedError as refusal:
                    raise NotActedError(f"nothing was {past}: {refusal}", refusal.result) from None
                except DesktopError as error:
                    how_far = "it was cut short" if permit.sent.is_set() else f"nothing was {past}"
                    raise DesktopError(f"{how_far}: {error}") from None
                finally:
                    permit.cancelled.set()  # Cancelling the await does not stop a thread.

        return await run_in_background(queued())

    async def _start(self, details: Mapping[str, object]) -> float:
        """The deadline. Only an action that looks for something waits for the models to load."""
        searches = any(details.get(name) for name in ("target", "to", "until"))
        return await self.chain.start_on_screen() if searches else self.chain.deadline()

    async def _aim(self, turn: Turn, where: Where, search: Search) -> Aim:
        from cog_tool.desktop.guards import Spot

        if where.target is not None:
            seen, result = await self._find(turn, check_target(where.target), search)
        else:
            seen, chosen = await self._pointed_at(turn, where, search)
            scoped = any(search.get(name) is not None for name in ("window", "monitor", "region"))
            if scoped and not (await self.chain.capture(search)).shot.shows(chosen.point):
                raise DesktopError(f"{tuple(chosen.point)} is outside the window or area given")
            result = Result("found", chosen.point, chosen.box, None, chosen.confidence, [chosen])
        control = result.candidates[0]
        if control.enabled is False:
            raise NotActedError(f"it is disabled: {control.describe()}", result)
        turn.entry["to_point" if "at" in turn.entry else "at"] = control.point
        return Aim(Spot(seen, control.point, control.box), result)

    async def _find(self, turn: Turn, target: str, search: Search) -> tuple[Capture, Result]:
        """Soon after an action, a miss is tried again if the screen is still changing."""
        from cog_tool.desktop.changes import changed_area
        from cog_tool.desktop.windows import NoSuchWindowError

        last, result = None, Result("not_found")
        while True:
            waiting = time.monotonic() < self._acted_at + _AFTERMATH_SECONDS
            try:
                seen = await self.chain.capture(search)
            except NoSuchWindowError:
                if not waiting:
                    raise
            else:
                if last is None or seen.shown != last.shown or changed_area(last, seen):
                    last, result = (
                        seen,
                        await self._search(target, seen, search, turn.permit.deadline, confirm=True),
                    )
                objection = _objection(result, self.chain.settings.min_confidence)
                if objection is None:
                    return seen, result
                if not waiting:
                    raise NotActedError(objection, result)
            await asyncio.sleep(0.05)

    async def _pointed_at(self, turn: Turn, where: Where, search: Search) -> tuple[Capture, Candidate]:
        if where.candidate is not None:
            seen, candidates = turn.numbered or (None, ())
            if seen is None or where.candidate not in range(1, len(candidates) + 1):
                listed = (
                    f"the last answer numbered 1 to {len(candidates)}" if candidates else "none is on offer"
                )
                raise InputError(
                    f"there is no candidate {where.candidate!r}: {listed}; describe the target again"
                )
            return seen, candidates[where.candidate - 1]
        if where.view_point is not None:
            if turn.viewed is None:
                raise InputError("there is no view to point in; call look first")
            (seen, frame), inner = turn.viewed, Point(*where.view_point)
            if not frame.size.box.contains(inner):
                raise InputError(
                    f"{tuple(inner)} is outside the last view, which is {frame.size[0]}x{frame.size[1]}"
                )
            return seen, Candidate(frame.region.nearest_pixel(frame.to_outer(inner)))
        x, y = where.point or ()
        return await self.chain.capture(search), Candidate(Point(round(x), round(y)))

    async def _do(self, turn: Turn, act: Callable[..., T], *arguments: Any) -> T:
        turn.before = turn.before or await asyncio.to_thread(self._overview)
        return await asyncio.to_thread(act, turn.permit, *arguments)

    def _overview(self) -> Capture:
        """Every window that may be seen, since an action's effects reach beyond the area searched."""
        from cog_tool.desktop.capture import capture

        return capture(allow_windows=self.chain.settings.allow_windows)

    def _read_early(self, seen: Capture) -> None:
        if self.read_ahead and self.chain.starts_on_device:
            from cog_tool.local.reading import read_soon

            self._reading = asyncio.get_running_loop().call_later(_IDLE_SECONDS, read_soon, seen.shot.image)

    async def _settle(self, turn: Turn, patience: float | None = None, answering: bool = False) -> str | None:
        from cog_tool.desktop.changes import REACTION_SECONDS, describe_change, settle

        if turn.permit.dry_run or turn.before is None:
            return None
        before, look = turn.before, self._overview
        after = await asyncio.to_thread(
            settle, before, look, turn.permit.cancelled, patience or REACTION_SECONDS, answering
        )
        self._acted_at, turn.before = time.monotonic(), after
        self._read_early(after)
        return describe_change(before, after)


def _objection(result: Result, min_confidence: float) -> str | None:
    """The one rule for acting, in every mode."""
    if result.status != "found" or result.degraded:
        return result.summary()
    if result.confidence is None or result.confidence < min_confidence:
        return f"{result.summary()}, but acting needs {min_confidence:g}"
    return None
