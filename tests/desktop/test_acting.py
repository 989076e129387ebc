import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cog_tool import Desktop, DesktopError, InputError, NotActedError
from cog_tool.desktop.accessibility import placed
from cog_tool.desktop.capture import BLANK, painted_out
from cog_tool.desktop.scope import Stack, allowed_windows
from cog_tool.desktop.system import Window
from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.images import Shot
from cog_tool.node import Node
from cog_tool.tools.views import MAX_BYTES, MAX_PIXELS, MAX_SIDE, view_of, view_size
from tests.desktop.test_click import untouched
from tests.desktop.test_typing import held

# Each event goes into the title, which the reply then reports.
EVENTS = """
<body style="font: 16px sans-serif; margin: 60px" oncontextmenu="return false">
<button id=b style="font: inherit; padding: 8px 20px">Launch</button>
<script>
const say = text => document.title = text;
b.onmousedown = e =>
  say(`button ${e.button} x${e.detail}${e.ctrlKey ? " ctrl" : ""}${e.shiftKey ? " shift" : ""}`);
</script>
"""


def picture(view):
    return Image.open(io.BytesIO(view.data))


def test_every_kind_of_click_reaches_the_application(x11):
    x11.browser(EVENTS)
    desktop = Desktop()
    for options, seen in (
        ({"button": "right"}, "button 2 x1"),
        ({"button": "middle"}, "button 1 x1"),
        ({"count": 2, "modifiers": ["ctrl", "shift"]}, "button 0 x2 ctrl shift"),
    ):
        assert desktop.click("the Launch button", **options).changed == f'the title is now "{seen}"'
    assert held() == (0, 0)


def test_hover_and_a_click_that_changes_nothing(x11):
    x11.browser(EVENTS + "<script>b.onmouseenter = () => say('hovered')</script>")
    assert "hovered" in Desktop().hover("Launch").changed
    Desktop().hover(point=(900, 600))
    assert Desktop().click(point=(900, 600)).changed == "nothing changed"


def test_scrolling_until_a_target_shows(x11):
    x11.browser(EVENTS.replace("<button", "<div style='height: 2500px'>Terms</div><button"))
    desktop = Desktop()
    assert "Launch" in desktop.scroll(until="the Launch button").changed
    with pytest.raises(DesktopError, match="goes no further"):
        desktop.scroll(until="the Publish button")


def test_an_ambiguous_answer_is_settled_by_number_while_the_screen_stays(x11):
    dialogs = [x11.question("Draft", at=(100, 100)), x11.question("Final")]
    desktop = Desktop()
    candidates = desktop.locate("Save").candidates
    assert picture(desktop.close_up()).width > 400
    upper = min((1, 2), key=lambda number: candidates[number - 1].point.y)
    with pytest.raises(InputError, match="numbered 1 to 2"):
        desktop.click(candidate=3)
    assert desktop.click(candidate=upper).changed == 'the window "Draft" closed'
    with pytest.raises(DesktopError, match="moved or changed"):
        desktop.click(candidate=upper)
    assert (dialogs[0].wait(10), untouched(dialogs[1])) == (0, True)


def test_a_point_in_a_zoomed_view_is_converted(x11):
    dialog, desktop = x11.question(), Desktop()
    x, y = desktop.locate("Save").point
    view = desktop.look(region=(x - 150, y - 30, 200, 100))
    assert picture(view).size == view.size == (800, 400)
    with pytest.raises(InputError, match="outside the last view"):
        desktop.click(view_point=(x, 900))
    assert desktop.click(view_point=(600, 120)).point == (x, y)
    assert dialog.wait(10) == 0


def test_the_tree_gives_names_and_states(x11):
    x11.enable_accessibility()
    x11.browser("""
        <body style="font: 16px sans-serif; margin: 60px">
        <p><label><input type=checkbox checked> Remember me</label>
        <p><button disabled style="font: inherit">Publish</button>
        <button aria-label="Frobnicate" onclick="document.title='Done'"><svg width=18 height=18>
        <path d="M2 2h14L9 16z" fill="none" stroke="black" stroke-width="2"/></svg></button>
        <button aria-label="Hidden" style="opacity: 0; width: 30px; height: 30px"></button>""")
    desktop = Desktop()
    assert [each.checked for each in desktop.read_screen("remember")] == [True]
    with pytest.raises(NotActedError, match="disabled"):
        desktop.click("Publish")
    assert desktop.locate("Hidden").status != "found"
    assert Desktop(accessibility=False).locate("Frobnicate").status != "found"
    assert "Done" in desktop.click("Frobnicate").changed


def test_a_window_blocked_by_its_dialog_is_not_clicked(x11):
    x11.open("Mousepad", "mousepad", "--disable-server", at=(0, 0))
    desktop = Desktop()
    file_menu = desktop.locate("the File menu").point
    desktop.press_keys("ctrl+o")
    desktop.wait_for("Cancel", window="Open File")
    x11.run("xdotool", "search", "--name", "Open File", "windowmove", 200, 200)
    x11.settle()
    with pytest.raises(DesktopError, match="'Open File' blocks"):
        desktop.click(point=file_menu)


def test_waiting_for_a_target_to_come_and_go(x11):
    desktop = Desktop()
    with pytest.raises(NotActedError, match="not there"):
        desktop.wait_for("Yes", timeout=0.2)
    x11.start("sh", "-c", "sleep 1; zenity --question --timeout 5")
    assert desktop.wait_for("the Yes button", timeout=30).status == "found"
    assert desktop.wait_for("the Yes button", gone=True, timeout=30).status == "not_found"


def test_the_allow_list_covers_capture_and_input(x11):
    allowed, private = x11.question("Shared", at=(100, 100)), x11.question("Private", yes="Reveal")
    secret = Desktop().locate("Reveal").point
    desktop = Desktop(allow_windows=["Shar*"])
    assert [window.title for window in desktop.list_windows()] == ["Shared"]
    assert [colour for _, colour in picture(desktop.look(region=(600, 400, 600, 400))).getcolors()] == [BLANK]
    assert (desktop.locate("Reveal").status, desktop.read_screen("reveal")) == ("not_found", [])
    for attempt in (
        lambda: desktop.click(point=secret),
        lambda: desktop.drag("Save", to_point=secret),
        lambda: desktop.press_keys("enter"),
        lambda: desktop.type_text("\n"),
        lambda: desktop.focus_window("zenity2"),
    ):
        with pytest.raises(DesktopError) as refusal:
            attempt()
        assert "Private" not in str(refusal.value)
    assert untouched(private)
    desktop.click("Save")
    assert allowed.wait(10) == 0


def test_a_dry_run_setting_stops_every_action(x11):
    dialog, before = x11.question(), x11.pointer
    desktop = Desktop(dry_run=True)
    actions = (
        desktop.click("Save"),
        desktop.press_keys("enter"),
        desktop.type_text("\n"),
        desktop.drag("Save", "Cancel"),
    )
    assert all(each.did.startswith("would") and each.changed is None for each in actions)
    assert (x11.pointer, untouched(dialog)) == (before, True)


def test_a_drag_that_fails_lets_go(x11):
    with pytest.raises(DesktopError, match="fail-safe"):
        Desktop().drag(point=(300, 300), to_point=(0, 0), modifiers=["ctrl"])
    assert held() == (0, 0)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"target": "a", "point": (1, 1)},
        {"point": (1,)},
        {"target": "a", "button": "back"},
        {"tagret": "a"},
    ],
)
def test_bad_arguments_are_refused_before_the_screen_is_touched(arguments):
    with pytest.raises(InputError):
        Desktop().click(**arguments)


def window(number, title, box=(0, 0, 10, 10), application="app", pid=1, **more):
    return Window(number, title, application, pid, Box(*box), **more)


def test_a_part_of_a_title_does_not_pass_the_allow_list():
    editor, dialog = window(1, "a.txt", application="Mousepad"), window(2, "Save", parent=1)
    page = window(3, "Mousepad - Chromium", application="Chromium", pid=2)
    assert allowed_windows([page, dialog, editor], ["mousepad"]) == [dialog, editor]


def test_a_trees_logical_pixels_are_scaled_and_covered_nodes_dropped():
    own, cover = window(1, "App", (200, 100, 1000, 700)), window(2, "Other", (800, 0, 1200, 900), pid=2)
    nodes = [Node(Box(110, 60, 130, 80), "button", "Seen"), Node(Box(450, 60, 470, 80), "button", "Covered")]
    stack = Stack([cover, own], [cover, own], [], False)
    (seen,) = placed(Box(100, 50, 500, 350), "App", nodes, stack, stack.windows, 1)
    assert (seen.name, seen.box) == ("Seen", (220, 120, 260, 160))


@given(st.integers(-4000, 4000), st.integers(-2000, 2000), st.sampled_from([1, 1.25, 1.5, 2, 3]))
def test_retina_captures_and_negative_origins_map_back(x, y, scale):
    region = Box.from_xywh(x, y, 400, 200)
    shot = Shot(Image.new("RGB", region.size.scaled(scale)), region, region)
    shown = window(1, "Shown", (x + 100, y + 40, x + 140, y + 80))
    view = view_of(painted_out(shot, [shown], [shown], backdrop=False), zoom=False)
    left = Box(*picture(view).point(lambda level: level < 64).getbbox())
    assert Frame(view.region, view.size).to_outer(left.centre) == pytest.approx(Point(x + 120, y + 60), abs=1)


@given(st.integers(1, 20_000), st.integers(1, 5000), st.booleans())
def test_a_view_is_never_larger_than_clients_take(width, height, zoom):
    size = view_size(Size(width, height), zoom)
    assert 1 <= min(size) <= max(size) <= MAX_SIDE
    assert size.pixels <= MAX_PIXELS


def test_even_noise_fits_in_a_megabyte():
    image = Image.merge("RGB", [Image.effect_noise((1400, 820), 120) for _ in range(3)])
    assert len(view_of(Shot.from_source(image), zoom=False).data) <= MAX_BYTES


def test_a_number_means_what_it_meant_when_it_was_offered(x11):
    x11.question("Draft", yes="Keep", at=(100, 100)), x11.question("Final")
    desktop = Desktop(dry_run=True)
    start = desktop.locate("Keep").point
    with pytest.raises(NotActedError, match="is now candidate 3"):
        desktop.drag(candidate=1, to="Cancel")
    assert f"at {start.x, start.y}" in desktop.drag(candidate=3, to_candidate=1).did.partition(" to ")[0]
    with pytest.raises(DesktopError, match="outside the window"):
        desktop.click(candidate=3, window="Final")
