"""Pictures for an agent, small enough for every client."""

from __future__ import annotations

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from cog_tool.geometry import Box, Frame, Size
from cog_tool.images import Shot
from cog_tool.result import Candidate
from cog_tool.tools.outcomes import View

# Providers shrink anything larger, which would shift every point that the agent reads off it.
MAX_SIDE, MAX_PIXELS = 1568, 1_150_000
MAX_BYTES = 700_000  # Under 1 MB in base64.
_ZOOMED_SIDE, _MOST_ZOOM = 1024, 4
_TILE, _TILE_COLUMNS, _MARK = Size(360, 132), 2, (230, 0, 200)


def view_size(size: Size, zoom: bool) -> Size:
    wanted = min(_MOST_ZOOM, max(1, _ZOOMED_SIDE / max(size))) if zoom else 1
    factor = min(wanted, MAX_SIDE / max(size), (MAX_PIXELS / size.pixels) ** 0.5)
    return Size(*(max(1, int(side * factor + 1e-6)) for side in size))


def view_of(shot: Shot, zoom: bool) -> View:
    size = view_size(Size(*shot.image.size), zoom)
    return _encoded(shot.image.resize(size, Image.Resampling.LANCZOS), shot.region)


def close_up(shot: Shot, candidates: Sequence[Candidate]) -> View:
    """A tile for each candidate, with its number, since they may lie a screen apart."""
    columns = min(_TILE_COLUMNS, len(candidates))
    sheet = Image.new("RGB", (columns * _TILE.width, -(-len(candidates) // columns) * _TILE.height), "white")
    for index, candidate in enumerate(candidates):
        corner = (index % columns * _TILE.width, index // columns * _TILE.height)
        sheet.paste(_tile(shot, candidate, index + 1), corner)
    return _encoded(sheet, shot.region)


def _tile(shot: Shot, candidate: Candidate, number: int) -> Image.Image:
    box = shot.frame.box_to_inner(candidate.box or Box.around(candidate.point, 12))
    scale = max(1, box.height / 30, box.width / (0.85 * _TILE.width))
    (x, y), across, down = box.centre, _TILE.width * scale / 2, _TILE.height * scale / 2
    frame = Frame(Box(*Box(x - across, y - down, x + across, y + down).whole), _TILE)
    tile = shot.image.crop(frame.region.whole).resize(_TILE, Image.Resampling.LANCZOS)
    draw = ImageDraw.Draw(tile)
    draw.rectangle(frame.box_to_inner(box).padded(4).whole, outline=_MARK, width=2)
    draw.rectangle((0, 0, _TILE.width - 1, _TILE.height - 1), outline="black", width=2)
    draw.rectangle((0, 0, 26, 26), fill=_MARK)
    draw.text((13, 13), str(number), "white", ImageFont.load_default(20), "mm")
    return tile


def _encoded(picture: Image.Image, region: Box) -> View:
    """Lossless where it fits, so that small text stays sharp."""
    for kind, options in (
        ("png", {"compress_level": 3}),
        *(("jpeg", {"quality": each}) for each in (85, 60, 25)),
    ):
        data = io.BytesIO()
        picture.save(data, kind, **options)
        if data.tell() <= MAX_BYTES:
            break
    return View(data.getvalue(), f"image/{kind}", Size(*picture.size), region)
