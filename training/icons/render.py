"""Draws the catalogue once, as 48-pixel RGBA squares."""

from __future__ import annotations

import io
import json
import random
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import resvg_py
from PIL import Image

from training.icons.catalogue import Icon, iconify_icons, theme_icons

SIDE = 48
_STYLES_KEPT = (4, 2, 1)  # Of one name in one source, by tier.
_SOURCES_NEEDED = (1, 2, 3)  # A name that few sources use is obscure.


def rendered(build: Path) -> tuple[np.ndarray, list[dict]]:
    """The pictures, and for each its source, names, tier and native size (0 for a vector)."""
    pictures, index = build / "icons.rgba", build / "icons.json"
    if not index.exists():
        entries = []
        with pictures.open("wb") as file:
            for icon in _chosen([*iconify_icons(build), *theme_icons(build)]):
                picture, native = _draw(icon)
                if picture is not None and picture.getchannel("A").getbbox():
                    file.write(picture.tobytes())
                    entries.append(
                        {"source": icon.source, "names": icon.names[:12], "tier": icon.tier, "native": native}
                    )
        index.write_text(json.dumps(entries), encoding="utf-8")
    drawn = np.memmap(pictures, np.uint8, "r").reshape(-1, SIDE, SIDE, 4)
    return np.asarray(drawn), json.loads(index.read_bytes())


def _chosen(icons: list[Icon]) -> list[Icon]:
    sources = defaultdict(set)
    for icon in icons:
        sources[icon.names[0]].add(icon.source)
    random.Random(0).shuffle(icons)
    kept, chosen = Counter[tuple[str, str]](), []
    for icon in icons:
        key = icon.source, icon.names[0]
        widespread = max(len(sources[name]) for name in icon.names) >= _SOURCES_NEEDED[icon.tier]
        if widespread and kept[key] < _STYLES_KEPT[icon.tier]:
            kept[key] += 1
            chosen.append(icon)
    return chosen


def _draw(icon: Icon) -> tuple[Image.Image | None, int]:
    drawing, native = icon.drawing, 0
    try:
        if isinstance(drawing, Path) and drawing.suffix == ".png":
            picture = Image.open(drawing).convert("RGBA")
            native = 24 if max(picture.size) == 22 else max(picture.size)
        else:
            svg = drawing if isinstance(drawing, str) else drawing.read_text(encoding="utf-8")
            png = resvg_py.svg_to_bytes(svg_string=svg, width=SIDE, height=SIDE, skip_system_fonts=True)
            picture = Image.open(io.BytesIO(bytes(png))).convert("RGBA")
    except (ValueError, OSError):
        return None, 0
    side = max(native, *picture.size)
    square = Image.new("RGBA", (side, side))
    square.paste(picture, ((side - picture.width) // 2, (side - picture.height) // 2))
    # Whole multiples keep every pixel, so shrinking restores the original.
    return square.resize((SIDE, SIDE), Image.NEAREST if SIDE % side == 0 else Image.BICUBIC), native
