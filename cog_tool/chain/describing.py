"""The reverse of locating: from a box or point to an instruction."""

from __future__ import annotations

import asyncio
import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from PIL import ImageDraw

from cog_tool.chain.chain import LIVE_SCREEN, Chain, ImageArgument
from cog_tool.chain.marks import RED
from cog_tool.chain.views import cut
from cog_tool.errors import InputError, ReplyError
from cog_tool.geometry import Box, Frame, Size
from cog_tool.images import Shot
from cog_tool.loop import run_sync
from cog_tool.models.grounder import ModelGrounder
from cog_tool.models.prompts import write_description_prompt
from cog_tool.models.replies import final_text
from cog_tool.result import Description, Usage

if TYPE_CHECKING:
    from PIL.Image import Image

OUTLINE_WIDTH = 3
POINT_RADIUS = 16


def describe(
    image: ImageArgument = LIVE_SCREEN,
    *,
    box: Sequence[float] | None = None,
    point: Sequence[float] | None = None,
    chain: Chain | None = None,
    **options: Any,
) -> Description:
    """An instruction for the control at `box` or `point`, by the chain's first model or on-device."""
    place, chain = _place(box, point), Chain.given(chain, options)
    shot = run_sync(chain.capture({})).shot if image is LIVE_SCREEN else Shot.from_source(image)
    if not shot.region.contains(place.centre):
        raise InputError(f"{tuple(box or point or ())} lies outside the image, corners {shot.region.whole}")
    return run_sync(describe_shot(chain, shot, place, Usage()))


def _place(box: Sequence[float] | None, point: Sequence[float] | None) -> Box:
    values = box if point is None else (*point, *point) if box is None else None
    if (
        values is None
        or len(values) != 4
        or not all(isinstance(v, int | float) and math.isfinite(v) for v in values)
    ):
        raise InputError("give either a box as x1, y1, x2, y2 or a point as x, y")
    place = Box(*values)
    if place.width < 0 or place.height < 0:
        raise InputError(f"a box is x1, y1, x2, y2, so {tuple(place)} has its corners out of order")
    return place


async def describe_shot(chain: Chain, shot: Shot, place: Box, usage: Usage) -> Description:
    inner = shot.frame.box_to_inner(place)
    model = next((link.grounder for link in chain.links if isinstance(link.grounder, ModelGrounder)), None)
    if model is None:
        from cog_tool.local.grounder import LocalGrounder

        text, verified = await asyncio.to_thread(LocalGrounder().describe, shot.image, inner)
        return Description(text, "local", verified)
    size = Size(*shot.image.size)
    picture = functools.partial(_outlined, shot.image, Frame(size.box, model.input_size(size)), inner)
    prompt = write_description_prompt(Frame(size.box, Size(1, 1)).box_to_inner(inner))
    reply = await model.ask(picture, prompt, chain.deadline(), usage)
    text = " ".join(final_text(reply).split())
    if text[:1] + text[-1:] == '""' and text.count('"') == 2:
        text = text[1:-1]
    if not text:
        raise ReplyError("the model's reply holds no instruction", reply)
    return Description(text, model.name, usage=usage)


def _outlined(image: Image, frame: Frame, place: Box) -> Image:
    picture = cut(image, frame).copy()
    box = frame.box_to_inner(place)
    outline = box if box.area else Box.around(box.centre, POINT_RADIUS)
    ImageDraw.Draw(picture).rectangle(outline.whole, outline=RED, width=OUTLINE_WIDTH)
    return picture
