"""Capture screenshots of open-source web interfaces, labelled from the DOM.

    python -m training.screens.web PACKAGES OUTPUT [--only NAME ...]

Needs npm, Chromium and Playwright. The sources in sites.toml are unpacked into PACKAGES and served on
loopback. Each visit has its own seed and screen numbers, so a second run adds only what is missing.
"""

import argparse
import contextlib
import io
import json
import random
import re
import shutil
import subprocess
import tarfile
import tempfile
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Error, Page, Route, sync_playwright

HERE = Path(__file__).parent
LABELLER = (HERE / "web_label.js").read_text()
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--disable-gpu",
]
# Width, height and scale; repeats set the odds.
DISPLAYS = [(1280, 800, 1)] * 6 + [(1600, 900, 1)] * 4 + [(1920, 1080, 1)] * 2 + [(1280, 800, 2)]
SCREENS_PER_VISIT = 3
# Motion would let the pixels and the boxes disagree.
STILL = "*,*::before,*::after{transition:none!important;animation-duration:0s!important;"
STILL += "animation-delay:0s!important;scroll-behavior:auto!important}"
# The end of a stylesheet's or script's CDN address, and the package file that answers it.
MIRRORS = {
    r"bootstrap-icons@[\d.]+/(.*)": "bootstrap-icons@1.11.3",
    r"bootstrap@[\d.]+/(.*)": "bootstrap@5.2.3",
    r"ionicons/[\d.]+/(.*)": "ionicons@2.0.1",
    r"font-awesome/[\w.]+/(.*)": "font-awesome@4.7.0",
}
# Templates name these web fonts; without them most screens would share one system font.
FONTS = {"Source Sans Pro": "@fontsource/source-sans-pro@5.0.8", "Nunito": "@fontsource/nunito@5.0.8"}
TEXT = (
    "<h2>Quarterly report</h2><p>Orders rose in <b>every region</b> this spring, and the new warehouse "
    "opened two weeks early. Delivery times fell from four days to three.</p><ul><li>Review the budget</li>"
    "<li>Book the venue</li><li>Send the invitations</li></ul><p>Please reply by Friday.</p>"
)

Site = dict[str, Any]
Screen = tuple[bytes, dict[str, Any]]


def folder(package: str) -> str:
    """The name that `npm pack` gives to `name@version`."""
    return re.sub("[@/]", "-", package.lstrip("@"))


def fetch(package: str, root: Path) -> None:
    target = root / folder(package)
    if target.exists():
        return
    with tempfile.TemporaryDirectory(dir=root) as scratch:
        subprocess.run(["npm", "pack", "--silent", package], cwd=scratch, check=True)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            for member in archive:
                if member.isfile() and not member.name.startswith("/") and ".." not in member.name.split("/"):
                    archive.extract(member, scratch, set_attrs=False)
        next(path for path in Path(scratch).iterdir() if path.is_dir()).rename(target)


def link_folders(site: Site, root: Path) -> None:
    for path, source in site.get("links", {}).items():
        package, _, inside = source.partition(" ")
        fetch(package, root)
        link = root / folder(site["package"]) / path
        link.parent.mkdir(exist_ok=True)
        if not link.is_symlink():
            link.symlink_to(root / folder(package) / inside)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def answer_offline(root: Path, route: Route) -> None:
    """Answer a request for another host from the packages, or abort it."""
    url = route.request.url
    if route.request.resource_type == "image" and (size := re.search(r"/(\d+)x(\d+)/", url)):
        # Templates take their pictures from a placeholder service; a broken image would upset the layout.
        hue = random.Random(url).randrange(360)
        svg = f"<svg xmlns='http://www.w3.org/2000/svg' width='{size[1]}' height='{size[2]}' "
        route.fulfill(body=f"{svg}style='background:hsl({hue},25%,70%)'/>", content_type="image/svg+xml")
        return
    for pattern, package in MIRRORS.items():
        if match := re.search(pattern, url.split("?")[0]):
            path = (root / folder(package) / match[1]).resolve()
            if path.is_relative_to(root) and path.is_file():
                route.fulfill(path=path, headers={"Access-Control-Allow-Origin": "*"})
                return
    route.abort()


def page_address(name: str, site: Site, visit: int, dark: bool, rng: random.Random, root: Path) -> str:
    base = folder(site["package"])
    if "pages" in site:
        return f"{base}/{site['pages'][visit % len(site['pages'])]}"
    # A snippet is written into its package, so that its relative addresses resolve there.
    colours = "background:#1e2126;color:#ddd" if dark else "background:#fff"
    font = rng.choice(["sans-serif", *FONTS])
    (root / base / "snippet.html").write_text(
        f"<!doctype html><meta charset=utf-8><title>{name}</title>"
        f"<body style='margin:{rng.choice([0, 8, 24, 60])}px;font-family:{font};{colours}'>"
        f"<script>const DARK={json.dumps(dark)},VISIT={visit},TEXT={json.dumps(TEXT)}</script>"
        + site["snippet"]
    )
    return f"{base}/snippet.html"


def ink_box(grey: np.ndarray, box: list[int]) -> list[int] | None:
    """Shrink a box to the pixels that differ from its rim; None when nothing is drawn in it."""
    crop = grey[box[1] : box[3], box[0] : box[2]].astype(np.int16)
    if min(crop.shape) < 2 or np.ptp(crop) < 10:
        return None
    around = grey[max(box[1] - 1, 0) : box[3] + 1, max(box[0] - 1, 0) : box[2] + 1]
    contrast = np.abs(crop - np.median(np.concatenate([around[0], around[-1], around[:, 0], around[:, -1]])))
    ys, xs = np.nonzero(contrast > contrast.max() / 5)
    return [
        box[0] + int(xs.min()),
        box[1] + int(ys.min()),
        box[0] + int(xs.max()) + 1,
        box[1] + int(ys.max()) + 1,
    ]


def capture(page: Page, site: Site, scale: int) -> Screen:
    png = page.screenshot()
    labels = page.evaluate(LABELLER, site)
    grey = np.asarray(Image.open(io.BytesIO(png)).convert("L"))
    elements = {}
    for element in labels["elements"]:
        box = [round(value * scale) for value in element["box"]]
        ink = ink_box(grey, box)
        if ink is None and element["role"] not in ("field", "document", "checkbox", "radio"):
            continue
        # An icon font's box is a line of text tall, and an SVG's includes its margin.
        element["box"] = ink if element["role"] == "icon" else box
        elements[element["role"], *element["box"]] = element
    labels["elements"] = list(elements.values())
    for key in ("overlays", "unknown"):
        boxes = {tuple(round(value * scale) for value in box): None for box in labels[key]}
        labels[key] = list(boxes)
    return png, labels


def click_one(page: Page, selector: str, rng: random.Random) -> bool:
    """Click a random match that is on the screen and uncovered."""
    points = page.locator(selector).evaluate_all(
        """all => all.flatMap(e => {
            const r = e.getBoundingClientRect(), x = r.x + r.width / 2, y = r.y + r.height / 2;
            return r.width && e.contains(e.getRootNode().elementFromPoint(x, y)) ? [[x, y]] : [];
        })"""
    )
    if points:
        page.mouse.click(*rng.choice(points))
    return bool(points)


def scroll(page: Page, rng: random.Random) -> bool:
    return bool(
        page.evaluate(
            """share => {
                const before = scrollY;
                scrollTo(0, share * Math.min(document.documentElement.scrollHeight - innerHeight, 2500));
                return Math.abs(scrollY - before) > 120;
            }""",
            rng.uniform(0.35, 1),
        )
    )


def visit_site(
    browser: Browser, origin: str, root: Path, name: str, site: Site, visit: int, seed: int
) -> list[Screen]:
    rng = random.Random(f"{seed}/{name}/{visit}")
    width, height, scale = rng.choice(DISPLAYS)
    dark = "dark" in site and visit % 2 == 1
    screens: list[Screen] = []
    with browser.new_context(
        viewport={"width": width, "height": height},
        device_scale_factor=scale,
        color_scheme="dark" if dark else "light",
        service_workers="block",
    ) as context:
        context.set_default_timeout(15_000)
        context.route(re.compile(f"^(?!{re.escape(origin)}/)"), partial(answer_offline, root))
        page = context.new_page()
        page.goto(f"{origin}/{page_address(name, site, visit, dark, rng, root)}")
        fonts = "".join(
            f"@import '/{folder(package)}/latin-{weight}.css';"
            for package in FONTS.values()
            for weight in (400, 700)
        )
        page.add_style_tag(content=fonts + STILL)
        if dark and isinstance(site["dark"], str):
            page.evaluate(site["dark"])
        page.wait_for_timeout(site.get("wait_ms", 400))
        for step in range(SCREENS_PER_VISIT):
            if step == 0:
                state = "as loaded"
            elif step == SCREENS_PER_VISIT - 1 and rng.random() < 0.8 and scroll(page, rng):
                state = "scrolled"
            else:
                if step > 1:
                    page.keyboard.press("Escape")
                    page.wait_for_timeout(150)
                choices = rng.sample(site["click"], len(site["click"]))
                if any(click_one(page, selector, rng) for selector in choices):
                    state = "after a click"
                elif scroll(page, rng):
                    state = "scrolled"
                else:
                    break
            page.wait_for_timeout(450)
            png, labels = capture(page, site, scale)
            if len(labels["elements"]) >= 6 and all(labels["elements"] != s[1]["elements"] for s in screens):
                state += ", overlay open" * bool(labels["overlays"]) + ", dark" * dark
                head = {"application": name, "scale": scale, "exact_icons": False, "state": state}
                screens.append((png, head | labels))
    return screens


def main() -> None:
    parser = argparse.ArgumentParser(description="Capture labelled screenshots of web interfaces.")
    parser.add_argument("packages", type=Path, help="folder for the unpacked npm packages")
    parser.add_argument("output", type=Path, help="folder for the screens")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="sources to capture (default: all)")
    parser.add_argument("--visits", type=int, default=100, help="most page loads per source")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    sites = tomllib.loads((HERE / "sites.toml").read_text())
    if unknown := set(args.only or ()) - set(sites):
        parser.error(f"not in sites.toml: {', '.join(sorted(unknown))}")
    sites = {name: sites[name] for name in args.only or sites}
    chromium = shutil.which("chromium") or parser.error("chromium is not on PATH")
    root = args.packages.resolve()
    root.mkdir(parents=True, exist_ok=True)
    args.output.mkdir(parents=True, exist_ok=True)
    needed = [package for site in sites.values() for package in (site["package"], *site.get("needs", ()))]
    for package in (*MIRRORS.values(), *FONTS.values(), *needed):
        fetch(package, root)
    for site in sites.values():
        link_folders(site, root)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(root)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    origin = f"http://127.0.0.1:{server.server_port}"
    with (
        sync_playwright() as playwright,
        contextlib.closing(playwright.chromium.launch(executable_path=chromium, args=FLAGS)) as browser,
    ):
        for name, site in sites.items():
            for visit in range(min(args.visits, site.get("visits") or len(site["pages"]))):
                first = visit * SCREENS_PER_VISIT
                if (args.output / f"{name}-{first:03}.json").exists():
                    continue
                try:
                    screens = visit_site(browser, origin, root, name, site, visit, args.seed)
                except Error as error:
                    print(f"{name} visit {visit} failed: {error.message[:200]}", flush=True)
                    continue
                # The first screen's labels are written last: they mark the visit as complete.
                for number, (png, labels) in reversed(list(enumerate(screens, first))):
                    (args.output / f"{name}-{number:03}.png").write_bytes(png)
                    (args.output / f"{name}-{number:03}.json").write_text(json.dumps(labels))
                print(name, visit, [len(labels["elements"]) for _, labels in screens], flush=True)
    server.shutdown()


if __name__ == "__main__":
    main()
