"""Every icon that training may draw, with the names that it goes by."""

from __future__ import annotations

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from training import packages

SOURCES = tomllib.loads(Path(__file__).with_name("sources.toml").read_text(encoding="utf-8"))
_SET_STYLE = re.compile(
    r"^(?:baseline|outline|round|sharp|twotone)-"
    r"|(?<!text)(?<!format)(?<!type)(?<!color)(?<!heading)"  # In "text-bold" it is the meaning.
    r"(?:-(?:outlined?|rounded|sharp|filled|fill|solid|regular|light|thin|bold|duotone|twotone|linear|line"
    r"|stroke|alt|o|variant|sm|md|lg|ltr|original|plain|icon|one|two|0?[1-4]|10|12|16|20|24|28|32|48))+$"
)
_THEME_STYLE = re.compile(r"(?:-(?:symbolic|ltr|16|22|24|32|48))+$")
# Themes carry icons drawn for single programs, and those of the test applications must stay unseen.
_TEST_APPLICATIONS = re.compile(
    r"atril|eom|gucharmap|homebank|^hb-|pluma|xournal|xopp|zim|audacious|kolourpaint|kwrite|pcmanfm-qt|qpdfview"
    r"|smplayer|django|jupyter|libreoffice|mousepad|thunar|galculator"
)
_CONTEXTS = {
    "actions",
    "ui",
    "status",
    "places",
    "devices",
    "categories",
    "legacy",
    "apps",
    "mimetypes",
    "silk",
}
_RARE_CONTEXTS = {"apps", "mimetypes", "status"}
_RECOLOURED = re.compile(  # Some themes repeat every folder in dozens of colours.
    r"(?:folder|user)-(?:adwaita|black|blue|breeze|brown|carmine|cyan|dark|deep|green|grey|indigo|magenta|nordic"
    r"|orange|pale|pink|red|teal|violet|white|yaru|yellow)|.*-rtl"
)
_SIZE = re.compile(r"(\d+)(?:x\d+)?")


@dataclass(frozen=True)
class Icon:
    source: str
    names: tuple[str, ...]
    """Its own name, then its aliases."""
    drawing: str | Path
    """SVG text, or a file."""
    tier: int
    """0 for a desktop theme's controls, 1 for a common set, 2 for the rest."""


def _plain(name: str, style: re.Pattern[str]) -> str:
    """Without what only says the style or size."""
    name = re.sub(r"[_. ]+", "-", name.lower())
    return style.sub("", name) or name


def iconify_icons(build: Path) -> Iterator[Icon]:
    folder = packages.npm(SOURCES["iconify"], build) / "json"
    for tier, key in ((1, "common_sets"), (2, "other_sets")):
        for prefix in SOURCES[key].split():
            collection = json.loads((folder / f"{prefix}.json").read_bytes())
            assert "-NC" not in collection["info"]["license"]["spdx"], prefix
            aliases = defaultdict(list)
            for alias, entry in collection.get("aliases", {}).items():
                if set(entry) == {"parent"}:  # Others are flipped or turned.
                    aliases[entry["parent"]].append(alias)
            for name, entry in collection["icons"].items():
                if not _TEST_APPLICATIONS.search(name) and not re.search(
                    "skin-tone|^flag-for|-rtl|-broken$", name
                ):
                    names = dict.fromkeys(_plain(each, _SET_STYLE) for each in (name, *aliases[name]))
                    yield Icon(prefix, tuple(names), _svg(collection | entry), tier)


def _svg(icon: dict[str, object]) -> str:
    view = " ".join(str(icon.get(key, default)) for key, default in _VIEW)
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{view}">{icon["body"]}</svg>'


_VIEW = (("left", 0), ("top", 0), ("width", 16), ("height", 16))


def theme_icons(build: Path) -> Iterator[Icon]:
    for package in SOURCES["themes"]:
        root = packages.debian(package, build) / "usr" / "share"
        names: dict[Path, list[str]] = defaultdict(list)
        tiers = {}
        for path in sorted(root.rglob("*.[sp][vn]g")):
            parts = path.relative_to(root).parts[:-1]
            context = _CONTEXTS.intersection(parts)
            sizes = [int(match[1]) for part in parts if (match := _SIZE.fullmatch(part))]
            variant = re.search(r"@|dark|light|epapirus|yaru-", "/".join(parts).lower())
            rare = bool(context & _RARE_CONTEXTS)
            if not context or variant or not all(16 <= size <= 48 for size in sizes):
                continue
            if (
                path.exists()
                and not _TEST_APPLICATIONS.search(path.stem)
                and not _RECOLOURED.match(path.stem)
            ):
                known = names[path.resolve()]
                known.insert(len(known) if path.is_symlink() else 0, _plain(path.stem, _THEME_STYLE))
                tiers[path.resolve()] = min(2 * rare, tiers.get(path.resolve(), 2))
        for path, known in names.items():
            if not _TEST_APPLICATIONS.search(path.stem):
                yield Icon(package, tuple(dict.fromkeys(known)), path, tiers[path])
