"""Render synthetic screens, with labels read from the DOM, to train the element detector.

    python -m training.screens.synthetic OUT --iconify NODE_MODULES/@iconify/json \\
        --fonts NODE_MODULES/@fontsource --icon-themes /usr/share/icons

It needs Chromium, the npm package @iconify/json and the fonts in `synthetic_assets.FONT_PACKAGES`.
A screen depends only on the seed, its number and these inputs. Screens already in OUT are kept.
"""

import argparse
import base64
import io
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any

from PIL import Image
from playwright.sync_api import CDPSession, Page, sync_playwright
from tqdm import tqdm

from training.screens.synthetic_assets import Assets, font_faces
from training.screens.synthetic_layouts import screen
from training.screens.synthetic_text import read_labels

HERE = Path(__file__).parent
CHROMIUM_FLAGS = (
    "--disable-background-networking --disable-component-update --disable-sync --no-first-run "
    "--disable-quic --disable-gpu"
).split()
# Width and height in CSS pixels and the device scale, with the percentage of screens.
VIEWPORTS = {(1280, 800, 1): 85, (1024, 640, 1.25): 5, (960, 600, 1.5): 5, (800, 520, 2): 5}


@contextmanager
def blank_page(chromium: str, fonts: Path) -> Iterator[Page]:
    css, script = ((HERE / f"synthetic.{kind}").read_text(encoding="utf-8") for kind in ("css", "js"))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        # Only a page that is itself a file may load fonts from files.
        blank = Path(folder) / "blank.html"
        head = f"<meta charset=utf-8><style>{font_faces(fonts)}{css}</style><script>{script}</script>"
        blank.write_text(f"<!doctype html>{head}<body>", encoding="utf-8")
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_page(no_viewport=True)
        for pattern in ("http://**", "https://**"):
            page.route(pattern, lambda route: route.abort())
        page.goto(blank.as_uri())
        yield page
        browser.close()


def is_faint(grey: Image.Image) -> bool:
    """Whether an icon is lost in its background, as a black logo is on a dark bar."""
    darkest, lightest = grey.getextrema()
    return lightest - darkest < 16


def render(
    page: Page, devtools: CDPSession, html: str, width: int, height: int, scale: float
) -> tuple[bytes, dict[str, Any]]:
    """The PNG of a screen and its labels, in screenshot pixels."""
    metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
    devtools.send("Emulation.setDeviceMetricsOverride", metrics)
    found = json.loads(page.evaluate("html => show(html)", html))
    # Playwright's own screenshot compresses harder and takes longer.
    png = base64.b64decode(devtools.send("Page.captureScreenshot", {"optimizeForSpeed": True})["data"])

    def pixels(box: list[float]) -> list[int]:
        limits = (width, height) * 2
        return [round(min(max(edge, 0), most) * scale) for edge, most in zip(box, limits, strict=True)]

    def visible(box: list[int]) -> bool:
        return min(box[2] - box[0], box[3] - box[1]) >= 3

    elements = [element | {"box": pixels(element["box"])} for element in found["elements"]]
    areas = {key: list(filter(visible, map(pixels, found[key]))) for key in ("overlays", "unknown")}
    grey, kept = Image.open(io.BytesIO(png)).convert("L"), []
    for element in elements:
        if not visible(element["box"]):
            continue
        if element["role"] == "icon" and is_faint(grey.crop(element["box"])):
            areas["unknown"].append(element["box"])
        else:
            kept.append(element)
    return png, {"elements": kept, **areas}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--iconify", type=Path, required=True, help="the @iconify/json package")
    parser.add_argument("--fonts", type=Path, required=True, help="the folder of @fontsource packages")
    parser.add_argument("--icon-themes", type=Path, help="a folder of desktop icon themes")
    parser.add_argument("--phrases", type=Path, default=HERE.parent / "phrases")
    parser.add_argument("--chromium", default=shutil.which("chromium"))
    parser.add_argument("--count", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    labels = read_labels(args.phrases)
    if not labels:
        parser.error(f"no labels in {args.phrases}")
    indexes = sorted(args.icon_themes.glob("*/index.theme")) if args.icon_themes else []
    # A dark theme's icons are white, and desktop icons are used on light backgrounds.
    names = {index.parent.name for index in indexes if "dark" not in index.parent.name.lower()}
    # Colour variants such as Yaru-blue would crowd out the other themes.
    variants = {name for name in names if "-" in name and name.split("-")[0] in names}
    themes = [args.icon_themes / name for name in sorted(names - variants) if "cursor" not in name]
    assets = Assets(args.iconify, themes)
    args.out.mkdir(parents=True, exist_ok=True)
    with blank_page(args.chromium, args.fonts) as page:
        devtools = page.context.new_cdp_session(page)
        for number in tqdm(range(args.count), mininterval=5):
            path = args.out / f"synthetic-{number:04}.json"
            if path.exists():
                continue
            rng = Random(f"{args.seed}-{number}")
            width, height, scale = rng.choices(list(VIEWPORTS), list(VIEWPORTS.values()))[0]
            html, state = screen(rng, assets, labels, width, height)
            png, found = render(page, devtools, html, width, height, scale)
            record = {"application": "synthetic", "scale": scale, "exact_icons": True, "state": state}
            path.with_suffix(".png").write_bytes(png)
            # The labels appear last and whole, so their presence marks a finished screen.
            partial = path.with_suffix(".part")
            partial.write_text(json.dumps(record | found), encoding="utf-8")
            partial.replace(path)


if __name__ == "__main__":
    main()
