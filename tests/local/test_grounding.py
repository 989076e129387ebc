import json
import statistics
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from cog_tool import Chain, locate
from cog_tool.geometry import Box
from tests.conftest import SAMPLE


def form(*texts, buttons=(), fields=(), size=15):
    """Text, buttons and empty fields, each as (label, x, y)."""
    image = Image.new("RGB", (900, 400), (240, 240, 240))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    for text, x, y in (*texts, *fields):
        draw.text((x, y), text, "black", font, "lm")
    for text, x, y in buttons:
        draw.rectangle((x - 55, y - 22, x + 55, y + 22), "white", "grey")
        draw.text((x, y), text, "black", font, "mm", align="center")
    for _, x, y in fields:
        draw.rectangle((x + 100, y - 15, x + 350, y + 15), "white", "grey")
    return image


def test_the_sample_suite():
    chain, right, found = Chain(), {"text": [], "icon": []}, []
    for path in sorted((SAMPLE / "annotations").glob("*.json")):
        for row in sorted(json.loads(path.read_bytes()), key=lambda row: row["img_filename"]):
            result = chain.locate(row["instruction"], SAMPLE / "images" / row["img_filename"])
            hit = "bbox" in row and Box(*row["bbox"]).contains(result.candidates[0].point)
            right[row["ui_type"]] += [hit] * ("bbox" in row)
            found += [hit] * (result.status == "found")
    assert statistics.mean(right["text"]) >= 0.8
    assert statistics.mean(right["icon"]) >= 0.55
    assert sum(found) / len(found) >= 0.95


@pytest.mark.parametrize("gap", [" ", "    "])
def test_the_words_of_a_menu_bar_are_separate_targets(gap):
    image = form((gap.join(["File", "Edit", "View", "Tools", "Help"]), 10, 20))
    results = [locate(f"the {word} menu", image) for word in ("File", "Edit", "View", "Tools", "Help")]
    assert {result.status for result in results} == {"found"}
    assert [result.point.x for result in results] == sorted({result.point.x for result in results})


def test_two_equally_good_matches_are_ambiguous_until_told_apart():
    image = form(
        ("Invoice", 50, 100), ("Receipt", 50, 200), buttons=[("Delete", 300, 100), ("Delete", 300, 200)]
    )
    result = locate("Delete", image)
    assert (result.status, result.point, len(result.candidates)) == ("ambiguous", None, 2)
    assert locate("Delete in the row of Receipt", image).point == pytest.approx((300, 200), abs=4)


def test_an_anchor_must_be_there_once_and_to_the_letter():
    rows = [("Audit report 2023", 50, 100), ("Bob", 50, 200), ("Bob", 50, 300)]
    image = form(*rows, buttons=[("Delete", 300, y) for y in (100, 200, 300)])
    anchors = ("audit report 2023", "audit report 2024", "Bob")
    assert [locate(f"Delete in the row of {each}", image).status == "found" for each in anchors] == [
        True,
        False,
        False,
    ]


def test_labels_with_a_tick_box_between_them_are_separate():
    image = form(("Whole words", 50, 100), ("Backwards", 168, 100))
    ImageDraw.Draw(image).rectangle((147, 93, 161, 107), "white", "black")
    assert [locate(label, image).status for label in ("Whole words", "Backwards")] == ["found"] * 2


def test_a_menus_entry_is_separate_from_the_label_that_it_covers():
    image = form(("Tab navigation wraps", 50, 150))
    ImageDraw.Draw(image).rectangle((130, 60, 330, 330), "white", "grey")
    ImageDraw.Draw(image).text((135, 150), "South", "black", ImageFont.load_default(15), "lm")
    assert locate("South", image).candidates[0].label == "South"


def test_order_counts_the_twins():
    image = form(buttons=[("Edit", 300, y) for y in (100, 160, 220)])
    assert locate("the second Edit button", image).candidates[0].point == pytest.approx((300, 160), abs=4)


def test_plain_text_and_buttons_are_not_what_they_are_not():
    image = form(("Shutdown", 50, 50), ("Username", 50, 200), buttons=[("Sign in", 105, 240)])
    assert {locate(each, image).point for each in ("the Shutdown button", "the Username field")} == {None}


def test_a_field_is_the_box_and_not_its_label():
    image = form(fields=[("Name:", 50, 100), ("City:", 50, 160)])
    for request in ("the City field", 'the box next to "City"'):
        assert Box(150, 145, 400, 175).contains(locate(request, image).point)


@pytest.mark.parametrize(
    ("label", "request_"),
    [
        ("Save", "Save"),
        ("Save", "SAVE BUTTON"),
        ("Save", 'The draft is done, so I will click "Save" to keep it for later.'),
        ("Save As...", "click save as"),
        ("Settings", "open the setings"),
        ("Open File", "Open File"),
        ("New Tab", "click New Tab"),
        ("Click here", "Click here"),
        ("Sign in", "the Sign in button"),
        ("OK", "press OK"),
        ("Next >", "the Next button"),
        ("Don't\nSave", "Don't Save"),
        ("7", "press 7"),
    ],
)
def test_ways_to_name_a_button(label, request_):
    result = locate(request_, form(buttons=[(label, 300, 200), ("Cancel", 450, 200)]))
    assert result.point == pytest.approx((300, 200), abs=5)


@pytest.mark.parametrize(
    ("label", "request_"),
    [
        ("Paste", "Paste Special"),
        ("Paste Special", "Paste"),
        ("Don't Save", "Save"),
        ("Save", "Don't Save"),
        ("Save", "do not click Save"),
        ("Save", "Save in the Export dialog"),
        ("Save", "In the Export dialog, click Save"),
        ("Save", "the button next to Save"),
        ("Sheet1", "the Sheet2 tab"),
        ("Paint", "Print"),
        ("Unlock", "Lock"),
        ("Zoom In", "Zoom Out"),
        ("All", "select all"),
        ("Delete", "delete row"),
        ("Close", "close the tab"),
        ("Replace", "Replace in Files"),
        ("Log", "log off"),
        ("Close", "File > Close"),
        ("Don't\nSave", "Save"),
        ("Pay $100", "Pay €100"),
        ("Help", "the Help menu"),
        ("Apply", "the Apply checkbox"),
        ("Archive", "click Archive, in Bob's row"),
        ("Archive", "Click the Archive button to archive Bob"),
        ("Save", "Click Save. Actually no, Cancel."),
    ],
)
def test_a_near_miss_is_never_found(label, request_):
    result = locate(request_, form(buttons=[(label, 300, 200)]))
    assert result.status != "found"


@pytest.mark.parametrize(
    ("line", "request_"),
    [
        ('$ cog-tool click "Save"', "Save"),
        ("$ cog-tool   click   Save", "Save"),
        ("click the Save button", "click the Save button"),
        ("the Save button", "the Save button"),
        ("Please click Save", "Save"),
        ('"Save"', "Save"),
    ],
)
def test_an_echo_of_the_request_is_no_candidate(line, request_):
    assert locate(request_, form((line, 50, 50))).candidates == []
    both = form((line, 50, 50), buttons=[("Save", 300, 200)])
    assert locate(request_, both).point == pytest.approx((300, 200), abs=4)


@pytest.mark.parametrize("request_", ["Paste Special", 'click "Paste Special"', "the Paste Special button"])
def test_a_longer_label_is_not_there(request_):
    assert locate(request_, form(buttons=[("Paste", 300, 200), ("Cancel", 450, 200)])).status == "not_found"


def test_meaning_leads_to_a_label():
    image = form(buttons=[("Quit", 100, 200), ("Print", 300, 200), ("Help", 500, 200)])
    assert locate("exit the program", image).candidates[0].label == "Quit"
    assert locate("order a pizza", image).status == "not_found"


def test_text_to_type_is_not_taken_for_the_target():
    image = form(fields=[("Name:", 50, 100), ("City:", 50, 160)], buttons=[("Oslo", 300, 300)])
    assert Box(150, 145, 400, 175).contains(locate('Type "Oslo" into the City field.', image).point)


def test_chinese_labels_answer_to_either_language(x11):
    if not x11.run("fc-list", ":lang=zh"):
        pytest.skip("this test needs a Chinese font")
    dialog = x11.question(yes="打印预览")
    by_label = locate("点击打印预览按钮")
    assert by_label.status == "found"
    assert locate("the Print Preview button").candidates[0].point == by_label.point
    dialog.kill()


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (5000, 2)])
def test_images_too_small_to_hold_text(size):
    assert locate("Save", Image.effect_noise(size, 60)).status == "not_found"


def test_no_connection_is_opened():
    code = f"""
import sys, cog_tool
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event))
print(cog_tool.locate("File", {str(SAMPLE / "images" / "mousepad_dark.png")!r}).status)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "found\n"


REQUEST_WORDS = """
    click type sort by the a first last blue top right of in into to and between next under row dialog
    search bar field button icon menu tab Save "Save" 'x' , . > not 2 点击 保存 Name
""".split()
DIALOG = form(
    ("Search bar", 50, 30), fields=[("Name:", 50, 100)], buttons=[("Save", 300, 200), ("Save", 450, 200)]
)


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(REQUEST_WORDS), min_size=1, max_size=9))
def test_any_jumble_of_words_gets_a_well_formed_answer(words):
    result = locate(" ".join(words), DIALOG)
    assert (result.point is not None) == (result.status == "found")
    assert all(0 <= each.confidence <= result.candidates[0].confidence < 1 for each in result.candidates)
