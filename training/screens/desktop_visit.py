"""One launch of one application: its main window, some menus and some dialogs.

desktop.py runs this as an unprivileged user: desktop_visit.py SEED COMMAND. It writes to ~/.screens.
"""

import json
import random
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from desktop_session import Desktop, Window, make_documents
from desktop_tree import Atspi, GLib, Labeller, area, overlap
from PIL import Image, ImageChops

Element = dict[str, Any]
SETTINGS = re.compile(r"preferences|settings|options|configure|properties|^find|replace", re.I)
NEVER = re.compile(
    r"quit|exit|close|delete|remove|trash|erase|clear|revert|online|web|internet|update|download|upload|bug|"
    r"donat|help|manual|connect|send|mail|share|sync|print|run|exec|build|terminal|root|admin|kill|"
    r"new window|full ?screen|translat|get |push|pull|fetch|clone|url|stream|"
    r"podcast|radio|subscri|feed|server|site|network|remote|cddb|import from|cover|lyric|account|"
    r"report|problem|homepage|faq|forum",
    re.I,
)
FILE_CHOOSER = re.compile(r"open|save|import|export|load|file|folder|image", re.I)
MENUS, DIALOGS, SECONDS = 2, 3, 40


def differ(a: Image.Image, b: Image.Image) -> bool:
    """More has changed than a caret or a clock."""
    changed = ImageChops.difference(a.getchannel("G"), b.getchannel("G"))
    return bool(changed.getbbox()) and sum(changed.histogram()[24:]) > a.width * a.height / 2500


class Visit:
    def __init__(self, desktop: Desktop, rng: random.Random, output: Path) -> None:
        self.desktop, self.rng, self.output = desktop, rng, output
        self.saved: list[Image.Image] = []
        self.deadline = time.monotonic() + SECONDS

    def settle(self) -> Image.Image:
        image = self.desktop.screenshot()
        for _ in range(8):
            time.sleep(0.25)
            before, image = image, self.desktop.screenshot()
            if not differ(before, image):
                break
        return image

    def look(self, state: str | None) -> list[Element]:
        """Label the screen, save it unless `state` is None, and return the front window's elements."""
        for _ in range(3):
            image, windows = self.settle(), self.desktop.windows()
            if not windows:
                continue
            try:
                labels = Labeller(image, windows, self.desktop.scale).label()
            except (TimeoutError, GLib.Error) as problem:
                print("no tree:", repr(problem), flush=True)
                continue
            if differ(image, self.desktop.screenshot()):  # The labels may belong to a later picture.
                continue
            if state and len(labels["elements"]) >= 8 and all(differ(image, old) for old in self.saved):
                self.saved.append(image)
                path = self.output / f"{len(self.saved):02}.png"
                image.save(path, compress_level=2)
                facts = {"scale": self.desktop.scale, "exact_icons": False, "state": state}
                path.with_suffix(".json").write_text(json.dumps(facts | labels))
            return [e for e in labels["elements"] if area(overlap(e["box"], windows[-1].client))]
        return []

    def wait_for(self, known: list[Window], seconds: float, popup: bool = False) -> Window | None:
        """The frontmost window that is not one of `known`."""
        handles, end = [window.handle for window in known], time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(0.2)
            for window in reversed(self.desktop.windows()):
                if window.popup == popup and window.handle not in handles:
                    return window
        return None

    def back_to(self, main: Window) -> bool:
        for _ in range(6):
            windows = self.desktop.windows()
            others = [window for window in windows if window.handle != main.handle]
            if not others:
                return bool(windows)
            if others[-1].popup:
                self.desktop.press("Escape")
            else:
                self.desktop.close(others[-1])
            time.sleep(0.3)
        return False

    def rest_pointer(self) -> None:
        """Tooltips would cover elements."""
        self.desktop.point(self.desktop.size[0] - 1, self.desktop.size[1] - 1)

    def turn_pages(self, elements: list[Element], window: Window, most: int) -> None:
        pages = [e for e in elements if e["role"] == "tab"][1:]
        if not pages:  # Settings dialogs list their pages down the left side.
            edge = window.client[0] + 70 * self.desktop.scale
            pages = [e for e in elements if e["role"] == "item" and e["name"] and e["box"][0] < edge][1:]
        pages = [page for page in pages if not NEVER.search(page["name"])]
        for page in self.rng.sample(pages, min(most, len(pages))):
            self.desktop.click(page["box"])
            self.rest_pointer()
            self.look(f"{window.title}: {page['name']} page")

    def dialog(self, main: Window, name: str) -> bool:
        self.rest_pointer()
        window = self.wait_for([main], 2.5 if SETTINGS.search(name) else 1.5)
        elements = self.look(f"{window.title or name} dialog open" if window else f"after {name}")
        if window and not FILE_CHOOSER.search(name):
            self.turn_pages(elements, window, 2 if SETTINGS.search(name) else 1)
        return bool(window)

    def choose(self, rows: list[Element]) -> Element | None:
        def weight(row: Element) -> float:
            name = row["name"]
            if row["role"] != "menu_item" or row["disabled"] or NEVER.search(name):
                return 0
            if re.search(r"preferences|^configure|settings", name, re.I):
                return 8
            if FILE_CHOOSER.search(name):  # They look the same in every application.
                return 0.1 * name.endswith(("...", "…"))
            return name.endswith(("...", "…")) or bool(SETTINGS.search(name))

        weights = [weight(row) for row in rows]
        return self.rng.choices(rows, weights)[0] if sum(weights) > self.rng.random() else None

    def main_window(self) -> Window | None:
        """Wait out splash screens, and capture and close any greeting."""
        for _ in range(4):
            if not self.wait_for([], 20):
                return None
            time.sleep(0.7)
            self.settle()
            windows = [window for window in self.desktop.windows() if not window.popup]
            windows = [window for window in windows if not self.is_kind(window, "SPLASH")]
            if not windows:
                time.sleep(1.5)
                continue
            plain = [window for window in windows if not self.is_kind(window, "DIALOG")]
            greeting = self.look("first-run dialog") if len(windows) > 1 or not plain else []
            onward = [e for e in greeting if e["role"] == "button" and e["name"].lower() in ("ok", "i agree")]
            if onward or not plain:
                if onward:
                    self.desktop.click(onward[0]["box"])
                    self.rest_pointer()
                elif self.saved and len(greeting) > 12:  # The application is a dialog.
                    return windows[-1]
                else:
                    self.desktop.close(windows[-1])
                time.sleep(0.5)
                if self.wait_for([], 4):
                    continue
                return None
            main = max(plain, key=lambda window: area(window.frame))
            self.back_to(main)
            return main
        return None

    def is_kind(self, window: Window, kind: str) -> bool:
        kinds = self.desktop.value(window.handle, "_NET_WM_WINDOW_TYPE")
        return self.desktop.x.get_atom(f"_NET_WM_WINDOW_TYPE_{kind}") in kinds

    def run(self) -> None:
        self.rest_pointer()
        main = self.main_window()
        if not main:
            return
        self.desktop.place(main, self.rng)
        time.sleep(0.3)
        elements = self.look("main window")
        if len(self.desktop.windows()) > 1 and self.back_to(main):  # A late greeting.
            elements = self.look("main window")
        if elements and all(e["role"] != "menu" for e in elements):
            self.desktop.press("Control_L", "m")  # KDE applications hide their menu bar.
            elements = self.look("main window")
        menus = [e for e in elements if e["role"] == "menu" and not e["disabled"]]
        self.rng.shuffle(menus)
        menus.sort(key=lambda menu: menu["name"] == "Help")
        dialogs = 0
        for number, menu in enumerate(menus[:6]):
            if dialogs >= DIALOGS or time.monotonic() > self.deadline or not self.back_to(main):
                return
            self.desktop.click(menu["box"])
            if not self.wait_for([], 1.2, popup=True):
                continue
            row = self.choose(self.look(f"{menu['name']} menu open" if number < MENUS else None))
            if row and menu["name"] != "Help":  # Its rows lead to web pages.
                self.desktop.click(row["box"])
                dialogs += self.dialog(main, row["name"])
        if not menus and elements:
            self.turn_pages(elements, self.desktop.windows()[0], 3)
            for name, key in (("Preferences", "comma"), ("Find", "f")):
                if self.back_to(main):
                    self.desktop.press("Control_L", key)
                    self.dialog(main, name)


def main() -> None:
    rng, home = random.Random(sys.argv[1]), Path.home()
    documents = make_documents(home / "Documents", rng)
    desktop = Desktop(home, rng)
    Atspi.init()
    Atspi.set_timeout(3000, 3000)
    # Qt publishes its tree only once somebody listens.
    listener = Atspi.EventListener.new(lambda _: None)
    listener.register("window:activate")
    subprocess.Popen([word.format(**documents) for word in shlex.split(sys.argv[2])], cwd=documents["folder"])
    (home / ".screens").mkdir()
    Visit(desktop, rng, home / ".screens").run()


if __name__ == "__main__":
    main()
