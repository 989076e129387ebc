"""What is remembered of earlier screens must never change an answer."""

import functools
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from cog_tool import Chain
from cog_tool.images import fingerprint, load_image
from cog_tool.local import reading
from cog_tool.local.accelerators import Detector
from cog_tool.local.answering import answer
from cog_tool.local.pixels import digest, forget_everything
from cog_tool.local.runtime import CPU
from tests.conftest import SAMPLE
from tests.local.test_grounding import form

FONT = ImageFont.load_default(15)


@functools.cache
def backdrop(wide):
    """The wide one spans two of the detector's tiles."""
    return load_image(SAMPLE / "images" / "calc_menu_4k1x.png").crop((0, 0, 2100 if wide else 700, 320))


def drawn(wide, x, y, text, ticked):
    image = backdrop(wide).copy()
    pen, x = ImageDraw.Draw(image), x * (image.width - 200)
    pen.rectangle((x, y, x + 200, y + 40), "white")
    pen.rectangle((x + 10, y + 12, x + 25, y + 27), outline="black")
    if ticked:
        pen.line([(x + 13, y + 19), (x + 17, y + 24), (x + 23, y + 14)], "black", 2)
    pen.text((x + 34, y + 20), text, "black", FONT, "lm")
    return image


def everything_about(image, request):
    seen = reading.read_screen(image)
    elements = [
        (
            each.box,
            each.label,
            each.traits,
            each.seen,
            each.colours,
            each.picture and each.picture.vector.tobytes(),
        )
        for each in seen.elements
    ]
    return elements, answer(seen, request)


@settings(max_examples=20)
@given(st.data(), st.booleans(), st.floats(0, 1), st.integers(0, 280), st.booleans())
def test_an_incremental_reading_equals_a_fresh_one(data, wide, x, y, ticked):
    before = {"wide": wide, "x": x, "y": y, "text": "Invoice 3816", "ticked": ticked}
    at, character = data.draw(st.integers(0, 11)), data.draw(st.sampled_from("0689lo"))
    retyped = {"text": before["text"][:at] + character + before["text"][at + 1 :]}
    after = before | data.draw(st.sampled_from([retyped, {"ticked": not ticked}, {"y": y + 1}]))
    everything_about(drawn(**before), after["text"])
    incremental = everything_about(drawn(**after), after["text"])
    forget_everything()
    assert incremental == everything_about(drawn(**after), after["text"])


def test_unchanged_lines_are_not_read_again(monkeypatch):
    lines, spell, spelt = [(f"Row number {n}", 50, 40 * n) for n in range(1, 9)], reading.ocr._spell, []
    reading.read_screen(form(*lines))
    monkeypatch.setattr(reading.ocr, "_spell", lambda crop: spelt.append(spell(crop)) or spelt[-1])
    reading.read_screen(form(*lines[:-1], ("Row number 0", 50, 320)))
    # The change may also move a neighbour's box by a pixel.
    assert "Row number 0" in [each.text for each in spelt] and len(spelt) <= 3


def test_an_image_or_file_changed_in_place_is_read_again(tmp_path):
    chain, path, image = Chain(), tmp_path / "screen.bmp", form()
    for label in ("Save", "Sort"):
        image.paste(form(buttons=[(label, 200, 100)]))
        image.save(path)
        os.utime(path, (0, 0))  # The same size and time, so only the content tells.
        assert [chain.locate(label, source).candidates[0].label for source in (image, path)] == [label] * 2


@given(st.integers(1, 900), st.integers(1, 400), st.integers(0, 10**9))
@settings(max_examples=30)
def test_one_changed_level_changes_the_fingerprint(width, height, place):
    pixels = np.full((height, width, 3), 200, np.uint8)
    before = fingerprint(Image.fromarray(pixels))
    pixels.flat[place % pixels.size] += 1
    assert before != fingerprint(Image.fromarray(pixels)) == digest(pixels)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_an_accelerator_is_used_only_if_it_works_agrees_and_is_quicker():
    """The processor stands in for one, with the weights that a GPU would be given."""
    pixels = np.asarray(backdrop(wide=False))[:, :640].copy()
    assert Detector(["NoSuchExecutionProvider"]).hold_trial(pixels, least_gain=0) is None
    assert Detector([CPU]).hold_trial(pixels, least_gain=1000) is None
    detector = Detector([CPU])
    usual = detector.run(pixels)[0]
    assert detector.hold_trial(pixels, least_gain=0) == CPU
    assert 0 < np.abs(detector.run(pixels)[0] - usual.astype(int)).mean() < 2
