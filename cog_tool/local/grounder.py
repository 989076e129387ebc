"""The on-device grounder behind the common interface."""

from __future__ import annotations

import asyncio
import threading
import time
from dataclasses import dataclass, replace

from PIL.Image import Image

from cog_tool.errors import DeadlineError
from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.grounder import Answer, Question
from cog_tool.images import Shot
from cog_tool.local import icons, ocr
from cog_tool.local.describing import describe_place
from cog_tool.local.echoes import is_echo
from cog_tool.local.element import Element
from cog_tool.local.encoder import embed
from cog_tool.local.features import gather
from cog_tool.local.inventory import Reading
from cog_tool.local.listing import listed
from cog_tool.local.ranker import rank
from cog_tool.local.reading import line_at, read_screen
from cog_tool.local.request import parse_request
from cog_tool.local.runtime import shipped_session
from cog_tool.local.tree import with_tree
from cog_tool.result import Candidate

_loading = threading.Lock()


@dataclass(frozen=True)
class LocalGrounder:
    name = "local"
    destination = None

    def prepare(self) -> None:
        with _loading:
            embed(["ready"])
            shipped_session("detector")
            shipped_session("ranker", 1)
            icons.load()
            ocr.load()

    def input_size(self, size: Size) -> Size:
        return size

    async def ground(self, question: Question) -> Answer:
        try:
            async with asyncio.timeout(question.deadline - time.monotonic()):
                return await asyncio.to_thread(self._ground, question)
        except TimeoutError:
            raise DeadlineError("the on-device grounder did not answer within the timeout") from None

    def _ground(self, question: Question) -> Answer:
        reading = read_screen(question.picture())  # The tree is walked meanwhile.
        return self._answer(with_tree(reading, question.nodes()), question.target)

    def _answer(self, reading: Reading, target: str) -> Answer:
        return rank(gather(parse_request(target), reading))

    def describe(self, image: Image, place: Box) -> tuple[str, bool]:
        self.prepare()
        reading = read_screen(image)
        return describe_place(reading, place, lambda target: self._answer(reading, target))


def list_controls(shot: Shot) -> list[Candidate]:
    """Everything on the screen that could be named, in reading order and in the shot's own pixels."""
    LocalGrounder().prepare()
    size = Size(*shot.image.size)
    reading = with_tree(read_screen(shot.image), shot.nodes_in(Frame(size.box, size)))
    return [_with_value(element) for element in listed(reading)]


def _with_value(element: Element) -> Candidate:
    if element.value and element.label.text:
        return replace(element.candidate, label=f"{element.title.rstrip(':：')} = {element.value.text}")
    return element.candidate


def echoes_request(image: Image, point: Point, target: str) -> bool:
    return is_echo(line_at(image, point), parse_request(target))
