import asyncio
import itertools
import json
import signal

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from Xlib import X
from Xlib.ext.xtest import fake_input

from cog_tool import Desktop, DesktopError, InputError, NotActedError
from cog_tool.desktop.keys import KEYSYMS, MODIFIERS, parse_keys
from cog_tool.desktop.portable_keyboard import utf16_units
from cog_tool.desktop.system import open_system
from tests.desktop.xvfb import require, wait_until

AWKWARD = "Résumé <a>b yz@x.com/a:1 ß€ 日本語 Привет ^`~'\" 😀"


def accepted(dialog):
    assert dialog.wait(10) == 0
    return dialog.stdout.read().decode().removesuffix("\n")


def tap(*codes):
    with open_system() as system:
        for code, kind in itertools.product(codes, (X.KeyPress, X.KeyRelease)):
            fake_input(system._display, kind, code)
        system._display.sync()


def held():
    """The keys that are down, and the modifier and button bits."""
    with open_system() as system:
        return sum(system._display.query_keymap()), system._display.screen().root.query_pointer().mask


@pytest.mark.parametrize("layout", ["us", "de", "fr", "ru"])
def test_typing_is_exact_in_any_layout_and_without_a_locale(x11, monkeypatch, layout):
    for name in ("LANG", "LC_ALL"):
        monkeypatch.delenv(name, raising=False)
    dialog = x11.entry()
    x11.run("setxkbmap", layout)
    Desktop().type_text(AWKWARD, submit=True)
    assert accepted(dialog) == AWKWARD


def test_caps_lock_and_a_second_layout_are_left_as_they_were(x11):
    dialog = x11.entry()
    x11.run("setxkbmap", "us,ru", "-option", "grp:sclk_toggle")
    tap(66, 78)  # Caps Lock, Scroll Lock.
    Desktop().type_text("Hello é")
    tap(38, 36)  # The A key, Return.
    assert accepted(dialog) == "Hello éФ"


def test_more_strange_characters_than_the_keyboard_has_spare_keys(x11):
    dialog, text = x11.entry(), "".join(map(chr, range(0x4E00, 0x4E00 + 90)))
    Desktop().type_text(text, submit=True)
    assert accepted(dialog) == text


@pytest.mark.parametrize(("replace", "expected"), [(None, "new"), (False, "oldnew")])
def test_a_fields_text_is_replaced_unless_told_otherwise(x11, replace, expected):
    dialog = x11.entry("--entry-text=old")
    Desktop().press_keys("end")
    Desktop().type_text("new", "the Name field", replace=replace, submit=True)
    assert accepted(dialog) == expected


def test_the_clipboard_is_touched_only_by_pasting(x11, tmp_path):
    require("xclip")
    dialog = x11.entry()
    (tmp_path / "kept").write_text("kept")
    x11.start("xclip", "-quiet", "-selection", "clipboard", tmp_path / "kept")
    wait_until(lambda: x11.run("xclip", "-o", "-selection", "clipboard"))
    Desktop().type_text("é1")
    assert x11.run("xclip", "-o", "-selection", "clipboard") == "kept"
    Desktop().type_text("日2", paste=True, submit=True)
    assert accepted(dialog) == "é1日2"


def test_text_that_a_field_alters_is_an_error_and_is_not_submitted(x11):
    x11.enable_accessibility()
    x11.browser(
        "<form onsubmit='document.title=`Sent`;return false'>Code <input maxlength=4 autofocus></form>"
    )
    with pytest.raises(DesktopError, match="holds 4 characters"):
        Desktop().type_text("123456", submit=True)
    assert [window.title for window in Desktop().list_windows()] == ["Page"]


def test_a_button_is_not_pressed_in_order_to_type(x11):
    dialog = x11.question()
    with pytest.raises(NotActedError, match="not a field"):
        Desktop().type_text("hello", "Save")
    assert dialog.poll() is None


def test_concurrent_calls_do_not_interleave(x11):
    dialog = x11.entry()

    async def both():
        await asyncio.gather(*(Desktop().atype_text(letter * 30) for letter in "ab"))

    asyncio.run(both())
    Desktop().press_keys("enter")
    assert accepted(dialog) in ("a" * 30 + "b" * 30, "b" * 30 + "a" * 30)


def test_a_timeout_stops_the_typing_and_holds_no_key(x11):
    x11.entry()
    with pytest.raises(DesktopError, match=r"cut short: after \d+ of 9000 characters"):
        Desktop(timeout=1).type_text("A" * 9000)
    assert held() == (0, 0)


def test_keys_go_to_the_window_named(x11):
    first, second = x11.entry(title="First"), x11.entry(title="Second", at=(600, 400))
    Desktop().press_keys("a shift+b Ctrl + A c + d left backspace Return", window="First")
    assert (accepted(first), second.poll()) == ("cd", None)


def test_the_audit_log_holds_no_typed_text(x11, tmp_path):
    x11.entry()
    desktop = Desktop(audit_log=tmp_path / "audit.jsonl")
    desktop.type_text("hunter2")
    desktop.press_keys("Z shift+q ctrl+a")
    with pytest.raises(NotActedError):
        desktop.click("Publish")
    text = (tmp_path / "audit.jsonl").read_text()
    typed, pressed, refused = map(json.loads, text.splitlines())
    assert "hunter2" not in text
    assert (typed["characters"], pressed["keys"], refused["outcome"]) == (7, "· · ctrl+a", "NotActedError")


@pytest.mark.parametrize("keys", ["", "ctrl+", "contrl+s", "hello", "a+b", "f99", "ctrl+\x07"])
def test_unknown_keys_are_errors(keys):
    with pytest.raises(InputError):
        Desktop().press_keys(keys)


@pytest.mark.parametrize("text", ["a\x00", "\x1b[A", "\ud800", "a" * 10_001, None])
def test_text_that_cannot_be_typed_is_refused_whole(text):
    with pytest.raises(InputError):
        Desktop().type_text(text)


chords = st.tuples(
    st.lists(st.sampled_from(list(MODIFIERS)), unique=True), st.sampled_from([*KEYSYMS, *"az5+-/é"])
)


@given(st.lists(chords.map(lambda chord: (*chord[0], chord[1])), min_size=1, max_size=5))
def test_written_keys_read_back(presses):
    assume(not any(one[-1] in MODIFIERS and other == ("+",) for one, other in itertools.pairwise(presses)))
    assert parse_keys(" ".join("+".join(chord) for chord in presses)) == presses


def test_an_emoji_is_a_surrogate_pair_on_windows_and_macos():
    assert (utf16_units("é"), utf16_units("😀")) == ([0xE9], [0xD83D, 0xDE00])


FORM = """<body style="font: 16px sans-serif; margin: 60px">
<p><label>Address <textarea id=a oninput="document.title = a.value.replace('\\n', '/')">High Street
London</textarea></label><p><label>Locked <input readonly value=fixed></label>
<p><label>Quantity <input type=number></label><p><label><input type=checkbox> Gift wrap</label>"""


def test_fields_that_do_not_take_text_plainly(x11):
    x11.enable_accessibility()
    x11.browser(FORM)
    desktop = Desktop()
    changed = desktop.type_text("!", "the Address field").changed.replace("!", "")
    assert changed == 'the title is now "High Street/London"'
    with pytest.raises(NotActedError, match="read-only"):
        desktop.type_text("x", "the Locked field")
    with pytest.raises(DesktopError, match="not the text sent"):
        desktop.type_text("twelve", "the Quantity field")
    with pytest.raises(NotActedError, match="already"):
        desktop.click("uncheck Gift wrap")


def test_keys_do_not_spill_into_another_program(x11):
    other, _ = x11.entry(title="Other"), x11.entry(title="Meant", at=(600, 400))
    with pytest.raises(DesktopError, match="cut short"):
        Desktop().press_keys("enter " + "x " * 150 + "enter", window="Meant")
    assert other.poll() is None


def test_a_hung_application_is_an_error_and_not_lost_text(x11):
    x11.entry().send_signal(signal.SIGSTOP)
    with pytest.raises(DesktopError, match="not responding"):
        Desktop(accessibility=False).type_text("é")
