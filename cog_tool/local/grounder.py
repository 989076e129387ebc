"""The on-device grounder behind the common interface. Its libraries load only when it is prepared."""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass

from PIL.Image import Image

from cog_tool.errors import DeadlineError
from cog_tool.geometry import Box, Size
from cog_tool.grounder import Answer, Question


@dataclass(frozen=True)
class LocalGrounder:
    name = "local"
    destination = None

    def prepare(self) -> None:
        from cog_tool.local.answering import load

        load()

    def input_size(self, size: Size) -> Size:
        return size

    async def ground(self, question: Question) -> Answer:
        from cog_tool.local.answering import ground

        try:
            async with asyncio.timeout(question.deadline - time.monotonic()):
                return await asyncio.to_thread(ground, question)
        except TimeoutError:
            raise DeadlineError("the on-device grounder did not answer within the timeout") from None

    def describe(self, image: Image, place: Box) -> tuple[str, bool]:
        from cog_tool.local.answering import describe

        return describe(image, place)
