"""Pictures for icons: Material Design Icons (Apache-2.0) from QtAwesome's wheel, or the user's files."""

from __future__ import annotations

import colorsys
import functools
import importlib.util
import json
import os
import re
import unicodedata
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFont, ImageOps

from cog_tool.errors import InputError
from cog_tool.images import image_size, load_image

_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff")
# The published scorer searches replies for these words, and two are the system icons.
_RESERVED = re.compile("icon|click|complete|null|home|back")
_RESTYLED = re.compile(r"-(outline|variant|alt|\d)")


@dataclass(frozen=True)
class Artwork:
    name: str
    origin: str
    draw: Callable[[int], Image.Image]
    """A square of the given side, on white."""


def choose_artwork(
    folder: str | os.PathLike[str] | None, count: int, rng: Random, used: Collection[str] = ()
) -> list[Artwork]:
    """`used` holds the names and origins to leave out."""
    offered = _from_folder(Path(folder).expanduser()) if folder else _built_in()
    offered = [each for each in offered if each.origin not in used and each.name not in used]
    if len(offered) < count:
        source = os.fspath(folder) if folder else "the built-in set"
        raise InputError(
            f"{count} icons are needed, but {source} has {len(offered)}{' unused' * bool(used)}; "
            "give a larger folder with --icons, or make the world smaller"
        )
    if folder:
        chosen = rng.sample(offered, count)
        for each in chosen:
            image_size(Path(folder).expanduser() / each.origin)  # Names a file that is no image.
        return chosen
    # Short names are the plain, distinct pictures: "bell" before "bell-ring-plus".
    rng.shuffle(offered)
    return rng.sample(sorted(offered, key=lambda each: each.name.count("_"))[: max(count, 900)], count)


def _from_folder(folder: Path) -> list[Artwork]:
    """`Sports/PNG/73.png` and `Sports/73.png` are both `Sports_73`."""
    if not folder.is_dir():
        raise InputError(f"the icon folder {folder} does not exist")
    named: dict[str, Artwork] = {}
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.suffix.lower() not in _SUFFIXES or any(part.startswith((".", "__MACOSX")) for part in parts):
            continue
        words = [*(part for part in parts[:-1] if part.upper() != "PNG"), path.stem]
        name = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", "_".join(words)))
        name += "_1" * (name in ("back", "home", "no"))
        if name in named:
            raise InputError(f"{named[name].origin} and {'/'.join(parts)} would both be named {name}")
        named[name] = Artwork(name, "/".join(parts), functools.partial(_fitted, path))
    return list(named.values())


def _fitted(path: Path, side: int) -> Image.Image:
    return ImageOps.pad(load_image(path), (side, side), Image.Resampling.LANCZOS, "white")


def _font_file(pattern: str) -> Path:
    """Found without importing QtAwesome, which would need Qt."""
    spec = importlib.util.find_spec("qtawesome")
    assert spec and spec.origin
    return max(Path(spec.origin).with_name("fonts").glob(f"materialdesignicons6-webfont-{pattern}"))


@functools.cache
def _built_in() -> list[Artwork]:
    codes = json.loads(_font_file("charmap-*.json").read_bytes())
    return [
        Artwork(
            f"{name.replace('-', '_').capitalize()}_{zlib.crc32(name.encode()) % 200}",
            f"mdi6:{name}",
            functools.partial(_tile, chr(int(code, 16))),
        )
        for name, code in sorted(codes.items())
        if not _RESERVED.search(name) and not _RESTYLED.search(name) and name != "blank"
    ]


@functools.cache
def _glyphs(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_font_file("*.ttf"), size, layout_engine=ImageFont.Layout.BASIC)


def _tile(glyph: str, side: int) -> Image.Image:
    hue = Random(glyph).random()
    ground, ink = (
        tuple(round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, 0.7))
        for lightness in (0.86, 0.3)
    )
    tile = Image.new("RGB", (side, side), "white")
    pen = ImageDraw.Draw(tile)
    pen.rounded_rectangle((0, 0, side - 1, side - 1), side // 6, ground)
    pen.text((side / 2, side / 2), glyph, ink, _glyphs(round(side * 0.75)), "mm")
    return tile
