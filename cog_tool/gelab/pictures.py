"""Pictures for people: a world's tree, and an episode as a strip of pages."""

from __future__ import annotations

from collections.abc import Mapping

from PIL import Image, ImageDraw, ImageFont

from cog_tool.chain.marks import Shape, draw_shape
from cog_tool.gelab.episode import Episode
from cog_tool.gelab.world import SCALE, World
from cog_tool.geometry import Frame, Point, Size
from cog_tool.images import load_image

_COLUMN, _ROW, _NODE, _MARGIN = 170, 28, 104, 16
_TALLEST = 30_000
_PANEL, _CAPTION, _PANELS_A_ROW = 236, 46, 7
_GOOD, _BAD, _GREY = (0, 140, 60), (210, 40, 30), (150, 150, 150)


def draw_topology(world: World, thumbnails: Mapping[str, Image.Image]) -> Image.Image:
    """From left to right. Each page stands beside the icon that opens it; back and home are left out."""
    rows: dict[str, float] = {}
    leaves = 0

    def place(name: str) -> float:
        nonlocal leaves
        below = [place(child) for child in world.pages[name].children]
        rows[name] = (below[0] + below[-1]) / 2 if below else leaves
        leaves += not below
        return rows[name]

    place(world.root)
    pitch = min(_ROW, _TALLEST / leaves)
    places = {
        name: (_MARGIN + world.pages[name].depth * _COLUMN, round(_MARGIN + _ROW / 2 + row * pitch))
        for name, row in rows.items()
    }
    right, bottom = map(max, zip(*places.values(), strict=True))
    sheet = Image.new("RGB", (right + _NODE + _MARGIN, bottom + _ROW + _MARGIN), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for name, (x, y) in places.items():
        bend = x + (_NODE + _COLUMN) / 2
        for across, down in map(places.__getitem__, world.pages[name].children):
            pen.line([(x + _NODE, y), (bend, y), (bend, down), (across - 4, down)], _GREY)
        if pitch >= _ROW / 2:
            pen.text((x + 30, y), name, "black", font, "lm")
            if small := thumbnails.get(name):
                sheet.paste(small, (x, y - small.height // 2))
    return sheet


def draw_episode(episode: Episode) -> Image.Image:
    """Each page seen, with its click: green if it led nearer the target, red if not."""
    world, target = episode.world, episode.task.target
    size = world.canvas.scaled(_PANEL / world.canvas.width)
    pages = [*(move.page for move in episode.moves), episode.page]
    columns, rows = max(3, min(len(pages), _PANELS_A_ROW)), -(-len(pages) // _PANELS_A_ROW)
    pitch = Size(size.width + _MARGIN, size.height + _CAPTION)
    sheet = Image.new("RGB", (_MARGIN + columns * pitch.width, _CAPTION + rows * pitch.height), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    ending = "complete" if episode.completed else "out of turns"
    outcome, replies = "success" if episode.succeeded else "failure", len(episode.moves) + episode.completed
    heading = f"{episode.task}: {outcome} after {replies} replies; {episode.shortest} clicks are enough"
    pen.text((_MARGIN, 14), heading, "black", ImageFont.load_default(18))
    for number, page in enumerate(pages):
        panel = load_image(world.picture_of(page)).resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
        caption, good = ending, episode.succeeded
        if number < len(episode.moves):
            _, point, icon = episode.moves[number]
            good = world.distance(pages[number + 1], target) < world.distance(page, target)
            caption = icon.name[:24] if icon else "no icon there" if point else "no click"
            if point and SCALE.box.contains(point):
                centre: Point = Frame(size.box, SCALE).to_outer(point)
                for shape in (
                    Shape("ring", 30, _GOOD if good else _BAD),
                    Shape("disc", 4, _GOOD if good else _BAD),
                ):
                    draw_shape(panel, shape, centre)
        row, column = divmod(number, _PANELS_A_ROW)
        x, y = _MARGIN + column * pitch.width, _CAPTION + row * pitch.height
        sheet.paste(panel, (x, y))
        pen.rectangle((x, y, x + size.width, y + size.height), outline=_GREY)
        pen.text((x, y + size.height + 6), f"{number + 1}. {caption}", _GOOD if good else _BAD, font)
    return sheet
