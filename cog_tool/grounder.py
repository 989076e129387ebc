"""The interface that the on-device grounder and every model share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from cog_tool.geometry import Point, Size
from cog_tool.node import Node
from cog_tool.result import Candidate, Status, Usage

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Reference:
    """An earlier answer, in the pixels of the picture shown."""

    point: Point
    mark: str | None = None
    """How it is drawn, in words."""
    units: Literal["own", "pixels", "thousandths"] | None = "own"
    """How its position is written out; `own` is the model's own space, None leaves it out."""


@dataclass(frozen=True)
class Question:
    target: str
    size: Size
    picture: Callable[[], Image]
    """Draws it, of that size. Called on a worker thread, so that it is not held while a model thinks."""
    deadline: float
    """On the `time.monotonic` clock. Past it the grounder raises DeadlineError."""
    cropped: bool = False
    references: tuple[Reference, ...] = ()
    hint: str | None = None
    wants_box: bool = False
    usage: Usage = field(default_factory=Usage)
    """The grounder adds what it spends here, so that failed calls count too."""
    nodes: Callable[[], Sequence[Node]] = tuple
    """Waits for the live screen's accessibility tree, in the pixels of the picture."""


@dataclass(frozen=True)
class Answer:
    """Candidates are best first, in the pixels of the picture shown."""

    status: Status
    candidates: tuple[Candidate, ...] = ()
    raw_reply: str | None = None


class Grounder(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def destination(self) -> str | None:
        """Where pixels are sent; None on the device."""

    def prepare(self) -> None:
        """Load or download what `ground` needs. Blocks."""

    def input_size(self, size: Size) -> Size:
        """The size at which it wants a picture of `size`."""

    async def ground(self, question: Question) -> Answer: ...
