"""A world: pages, their icons and the routes between them."""

from __future__ import annotations

import functools
import os
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cog_tool.errors import InputError
from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.images import image_size

SCALE = Size(1000, 1000)
"""Actions and `bbox_norm` are in thousandths of the page."""
MAX_PAGES, MAX_DEPTH = 20_000, 64


@dataclass(frozen=True)
class Icon:
    name: str
    box: Box
    target: str | None
    """None for a distractor."""
    system: bool = False


@dataclass(frozen=True)
class Page:
    name: str
    image: str
    depth: int
    icons: tuple[Icon, ...]

    @property
    def children(self) -> list[str]:
        return [icon.target for icon in self.icons if icon.target and not icon.system]

    def icon(self, name: str) -> Icon | None:
        return next((icon for icon in self.icons if icon.name == name), None)


@dataclass(eq=False)
class World:
    pages: Mapping[str, Page]
    """The root comes first."""
    canvas: Size
    pictures: Path
    """The folder of the pages' images."""
    config: Mapping[str, Any] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict)
    """Where each icon's picture came from, if that is known."""
    _distances: dict[str, dict[str, int]] = field(default_factory=dict, repr=False)

    @property
    def root(self) -> str:
        return next(iter(self.pages))

    def page(self, name: str) -> Page:
        if name not in self.pages:
            raise InputError(f"this world has no page {name!r}")
        return self.pages[name]

    def picture_of(self, page: str) -> Path:
        return self.pictures / self.page(page).image

    def check_pictures(self) -> None:
        missing = [page.image for page in self.pages.values() if not (self.pictures / page.image).is_file()]
        if missing:
            raise InputError(
                f"{self.pictures} lacks {len(missing)} of the world's {len(self.pages)} pages, such as "
                f"{missing[0]}. Name their folder with --pages, or draw new ones with `gelab variant image`"
            )
        for page in self.pages.values():
            if (size := image_size(self.pictures / page.image)) != self.canvas:
                raise InputError(
                    f"{page.image} is {size.width}x{size.height}, but the world's canvas is "
                    f"{self.canvas.width}x{self.canvas.height}; is its config.json missing?"
                )

    def scaled(self, box: Box) -> Box:
        """In thousandths."""
        return Box(*Frame(self.canvas.box, SCALE).box_to_inner(box).whole)

    def icon_at(self, page: str, point: Point) -> Icon | None:
        """`point` is in thousandths."""
        return next((icon for box, icon in self._targets[page] if box.contains(point)), None)

    def distance(self, start: str, target: str) -> int:
        """The fewest clicks."""
        return self.distances_to(target)[start]

    def distances_to(self, target: str) -> dict[str, int]:
        if (distances := self._distances.get(target)) is None:
            distances, waiting = {target: 0}, deque([target])
            while waiting:
                page = waiting.popleft()
                for source in self._sources[page]:
                    if source not in distances:
                        distances[source] = distances[page] + 1
                        waiting.append(source)
            if len(self._distances) * len(self.pages) > 5_000_000:  # Bounds the memory of a large world.
                self._distances.clear()
            self._distances[target] = distances
        return distances

    def next_icon(self, page: str, target: str) -> Icon | None:
        """The first that lies on a shortest route; None on the target itself."""
        distances = self.distances_to(target)
        nearer = (i for i in self.pages[page].icons if i.target and distances[i.target] < distances[page])
        return next(nearer, None)

    def subtree(self, top: str) -> list[str]:
        """Breadth first."""
        pages = [top]
        for page in pages:
            pages += self.pages[page].children
        return pages

    @functools.cached_property
    def _targets(self) -> dict[str, list[tuple[Box, Icon]]]:
        return {name: [(self.scaled(i.box), i) for i in page.icons] for name, page in self.pages.items()}

    @functools.cached_property
    def _sources(self) -> dict[str, list[str]]:
        sources: dict[str, list[str]] = {name: [] for name in self.pages}
        for page in self.pages.values():
            for icon in page.icons:
                if icon.target:
                    sources[icon.target].append(page.name)
        return sources


WorldSource = World | str | os.PathLike[str]
