"""Ten desktop jobs. Each opens its application, yields tool calls, and then judges the state that is left."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tests.desktop.xvfb import Screen, wait_until

Steps = Iterator[tuple[str, dict[str, Any]]]
Job = Callable[[Screen, Path], Steps]
PAGES = Path(__file__).parent
_STORE_SECONDS = 10

_OFFICE_SETTINGS = """<?xml version="1.0"?><oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Misc">
<prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item>
<item oor:path="/org.openoffice.Office.Common/Misc">
<prop oor:name="FirstRun"><value>false</value></prop></item>
</oor:items>"""
_FLAT_DOCUMENT = """<?xml version="1.0"?><office:document office:version="1.3"
xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
office:mimetype="application/vnd.oasis.opendocument.text">
<office:body><office:text><text:p>Annual report</text:p>
</office:text></office:body></office:document>"""


def click(target: str, **more: Any) -> tuple[str, dict[str, Any]]:
    return "click", {"target": target, **more}


def fill(target: str | None, text: str, **more: Any) -> tuple[str, dict[str, Any]]:
    return "type_text", {"text": text, **({"target": target} if target else {}), **more}


def press(keys: str) -> tuple[str, dict[str, Any]]:
    return "press_keys", {"keys": keys}


def comes_to_hold(path: Path, *patterns: str) -> None:
    """Programs write a moment after they are told to."""
    wait_until(
        lambda: path.exists() and all(re.search(each, path.read_text("utf-8")) for each in patterns),
        _STORE_SECONDS,
    )


def replace_a_word(screen: Screen, home: Path) -> Steps:
    (home / "draft.txt").write_text("Zoë Martin\nJunior engineer\n", encoding="utf-8")
    screen.open("Mousepad", "mousepad", "--disable-server")
    yield press("ctrl+o")
    yield fill(None, str(home / "draft.txt"), submit=True)
    yield press("ctrl+r")
    yield fill("the Search for field", "Junior")
    yield fill("the Replace with field", "Senior")
    yield click("the Replace button")
    yield click("the Close button")
    yield click("the File menu")
    yield click("Save As")
    yield fill("the Name field", "résumé_v2.txt", submit=True)
    comes_to_hold(home / "résumé_v2.txt", r"\AZoë Martin\nSenior engineer\n\Z")
    comes_to_hold(home / "draft.txt", "Junior")


def set_editor_preferences(screen: Screen, home: Path) -> Steps:
    screen.open("Mousepad", "mousepad", "--disable-server", GSETTINGS_BACKEND="keyfile")
    yield click("the Edit menu")
    yield click("Preferences")
    yield click("the Show line numbers checkbox")
    yield click("the Editor tab")
    yield click("the Tab mode dropdown")
    yield click("Insert Spaces")
    comes_to_hold(home / "glib-2.0/settings/keyfile", "show-line-numbers=true", "insert-spaces=true")


def file_away_an_invoice(screen: Screen, home: Path) -> Steps:
    (home / "work" / "Archive").mkdir(parents=True)
    (home / "work" / "Drafts").mkdir()
    (home / "work" / "invoice.txt").write_text("42")
    screen.open("Drafts", "thunar", home / "work" / "Drafts")
    yield click("go up to the parent folder")
    yield "drag", {"target": "invoice.txt", "to": "Archive"}
    comes_to_hold(home / "work" / "Archive" / "invoice.txt", "42")


def write_a_note(screen: Screen, home: Path) -> Steps:
    screen.open("Untitled$", "featherpad")
    yield fill(None, "Grüße, 世界 <3")
    yield click("the save icon")
    yield fill("the File name field", str(home / "note.txt"))
    yield click("the Save button")
    comes_to_hold(home / "note.txt", r"\AGrüße, 世界 <3\n?\Z")


def set_qt_preferences(screen: Screen, home: Path) -> Steps:
    screen.open("Untitled$", "featherpad")
    yield click("the Options menu")
    yield click("Preferences")
    yield "scroll", {"until": "the Tab position dropdown"}
    yield click("the Tab position dropdown")
    yield click("South")
    yield click("the Text tab")
    yield click("the Always show line numbers checkbox")
    yield click("the Close button")
    yield click("the File menu")
    yield click("Quit")
    comes_to_hold(home / "featherpad" / "fp.conf", "tabPosition=1", "lineNumbers=true")


def _open_office(screen: Screen, home: Path, title: str, argument: str | Path) -> None:
    settings = home / "libreoffice" / "4" / "user"
    settings.mkdir(parents=True)
    (settings / "registrymodifications.xcu").write_text(_OFFICE_SETTINGS)
    window = screen.open(
        title, "soffice", "--norestore", "--nologo", argument, SAL_USE_VCLPLUGIN="gtk3"
    ).window
    screen.run("xdotool", "windowmove", window, 0, 0, "windowsize", window, 1590, 860)
    screen.settle()


def format_a_heading(screen: Screen, home: Path) -> Steps:
    (home / "report.fodt").write_text(_FLAT_DOCUMENT)
    _open_office(screen, home, "report.fodt", home / "report.fodt")
    yield press("ctrl+a")
    yield click("the Italic button")
    yield click("the Align Center button", if_asked="Center")  # Its tooltip and its name in the tree differ.
    yield click("the Save button")
    comes_to_hold(
        home / "report.fodt", r'<office:automatic-styles>[\s\S]*text-align="center"[\s\S]*font-style="italic"'
    )


def sort_a_column(screen: Screen, home: Path) -> Steps:
    _open_office(screen, home, "Calc", "--calc")
    yield fill(None, "7\n30\n12\n")
    yield press("ctrl+home ctrl+shift+down")
    yield click("Sort Descending")
    yield click("the Save button")
    yield fill("the Name field", str(home / "scores.fods"), submit=True)
    comes_to_hold(home / "scores.fods", r'value="30"[\s\S]*value="12"[\s\S]*value="7"')


def _title_becomes(screen: Screen, title: str) -> None:
    wait_until(
        lambda: screen.run("xdotool", "getactivewindow", "getwindowname").strip() == title, _STORE_SECONDS
    )


def sign_up(screen: Screen, home: Path) -> Steps:
    screen.browser((PAGES / "sign_up.html").read_text("utf-8"))
    yield fill("the Full name field", "José Núñez")
    yield click("the Country dropdown")
    yield click("Portugal")
    yield click("the Yearly radio button")
    yield "scroll", {"until": "the Create account button"}
    yield click("I accept the terms")
    yield click("Create account")
    _title_becomes(screen, "José Núñez|Portugal|yearly|on")


def remove_a_member(screen: Screen, home: Path) -> Steps:
    screen.browser((PAGES / "members.html").read_text("utf-8"))
    yield click("the trash icon in the row of Priya Nair")
    yield click("the Remove button")
    yield click("the gear icon")
    yield click("Dark theme")
    _title_becomes(screen, "Anna Berg,Tom Okafor,Li Wei|dark")


def move_a_card(screen: Screen, home: Path) -> Steps:
    screen.browser((PAGES / "board.html").read_text("utf-8"))
    yield "drag", {"target": "Write the summary", "to": "Finished"}
    yield click("Book the venue", button="right")
    yield click("Archive")
    _title_becomes(screen, "Order badges||Write the summary")


JOBS: tuple[Job, ...] = (
    *(replace_a_word, set_editor_preferences, file_away_an_invoice),  # GTK
    *(write_a_note, set_qt_preferences),  # Qt
    *(format_a_heading, sort_a_column),  # LibreOffice
    *(sign_up, remove_a_member, move_a_card),  # Chromium
)
