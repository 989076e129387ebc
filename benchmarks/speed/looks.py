"""Looks at stored screens and at a live one, against stock RapidOCR."""

from __future__ import annotations

import functools
import itertools
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from PIL import Image

import cog_tool
from benchmarks.speed.timing import BIN, HELD_OUT, TARGETS, alternated, heading, median, row, seconds
from cog_tool.desktop.capture import capture
from cog_tool.local.pixels import forget_everything
from tests.desktop.xvfb import Screen

_MENU = HELD_OUT / "zim_menu.png", (433, 176, 677, 453)
_targets = itertools.cycle(TARGETS)


@functools.cache
def _stock():
    from rapidocr import RapidOCR  # After cog_tool, so that ONNX Runtime has its telemetry off.

    return RapidOCR(params={"Global.log_level": "error"})


def _baseline(image: Image.Image) -> float:
    _stock()(image)
    taken = median(lambda _: seconds(_stock(), image), 3)
    time.sleep(0.5)  # Its threads spin for a while.
    return taken


def _with_menu(image: Image.Image, scale: int) -> Image.Image:
    """A real menu of another application, over the top left of the screen."""
    menu, opened = Image.open(_MENU[0]).convert("RGB").crop(_MENU[1]), image.copy()
    opened.paste(menu.resize((menu.width * scale, menu.height * scale)), (120 * scale, 60 * scale))
    return opened


def _stored(name: str, path: Path, chain: cog_tool.Chain) -> None:
    image = Image.open(path).convert("RGB")
    opened = _with_menu(image, 2 if "2x" in path.stem else 1)

    def afresh(_: int, then: Image.Image | None = None) -> float:
        forget_everything()
        first = seconds(chain.locate, next(_targets), image)
        return seconds(chain.locate, next(_targets), then) if then else first

    heading(name, "stock")
    stock = _baseline(image)
    row("first look", stock, median(afresh, 5), "5x")
    row(
        "an equal image",
        stock,
        median(lambda _: seconds(chain.locate, next(_targets), image.copy()), 15),
        "50x",
    )
    row("the same file", stock, median(lambda _: seconds(chain.locate, next(_targets), path), 15), "50x")
    row("after a menu opened", stock, median(functools.partial(afresh, then=opened), 5), "15x")
    theirs = [sys.executable, "-c", "import sys, rapidocr; rapidocr.RapidOCR()(sys.argv[1])", path]
    row(
        "one CLI run", *alternated(3, theirs, [BIN / "cog-tool", "locate", TARGETS[0], "--image", path]), "2x"
    )


def stored(screens: Mapping[str, Path]) -> None:
    chain = cog_tool.Chain(mode="local")
    chain.prepare()
    for name, path in screens.items():
        _stored(name, path, chain)


def editor_on(size: str, home: str) -> Screen:
    """A screen filled by an editor that shows this project's README."""
    screen = Screen(Path(home), size)
    os.environ["DISPLAY"] = screen.display
    screen.enable_accessibility()
    editor = screen.open("Mousepad", "mousepad", Path(__file__).parents[2] / "README.md")
    screen.run("xdotool", "windowmove", editor.window, 0, 0, "windowsize", editor.window, "100%", "97%")
    screen.settle()
    return screen


def live() -> None:
    chain = cog_tool.Chain(mode="local")
    chain.prepare()
    for size in ("1920x1080", "3840x2160"):
        with tempfile.TemporaryDirectory() as home, editor_on(size, home) as screen:

            def afresh(_: int, opens_menu: bool = False, screen: Screen = screen) -> float:
                forget_everything()
                taken = seconds(chain.locate, next(_targets))
                if opens_menu:
                    screen.run("xdotool", "key", "F10")
                    time.sleep(0.7)
                    taken = seconds(chain.locate, next(_targets))
                    screen.run("xdotool", "key", "Escape")
                    time.sleep(0.7)
                return taken

            heading(f"live {size}, capture and tree too", "stock")
            stock = _baseline(capture().shot.image)
            row("first look", stock, median(afresh, 5), "5x")
            row("unchanged", stock, median(lambda _: seconds(chain.locate, next(_targets)), 21), "50x")
            row("after a menu opened", stock, median(functools.partial(afresh, opens_menu=True), 3), "15x")
