"""Policies: each answers a turn with a reply in the published grammar."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Mapping
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, Protocol

from cog_tool.chain.chain import Chain
from cog_tool.config import load_settings
from cog_tool.errors import InputError, ReplyError
from cog_tool.gelab import grammar
from cog_tool.gelab.pages import SEEN_SIDE, seen
from cog_tool.gelab.records import scattered
from cog_tool.gelab.world import SCALE, World
from cog_tool.geometry import Point
from cog_tool.models.client import complete
from cog_tool.models.grounder import as_data_url
from cog_tool.models.providers import resolve_endpoint
from cog_tool.result import Usage

_MAX_REPLY_TOKENS = 1024


class Turn(NamedTuple):
    prompt: str
    image: Path
    """The page at its full size."""
    temperature: float = 0
    seed: int = 0


class Policy(Protocol):
    lanes: int
    """How many turns it can usefully be given at once."""

    @property
    def identity(self) -> Mapping[str, Any]:
        """What tells its results from another policy's. A `destination` marks one that calls a model."""

    async def reply(self, turn: Turn) -> str: ...


class _WithMap:
    lanes = 64

    def __init__(self, world: World) -> None:
        self._world = world
        self._pages = {page.image: page for page in world.pages.values()}

    def _page(self, turn: Turn) -> str:
        if turn.image.name not in self._pages:
            raise InputError(f"{turn.image.name} is no page of this world")
        return self._pages[turn.image.name].name

    def _click(self, name: str, page: str, turn: Turn) -> Point:
        if not (icon := self._world.pages[page].icon(name)):
            raise InputError(f"{page} of this world has no icon {name!r}")
        return scattered(self._world.scaled(icon.box), Random(turn.seed))


class Oracle(_WithMap):
    """Reads the answer off the world's map: the ceiling."""

    identity: Mapping[str, Any] = {"policy": "oracle"}

    async def reply(self, turn: Turn) -> str:
        page = self._page(turn)
        if route := grammar.read_route(turn.prompt):
            icon = self._world.next_icon(page, self._world.page(route[1]).name)
            return (
                grammar.click_reply(icon.name, page, self._click(icon.name, page, turn))
                if icon
                else grammar.COMPLETE
            )
        if point := grammar.read_reply(turn.prompt).point:
            icon = self._world.icon_at(page, point)
            return icon.name if icon else ""
        return grammar.click_action(self._click(grammar.icon_asked_for(turn.prompt), page, turn))


class RandomClicks(_WithMap):
    """Clicks any icon of the page, and stops on the target: what wandering alone achieves."""

    identity: Mapping[str, Any] = {"policy": "random"}

    async def reply(self, turn: Turn) -> str:
        page, route = self._page(turn), grammar.read_route(turn.prompt)
        if route and route[1] == page:
            return grammar.COMPLETE
        name = Random(turn.seed).choice(self._world.pages[page].icons).name
        return grammar.click_reply(name, page, self._click(name, page, turn))


class Endpoint:
    """A model behind an OpenAI-compatible server. `options` are the settings of docs/settings.md."""

    lanes = 12

    def __init__(
        self,
        model: str | None = None,
        *,
        system_prompt: str = grammar.SYSTEM_PROMPT,
        side: int = SEEN_SIDE,
        **options: Any,
    ) -> None:
        self._settings = settings = load_settings(model=model, **options)
        if not settings.model:
            raise InputError("an endpoint needs a model: give --model or set COG_MODEL")
        self._endpoint = resolve_endpoint(settings.model, settings.base_url, settings.provider, settings.key)
        self._system_prompt, self._side, self._announced = system_prompt, side, False
        self.usage = Usage()
        self.identity = {
            "policy": "endpoint",
            "model": settings.model,
            "destination": self._endpoint.destination,
            "system_prompt": system_prompt,
            "side": side,
        }

    async def reply(self, turn: Turn) -> str:
        settings, endpoint = self._settings, self._endpoint
        if not self._announced:
            self._announced = True
            logging.getLogger("cog_tool").warning(
                "cog-tool: sending pages to %s (%s)", endpoint.destination, settings.model
            )
        url = await asyncio.to_thread(lambda: as_data_url(seen(turn.image, self._side)))
        parts = [
            {"type": "image_url", "image_url": {"url": url}},
            {"type": "text", "text": turn.prompt.replace(grammar.IMAGE, "")},
        ]
        system = [{"role": "system", "content": self._system_prompt}] if self._system_prompt else []
        body = {
            endpoint.provider.token_limit_field: _MAX_REPLY_TOKENS,
            "temperature": turn.temperature,
            **settings.extra_body,
            "model": settings.model,
            "messages": [*system, {"role": "user", "content": parts}],
            "stream": False,
        }
        try:
            return await complete(endpoint, body, time.monotonic() + settings.timeout, self.usage)
        except ReplyError as error:
            if error.reply is None:
                raise
            return error.reply  # The model's own silence is a wrong answer, not a fault of the server.


class Grounded:
    """A planner names the icon, and a chain finds it in the pixels. What is not found is not clicked."""

    lanes = 4

    def __init__(self, planner: Policy, chain: Chain, world: World | None = None) -> None:
        """With the `world`, the chain is told what an icon shows, and not only its name."""
        self._planner, self._chain, self._origins = planner, chain, world.origins if world else {}
        destinations = [
            planner.identity.get("destination"),
            *(link.grounder.destination for link in chain.links),
        ]
        self.identity = {
            "policy": "planner",
            "planner": planner.identity,
            "chain": [chain.mode, *(link.grounder.name for link in chain.links)],
            "destination": next(filter(None, destinations), None),
        }

    async def reply(self, turn: Turn) -> str:
        planned = await self._planner.reply(turn)
        plan = grammar.read_reply(planned)
        if plan.action != "click" or not (name := plan.icon or grammar.icon_asked_for(turn.prompt)):
            return planned
        result = await self._chain.alocate(
            grammar.description_of(name[:200], self._origins.get(name, "")), turn.image
        )
        action = f"Action: {result.status}"
        if result.point_normalized:
            x, y = result.point_normalized
            action = grammar.click_action(Point(x * SCALE.width, y * SCALE.height))
        return action if plan.explanation is None else f"Explain:{plan.explanation}\t{action}"
