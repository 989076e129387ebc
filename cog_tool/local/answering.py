"""What the on-device grounder is asked to do, from pixels to an answer."""

from __future__ import annotations

import functools
import threading
from dataclasses import replace

from PIL.Image import Image

from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.grounder import Answer, Question
from cog_tool.images import Shot
from cog_tool.local import icons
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


@functools.cache
def _load() -> None:
    """The broad reader is left until a line needs it."""
    for name in ("encoder", "detector", "reader", "ranker"):
        shipped_session(name)
    icons.load()
    embed(["ready"])


def load() -> None:
    with _loading:
        _load()


def ground(question: Question) -> Answer:
    reading = read_screen(question.picture())  # The tree is walked meanwhile.
    return answer(with_tree(reading, question.nodes()), question.target)


def answer(reading: Reading, target: str) -> Answer:
    return rank(gather(parse_request(target), reading))


def describe(image: Image, place: Box) -> tuple[str, bool]:
    load()
    reading = read_screen(image)
    return describe_place(reading, place, functools.partial(answer, reading))


def list_controls(shot: Shot) -> list[Candidate]:
    """Everything on the screen that could be named, in reading order and in the shot's own pixels."""
    load()
    size = Size(*shot.image.size)
    reading = with_tree(read_screen(shot.image), shot.nodes_in(Frame(size.box, size)))
    return [_with_value(element) for element in listed(reading)]


def _with_value(element: Element) -> Candidate:
    if element.value and element.label.text:
        return replace(element.candidate, label=f"{element.title.rstrip(':：')} = {element.value.text}")
    return element.candidate


def echoes_request(image: Image, point: Point, target: str) -> bool:
    return is_echo(line_at(image, point), parse_request(target))
