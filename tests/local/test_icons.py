import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from cog_tool import locate
from cog_tool.geometry import Size
from cog_tool.local.detector import _tiles, detect
from cog_tool.local.scale import glyph_height, shrink_for

# On a grid of 24, like most icon sets.
DRAWINGS = {
    "search": lambda pen: (pen.ring(10, 10, 6.5), pen.line(15, 15, 21, 21)),
    "more": lambda pen: [pen.ring(12, y, 1) for y in (5, 12, 19)],
    "trash": lambda pen: [
        pen.line(*points)
        for points in (
            (3, 6, 21, 6),
            (9, 6, 9, 3, 15, 3, 15, 6),
            (5, 6, 6, 21, 18, 21, 19, 6),
            (12, 11, 12, 17),
        )
    ],
    "home": lambda pen: pen.line(3, 11, 12, 3, 21, 11, 21, 21, 15, 21, 15, 14, 9, 14, 9, 21, 3, 21, 3, 11),
    "gear": lambda pen: (pen.ring(12, 12, 3), pen.line(*TEETH)),
}
TEETH = [
    12 + (10 if step % 4 < 2 else 7.5) * turn(step * math.pi / 14)
    for step in range(29)
    for turn in (math.cos, math.sin)
]
FINE = 12


class Pen:
    def __init__(self):
        self.mask = Image.new("L", (24 * FINE, 24 * FINE))
        self._draw = ImageDraw.Draw(self.mask)

    def line(self, *points):
        self._draw.line([FINE * each for each in points], 255, 2 * FINE, "curve")

    def ring(self, x, y, radius):
        self._draw.circle((FINE * x, FINE * y), FINE * (radius + 1), None, 255, 2 * FINE)


def screen(icons, texts=(), scale=1, dark=False, size=(900, 400)):
    """Icons as (name, x, y) or (name, x, y, colour), under a menu bar."""
    paper, ink = ("#2b2b2e", "#eeeeee") if dark else ("#f4f4f4", "#303030")
    image = Image.new("RGB", (size[0] * scale, size[1] * scale), paper)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(14 * scale)
    for text, x, y in (("File    Edit    View    Tools    Window    Help", 12, 16), *texts):
        draw.text((x * scale, y * scale), text, ink, font, "lm")
    for name, x, y, *colour in icons:
        DRAWINGS[name](pen := Pen())
        mask = pen.mask.resize((18 * scale, 18 * scale), Image.Resampling.BOX)
        image.paste((*colour, ink)[0], ((x - 9) * scale, (y - 9) * scale), mask)
    return image


TOOLBAR = [(name, 24 + 36 * place, 50) for place, name in enumerate(DRAWINGS)]
REQUESTS = {
    "search": ("the search icon", "magnifying glass", "look for a word"),
    "more": ("the three dots", "more options"),
    "trash": ("the trash icon", "Delete", "throw this away"),
    "home": ("the Home button", "the little house"),
    "gear": ("gear", "Settings", "change my preferences"),
}


@pytest.mark.parametrize(
    ("scale", "dark", "size"),
    [(1, False, (900, 400)), (2, True, (900, 400)), (3, False, (600, 300)), (1, True, (3840, 2160))],
)
def test_icons_by_name_look_and_purpose(scale, dark, size):
    image = screen(TOOLBAR, scale=scale, dark=dark, size=size)
    for name, x, y in TOOLBAR:
        for request in REQUESTS[name]:
            assert locate(request, image).candidates[0].point == pytest.approx(
                (x * scale, y * scale), abs=4 * scale
            ), request
    assert locate("the trash icon", image).status == "found"


@pytest.mark.parametrize(
    "request_",
    [
        "the printer icon",
        "Undo",
        "Delete Account",
        "Search History",
        "do not click the trash icon",
        "the trash icon in the row of Zoe",
        "the green trash icon",
        "the trash icon in the Export dialog",
    ],
)
def test_an_icon_is_not_found_for_something_else(request_):
    assert locate(request_, screen(TOOLBAR)).status != "found"


def test_twin_icons_are_told_apart_by_row_order_and_colour():
    names = [("Anna Berg", 40, 120), ("Tom Okafor", 40, 160), ("Li Wei", 40, 200)]
    image = screen([("trash", 300, 120), ("trash", 300, 160), ("trash", 300, 200, "#e01b24")], names)
    assert locate("the trash icon", image).status == "ambiguous"
    for request, y in (
        ("the trash icon in the row of Tom Okafor", 160),
        ("the first trash icon", 120),
        ("the red trash icon", 200),
    ):
        assert locate(request, image).candidates[0].point == pytest.approx((300, y), abs=4), request


def test_an_icon_can_be_the_anchor():
    assert locate("the icon to the right of the trash icon", screen(TOOLBAR)).candidates[
        0
    ].point == pytest.approx(TOOLBAR[3][1:], abs=4)


def test_icons_on_the_seams_of_tiles_are_seen_once():
    places = [(1280 + offset, 736 + 30 * row - 60) for row, offset in enumerate((-9, -4, 0, 4, 9))]
    image = screen([("home", *place) for place in places], size=(3840, 2160))
    sure = sorted(
        (box.centre for box, score in detect(np.asarray(image), Size(*image.size)).icons if score > 0.3),
        key=lambda at: at.y,
    )
    assert np.array(sure) == pytest.approx(np.array(places), abs=3)


@given(st.integers(1, 20_000))
def test_tiles_cover_a_length_exactly_once(length):
    tiles = _tiles(length, 1216)
    assert [pixel for kept, _ in tiles for pixel in range(length)[kept]] == list(range(length))
    assert all(shown.start <= kept.start and shown.start % 32 == 0 for kept, shown in tiles)


@pytest.mark.parametrize("scale", [1, 2, 3])
def test_the_scale_is_told_from_a_few_words_above_a_grid(scale):
    image = screen([], scale=scale, size=(1200, 700))
    for place in range(40 * scale, image.width, 21 * scale):
        ImageDraw.Draw(image).line([(place, 40 * scale), (place, image.height)], "grey", scale)
        ImageDraw.Draw(image).line([(0, place), (image.width, place)], "grey", scale)
    assert scale / 1.5 <= shrink_for(glyph_height(np.asarray(image.convert("L")))) <= scale
