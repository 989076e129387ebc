"""Arrays of pixels, and results remembered by the exact pixels that gave them."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import xxhash
from numpy.typing import NDArray
from PIL.Image import Image

from cog_tool.geometry import Box
from cog_tool.images import HASH_SEED, strips_of
from cog_tool.local.runtime import on_all_cores

Pixels = NDArray[Any]
S = TypeVar("S")
T = TypeVar("T")

_memories: list[Memory[Any]] = []


def area_of(box: Box) -> tuple[slice, slice]:
    x1, y1, x2, y2 = box.whole
    return slice(max(0, y1), max(0, y2)), slice(max(0, x1), max(0, x2))


def pixels_of(image: Image) -> Pixels:
    rgb, filled = np.empty(image.height * image.width * 3, np.uint8), 0
    for strip in strips_of(image):
        rgb[filled : (filled := filled + len(strip))] = np.frombuffer(strip, np.uint8)
    return rgb.reshape(image.height, image.width, 3)


def digest(pixels: Pixels) -> Hashable:
    """Equal to `images.fingerprint` for the same pixels."""
    return pixels.shape, xxhash.xxh3_128_intdigest(np.ascontiguousarray(pixels).data, HASH_SEED)


class Memory(Generic[T]):
    """The latest results. A key must cover all that its result depends on; then none can be stale."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._results: OrderedDict[Hashable, T] = OrderedDict()
        _memories.append(self)

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key in self._results:
                self._results.move_to_end(key)
            return self._results.get(key)

    def put(self, key: Hashable, result: T) -> T:
        with self._lock:
            self._results[key] = result
            if len(self._results) > self._size:
                self._results.popitem(last=False)
        return result

    def recall(self, key: Hashable, work: Callable[[], T]) -> T:
        known = self.get(key)
        return self.put(key, work()) if known is None else known

    def recall_each(self, crops: Sequence[Pixels], work: Callable[[Pixels], T]) -> list[T]:
        """Equal crops are worked on once, and new ones side by side."""
        return self.recall_all([(digest(crop), crop) for crop in crops], lambda new: on_all_cores(work, new))

    def recall_all(
        self, keyed: Sequence[tuple[Hashable, S]], work: Callable[[list[S]], Sequence[T]]
    ) -> list[T]:
        """`work` is given all that is new at once."""
        results = {key: known for key, _ in keyed if (known := self.get(key)) is not None}
        new = {key: source for key, source in keyed if key not in results}
        for key, result in zip(new, work(list(new.values())) if new else (), strict=True):
            results[key] = self.put(key, result)
        return [results[key] for key, _ in keyed]

    def clear(self) -> None:
        with self._lock:
            self._results.clear()


def forget_everything() -> None:
    """The next screen is read as if it were the first."""
    for memory in _memories:
        memory.clear()
