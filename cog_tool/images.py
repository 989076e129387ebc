"""Screenshots as people save them, turned into upright 8-bit RGB."""

from __future__ import annotations

import contextlib
import io
import math
import os
import secrets
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import xxhash
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from cog_tool.errors import InputError
from cog_tool.files import check_output_path, write_bytes
from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.node import Node

ImageSource = str | os.PathLike[str] | bytes | bytearray | Image.Image

MAX_PIXELS = 128_000_000  # Three 8K screens are 99.5 million.
MAX_SIDE = 65_000
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF")
_quiet = threading.Lock()  # catch_warnings is not thread-safe.
HASH_SEED = secrets.randbits(64)  # So that no page can be drawn to collide with another.
_STRIP_PIXELS = 1 << 17
_LARGEST_KEPT = 40_000_000  # Bytes of a file, and pixels of its picture.
_last_file: dict[bytes, Image.Image] = {}
_LIMITS = f"the limit is {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} px a side"


@dataclass(frozen=True)
class Shot:
    """The pixels to search, and where they lie in the coordinates that the user gets back."""

    image: Image.Image
    region: Box
    bounds: Box
    """The whole image file, or the whole desktop."""
    blanked: Image.Image | None = None
    """A mask of the pixels that were painted out of a live capture."""
    nodes: Callable[[], Sequence[Node]] = tuple
    """Waits for a live capture's accessibility tree."""

    @classmethod
    def from_source(cls, source: ImageSource, region: Sequence[float] | None = None) -> Shot:
        image = _shared_image(source)
        bounds = Size(*image.size).box
        if region is None:
            return cls(image, bounds, bounds)
        area = clip_region(region, bounds)
        return cls(image.crop(area.whole), area, bounds)

    @property
    def frame(self) -> Frame:
        return Frame(self.region, Size(*self.image.size))

    def shows(self, point: Point) -> bool:
        """The point is in the picture, and not painted out."""
        inner = [int(each) for each in self.frame.to_inner(point)]
        return self.region.holds_pixel(point) and not (self.blanked and self.blanked.getpixel(inner))

    def nodes_in(self, view: Frame) -> list[Node]:
        """The tree in the pixels of a view of this image."""
        moved = (
            replace(node, box=view.box_to_inner(self.frame.box_to_inner(node.box))) for node in self.nodes()
        )
        return [node for node in moved if view.size.box.contains(node.box.centre)]


def clip_region(region: Sequence[float], bounds: Box) -> Box:
    """The part of an x, y, width, height region that lies inside `bounds`."""
    numbers = all(isinstance(value, int | float) and math.isfinite(value) for value in region)
    if len(region) != 4 or not numbers or min(region[2:]) < 1:
        raise InputError(f"a region is x, y, width, height, with a positive size; got {region!r}")
    area = Box(*Box.from_xywh(*region).whole).overlap(bounds)
    if area is None:
        raise InputError(f"the region {tuple(region)} lies outside the area searched, corners {bounds.whole}")
    return area


def strips_of(image: Image.Image) -> Iterator[bytes]:
    """Its pixels a few rows at a time. One large copy would take longer, and twice the memory."""
    rows = max(1, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(image.height, top + rows))).tobytes()


def fingerprint(image: Image.Image) -> tuple[tuple[int, ...], int]:
    """Of an RGB image's every pixel."""
    hashed = xxhash.xxh3_128(seed=HASH_SEED)
    for strip in strips_of(image):
        hashed.update(strip)
    return (image.height, image.width, 3), hashed.intdigest()


def _shared_image(source: ImageSource) -> Image.Image:
    """Not to be drawn on: it may be the caller's own, or the last file's, if these are the same bytes."""
    if isinstance(source, Image.Image):
        with _opened(source):
            source.load()
            plain = source.mode == "RGB" and not source.has_transparency_data
            return (
                source if plain and ExifTags.Base.Orientation not in source.getexif() else load_image(source)
            )
    if (content := _content(source)) is None:
        return load_image(source)
    if (image := _last_file.get(content)) is None:
        _last_file.clear()
        image = load_image(content, named=source)
        _last_file.update({content: image} if Size(*image.size).pixels <= _LARGEST_KEPT else {})
    return image


def _content(source: object) -> bytes | None:
    """None for whatever is not worth keeping, or cannot be read; `load_image` then says why."""
    if isinstance(source, bytes | bytearray):
        return bytes(source) if 0 < len(source) <= _LARGEST_KEPT else None
    with contextlib.suppress(OSError, ValueError, TypeError):
        path = Path(source).expanduser()  # type: ignore[arg-type]
        if path.is_file() and path.stat().st_size <= _LARGEST_KEPT:
            return path.read_bytes() or None
    return None


def load_image(source: ImageSource, named: object = None) -> Image.Image:
    with _opened(source, named) as image:
        image = image.copy() if image is source else image
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            image = _to_eight_bits(image)
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return image if image.mode == "RGB" else image.convert("RGB")


def image_size(source: ImageSource) -> Size:
    """The upright size, from the header alone."""
    with _opened(source) as image:
        # Asking a PNG for its EXIF would decode it, and Pillow turns a TIFF's size itself.
        turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return Size(*(image.size[::-1] if turned else image.size))


@contextlib.contextmanager
def _opened(source: ImageSource, named: object = None) -> Iterator[Image.Image]:
    """Whatever goes wrong with the image, here or while it is decoded, becomes an InputError."""
    if source is None or (isinstance(source, str | bytes | bytearray) and not source):
        raise InputError("the image is empty; leave it out altogether to search the live screen")
    if not isinstance(source, str | os.PathLike | bytes | bytearray | Image.Image):
        raise InputError(f"an image is a path, bytes or a PIL image, not {type(source).__name__}")
    named = named or source
    name = repr(os.fspath(named)) if isinstance(named, str | os.PathLike) else "the image"
    try:
        with contextlib.nullcontext(source) if isinstance(source, Image.Image) else _open(source) as image:
            size = Size(*image.size)
            if not size.pixels:
                raise InputError(f"{name} has no pixels")
            if size.pixels > MAX_PIXELS or max(size) > MAX_SIDE:
                raise InputError(f"{name} is too large at {size.width}x{size.height}: {_LIMITS}")
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{name} is too large: {_LIMITS}") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not a readable PNG, JPEG, WebP, BMP, TIFF or GIF image") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        reason = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        raise InputError(f"cannot read {name}: {reason}") from None


def _open(source: str | os.PathLike[str] | bytes | bytearray) -> Image.Image:
    file = io.BytesIO(source) if isinstance(source, bytes | bytearray) else Path(source).expanduser()
    # Pillow warns of sizes below our limit, and of damaged metadata that we do not use.
    with _quiet, warnings.catch_warnings(action="ignore"):
        return Image.open(file, formats=_FORMATS)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit picture white."""
    import numpy as np

    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    white = next((level for level in (1, 255, 65535) if values.max() <= level), values.max())
    return Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))


def check_picture_path(path: str | os.PathLike[str], source: object = None) -> Path:
    if Image.registered_extensions().get(Path(path).suffix.lower()) not in _FORMATS:
        raise InputError(f"cannot save a picture as {os.fspath(path)!r}: end its name in .png, .jpg or .webp")
    return check_output_path(path, source)


def save_image(image: Image.Image, path: str | os.PathLike[str]) -> None:
    target, encoded = check_picture_path(path), io.BytesIO()
    image.save(encoded, Image.registered_extensions()[target.suffix.lower()])
    write_bytes(target, [encoded.getvalue()])
