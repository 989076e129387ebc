"""One picture that shows a result and, under it, what each step saw and answered."""

from __future__ import annotations

import textwrap

from PIL import Image, ImageDraw

from cog_tool.chain.marks import FEEDBACK, Colour, Shape, draw_shape
from cog_tool.chain.views import cut
from cog_tool.geometry import Box, Frame, Size
from cog_tool.images import Shot
from cog_tool.result import Candidate, Result, StepRecord

FOUND: Colour = (0, 160, 60)
UNSURE: Colour = (235, 120, 0)
_WIDTH, _MARGIN, _LINE = 1600, 16, 26


def draw_report(shot: Shot, target: str, result: Result, annotated: Shot | None = None) -> Image.Image:
    """`annotated` replaces the screenshot in the top picture alone."""
    heading = [f"Request: {target}", *result.summary().splitlines()]
    rows = [[_captioned(draw_result(annotated or shot, result, _WIDTH), heading, _WIDTH)]]
    half = (_WIDTH - _MARGIN) // 2
    # A lone on-device step saw exactly the picture above.
    steps = result.steps if any(step.destination for step in result.steps) else []
    panels = [
        _captioned(draw_step(shot, step, half), _step_caption(number, step), half)
        for number, step in enumerate(steps, 1)
    ]
    rows += [panels[index : index + 2] for index in range(0, len(panels), 2)]
    heights = [max(panel.height for panel in row) + _MARGIN for row in rows]
    sheet = Image.new("RGB", (_WIDTH + 2 * _MARGIN, sum(heights) + _MARGIN), "white")
    for index, row in enumerate(rows):
        for column, panel in enumerate(row):
            sheet.paste(panel, (_MARGIN + column * (half + _MARGIN), _MARGIN + sum(heights[:index])))
    return sheet


def draw_result(shot: Shot, result: Result, longest_side: int) -> Image.Image:
    picture = _shrunk(shot.image, longest_side)
    frame = Frame(shot.region, Size(*picture.size))
    if result.status == "found":
        _highlight(picture, frame, result.candidates[0], FOUND)
    else:
        for rank, candidate in enumerate(result.candidates, 1):
            _highlight(picture, frame, candidate, UNSURE, str(rank))
    return picture


def draw_step(shot: Shot, step: StepRecord, longest_side: int) -> Image.Image:
    """The picture that the step was given, with its answer added as a green ring."""
    seen = Frame(Box(*shot.frame.box_to_inner(step.view).whole), step.image_size)
    marks = [Frame(step.view, step.image_size).to_inner(point) for point in step.marks]
    picture = _shrunk(FEEDBACK[step.feedback].draw(cut(shot.image, seen), marks), longest_side)
    if step.point and step.status != "not_found":
        _highlight(picture, Frame(step.view, Size(*picture.size)), Candidate(step.point), FOUND)
    return picture


def _shrunk(image: Image.Image, longest_side: int) -> Image.Image:
    size = Size(*image.size).scaled(min(1, longest_side / max(image.size)))
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)


def _highlight(
    picture: Image.Image, frame: Frame, candidate: Candidate, colour: Colour, label: str = ""
) -> None:
    point = frame.to_inner(candidate.point)
    if candidate.box:
        ImageDraw.Draw(picture).rectangle(frame.box_to_inner(candidate.box).padded(2).whole, None, colour, 2)
    draw_shape(picture, Shape("ring", 30, colour, label=label), point)
    draw_shape(picture, Shape("disc", 3, colour), point)


def _step_caption(number: int, step: StepRecord) -> list[str]:
    width, height = step.image_size
    answer = step.status.replace("_", " ") + (f" {tuple(step.point)}" if step.point else "")
    return [
        f"Step {number}: {step.grounder}, {step.seconds:.2f} s, {answer}",
        f"view {step.view.whole} at {width}x{height}, feedback {step.feedback}",
        step.raw_reply or "",
    ]


def _captioned(picture: Image.Image, lines: list[str], width: int) -> Image.Image:
    import cv2
    import numpy as np

    top = len(lines) * _LINE + 4
    # OpenCV's built-in font has accents, which Pillow's lacks.
    page = np.full((top + picture.height, width, 3), 255, np.uint8)
    for index, line in enumerate(lines):
        text = textwrap.shorten(line[:1000], width // 9, placeholder="...")
        cv2.putText(page, text, (0, index * _LINE + 18), (0, 0, 0), cv2.FontFace("sans"), 17)
    panel = Image.fromarray(page)
    panel.paste(picture, (0, top))
    ImageDraw.Draw(panel).rectangle((0, top, picture.width - 1, panel.height - 1), outline="grey")
    return panel
