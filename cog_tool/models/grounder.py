"""A model as a grounder: picture and prompt out, points back."""

from __future__ import annotations

import asyncio
import base64
import io
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from PIL.Image import Image

from cog_tool.geometry import Size, fit_to_patches
from cog_tool.grounder import Answer, Question
from cog_tool.models.client import complete
from cog_tool.models.dialects import Dialect
from cog_tool.models.prompts import write_prompt
from cog_tool.models.providers import Endpoint
from cog_tool.models.replies import read_reply
from cog_tool.result import Usage

# 1080p keeps its size, and DashScope and llama.cpp, which shrink larger pictures silently, leave it alone.
DEFAULT_MAX_PIXELS = 2_116_800
MAX_REPLY_TOKENS = 4096

logger = logging.getLogger("cog_tool")


def as_data_url(image: Image) -> str:
    encoded = io.BytesIO()
    # Full-resolution colour keeps small coloured text and icons legible.
    image.save(encoded, "JPEG", quality=90, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getbuffer()).decode()}"


@dataclass
class ModelGrounder:
    name: str
    dialect: Dialect
    endpoint: Endpoint
    max_pixels: int | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    price: tuple[float, float] | None = None
    _announced: bool = field(default=False, init=False)

    @property
    def destination(self) -> str:
        return self.endpoint.destination

    def prepare(self) -> None:
        pass

    def input_size(self, size: Size) -> Size:
        dialect, provider = self.dialect, self.endpoint.provider
        if provider.max_short_edge:
            size = size.scaled(min(1, provider.max_short_edge / min(size)))
        budgets = (self.max_pixels or DEFAULT_MAX_PIXELS, dialect.max_pixels, provider.max_pixels)
        max_edge = min(filter(None, (dialect.max_edge, provider.max_edge)), default=None)
        return fit_to_patches(size, dialect.factor, dialect.min_pixels, min(filter(None, budgets)), max_edge)

    async def ground(self, question: Question) -> Answer:
        prompt = write_prompt(question, self.dialect)
        reply = await self.ask(question.picture, prompt, question.deadline, question.usage)
        return read_reply(reply, self.dialect.space, question.size, marked=bool(question.references))

    async def ask(self, picture: Callable[[], Image], prompt: str, deadline: float, usage: Usage) -> str:
        if not self._announced:
            self._announced = True
            # A warning, so that it reaches stderr even where logging is not set up.
            logger.warning("cog-tool: sending the screenshot to %s (%s)", self.destination, self.name)
        body, pixels = await asyncio.to_thread(self._request, picture, prompt)
        spent = Usage()
        try:
            return await complete(self.endpoint, body, deadline, spent)
        finally:
            spent.pixels = spent.calls * pixels
            spent.price_at(self.price)
            usage.add(spent)

    def _request(self, picture: Callable[[], Image], prompt: str) -> tuple[dict[str, Any], int]:
        image = picture()
        return self._request_body(image, prompt), image.width * image.height

    def _request_body(self, image: Image, prompt: str) -> dict[str, Any]:
        picture = {"url": as_data_url(image)}
        if self.dialect.detail:
            picture["detail"] = self.dialect.detail
        parts = [
            {"type": "image_url", "image_url": picture},
            {"type": "text", "text": prompt},
        ]
        return {
            self.endpoint.provider.token_limit_field: MAX_REPLY_TOKENS,
            **({} if self.dialect.default_temperature else {"temperature": 0}),
            **self.extra_body,
            "model": self.name,
            "messages": [{"role": "user", "content": parts[::-1] if self.dialect.text_first else parts}],
            "stream": False,
        }
