"""All coordinate arithmetic. Coordinates are continuous: pixel i covers [i, i + 1)."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

MAX_ASPECT_RATIO = 200  # Qwen's image processor refuses anything longer.


class Point(NamedTuple):
    x: float
    y: float


class Size(NamedTuple):
    width: int
    height: int

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def scaled(self, factor: float) -> Size:
        return Size(max(1, round(self.width * factor)), max(1, round(self.height * factor)))


class Box(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float

    @classmethod
    def from_xywh(cls, x: float, y: float, width: float, height: float) -> Box:
        return cls(x, y, x + width, y + height)

    @classmethod
    def around(cls, point: Point, radius: float) -> Box:
        return cls(point.x - radius, point.y - radius, point.x + radius, point.y + radius)

    @classmethod
    def enclosing(cls, boxes: Iterable[Box]) -> Box:
        x1, y1, x2, y2 = zip(*boxes, strict=True)
        return cls(min(x1), min(y1), max(x2), max(y2))

    @property
    def width(self) -> float:
        return self.x2 - self.x1

    @property
    def height(self) -> float:
        return self.y2 - self.y1

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def size(self) -> Size:
        return Size(round(self.width), round(self.height))

    @property
    def centre(self) -> Point:
        return Point((self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2)

    @property
    def corners(self) -> tuple[Point, ...]:
        x1, y1, x2, y2 = self
        return Point(x1, y1), Point(x2, y1), Point(x2, y2), Point(x1, y2)

    @property
    def whole(self) -> tuple[int, int, int, int]:
        """The edges, rounded to whole pixels."""
        return round(self.x1), round(self.y1), round(self.x2), round(self.y2)

    def contains(self, point: Point) -> bool:
        """Edges count as inside, as the benchmarks score them."""
        return self.x1 <= point.x <= self.x2 and self.y1 <= point.y <= self.y2

    def holds_pixel(self, point: Point) -> bool:
        return self.x1 <= point.x < self.x2 and self.y1 <= point.y < self.y2

    def encloses(self, other: Box) -> bool:
        return self.x1 <= other.x1 and self.y1 <= other.y1 and other.x2 <= self.x2 and other.y2 <= self.y2

    def padded(self, margin: float) -> Box:
        return Box(self.x1 - margin, self.y1 - margin, self.x2 + margin, self.y2 + margin)

    def overlap(self, other: Box) -> Box | None:
        common = Box(
            max(self.x1, other.x1), max(self.y1, other.y1), min(self.x2, other.x2), min(self.y2, other.y2)
        )
        return common if common.width > 0 and common.height > 0 else None

    def iou(self, other: Box) -> float:
        common = self.overlap(other)
        return common.area / (self.area + other.area - common.area) if common else 0.0

    def gap(self, other: Box) -> float:
        """The shortest distance between the two boxes; zero if they touch."""
        across = max(other.x1 - self.x2, self.x1 - other.x2, 0)
        down = max(other.y1 - self.y2, self.y1 - other.y2, 0)
        return math.hypot(across, down)

    def same_row(self, other: Box) -> bool:
        return abs(self.y1 + self.y2 - other.y1 - other.y2) <= max(self.y2 - self.y1, other.y2 - other.y1)

    def same_column(self, other: Box) -> bool:
        return self.x1 < other.x2 and other.x1 < self.x2

    def nearest_pixel(self, point: Point) -> Point:
        """Whole coordinates for a point of this box; its far edges belong to the last pixel."""
        return Point(min(round(point.x), math.ceil(self.x2) - 1), min(round(point.y), math.ceil(self.y2) - 1))


class Frame(NamedTuple):
    """A picture of `size` that shows `region` of some outer coordinate space."""

    region: Box
    size: Size

    def to_outer(self, point: Point) -> Point:
        return Point(
            self.region.x1 + point.x * self.region.width / self.size.width,
            self.region.y1 + point.y * self.region.height / self.size.height,
        )

    def to_inner(self, point: Point) -> Point:
        return Point(
            (point.x - self.region.x1) * self.size.width / self.region.width,
            (point.y - self.region.y1) * self.size.height / self.region.height,
        )

    def box_to_outer(self, box: Box) -> Box:
        return Box(*self.to_outer(Point(box.x1, box.y1)), *self.to_outer(Point(box.x2, box.y2)))

    def box_to_inner(self, box: Box) -> Box:
        return Box(*self.to_inner(Point(box.x1, box.y1)), *self.to_inner(Point(box.x2, box.y2)))


class Polygon(NamedTuple):
    corners: tuple[Point, ...]

    @property
    def box(self) -> Box:
        return Box.enclosing(Box.around(corner, 0) for corner in self.corners)

    @property
    def area(self) -> float:
        return abs(sum(a.x * b.y - b.x * a.y for a, b in self._edges())) / 2

    def contains(self, point: Point) -> bool:
        """By the even-odd rule. Edges count as inside, as they do for a box."""
        inside = False
        for a, b in self._edges():
            side = (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)
            if side == 0 and Polygon((a, b)).box.contains(point):
                return True
            inside ^= (a.y > point.y) != (b.y > point.y) and (side > 0) == (b.y > a.y)
        return inside

    def _edges(self) -> Iterable[tuple[Point, Point]]:
        return zip(self.corners, self.corners[1:] + self.corners[:1], strict=True)


def crop_around(point: Point, within: Size, fraction: float, min_side: int) -> Box:
    """A whole-pixel crop centred on `point`, slid to lie inside the image."""
    width = min(within.width, max(min_side, round(within.width * fraction)))
    height = min(within.height, max(min_side, round(within.height * fraction)))
    left = min(max(0, round(point.x - width / 2)), within.width - width)
    top = min(max(0, round(point.y - height / 2)), within.height - height)
    return Box.from_xywh(left, top, width, height)


def fit_to_patches(size: Size, factor: int, min_pixels: int, max_pixels: int, max_edge: int | None) -> Size:
    """Qwen's resize rule, plus an edge limit. A server with the same limits leaves the result as it is."""
    edge = (max_edge or 1 << 30) // factor
    size = Size(*(min(side, min(size) * MAX_ASPECT_RATIO) for side in size))
    width, height = (max(1, round(side / factor)) for side in size)
    if width * height * factor**2 > max_pixels or max(width, height) > edge:
        scale = min(math.sqrt(max_pixels / size.pixels), edge * factor / max(size)) / factor
        width, height = (max(1, math.floor(side * scale + 1e-9)) for side in size)
    elif width * height * factor**2 < min_pixels:
        scale = math.sqrt(min_pixels / size.pixels) / factor
        width, height = (min(edge, math.ceil(side * scale)) for side in size)
    # A sliver that the edge limit cut short makes up the least area on its other side.
    least = math.ceil(min_pixels / (max(width, height) * factor**2))
    width, height = max(width, least), max(height, least)
    short = min(width, height)
    longest = min(short * MAX_ASPECT_RATIO, max(1, max_pixels // (short * factor**2)))
    return Size(min(width, longest) * factor, min(height, longest) * factor)
