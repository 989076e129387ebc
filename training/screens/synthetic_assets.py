"""Fonts and icons for the synthetic screens, read from npm packages and desktop icon themes."""

import base64
import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

# Each name is the npm package @fontsource/NAME.
FONT_PACKAGES = {
    "sans": "inter roboto open-sans noto-sans ubuntu cantarell source-sans-3 lato arimo ibm-plex-sans "
    "fira-sans nunito-sans work-sans pt-sans carlito oxygen montserrat poppins",
    "serif": "tinos merriweather noto-serif",
    "mono": "jetbrains-mono source-code-pro cousine ubuntu-mono",
    "cjk": "noto-sans-sc",
}
SYSTEM_FONTS = {
    "sans": ["DejaVu Sans", "Nimbus Sans"],
    "serif": ["DejaVu Serif"],
    "mono": ["DejaVu Sans Mono"],
}
# Sets of the npm package @iconify/json. A repeated name is drawn more often.
PLAIN_SETS = (
    "fluent fluent fluent fluent-mdl2 fluent-mdl2 codicon codicon material-symbols material-symbols-light "
    "ic ic mdi mdi-light tabler lucide ri ph bi carbon octicon ion f7 f7 ant-design heroicons radix-icons "
    "fa fa6-solid fa6-regular clarity iconoir teenyicons qlementine-icons ooui pajamas uil la vaadin "
    "system-uicons gravity-ui tdesign mingcute pixelarticons oui ep zmdi icon-park-twotone prime"
).split()
COLOUR_SETS = (
    "flat-color-icons flat-color-icons fluent-color fluent-color icon-park streamline-color "
    "streamline-ultimate-color streamline-plump-color"
).split()
LOGO_SETS = (
    "logos logos vscode-icons vscode-icons devicon skill-icons material-icon-theme twemoji "
    "fluent-emoji-flat flat-color-icons fluent-color"
).split()
COMMON = re.compile(
    r"(^|-)(x|close|dismiss|minus|plus|add|chevron|caret|dots|more|ellipsis|menu|bold|italic|underline|"
    r"strikethrough|search|settings|gear|cog|home|save|folder|file|copy|paste|cut|undo|redo|refresh|arrow|"
    r"trash|delete|edit|pencil|print|share|star|heart|bell|user|person|mail|play|pause|stop|volume|zoom|"
    r"align|list|grid|filter|sort|link|lock|info|help|check|download|upload|calendar|image|eye|pin|text|"
    r"format|table|window|bookmark|history|cart|mic|camera|wifi|battery)(-|$)"
)
THEME_FOLDERS = {"actions", "places", "apps", "mimetypes", "devices"}


def fonts(kind: str) -> list[str]:
    return FONT_PACKAGES[kind].split() + SYSTEM_FONTS.get(kind, [])


def font_faces(folder: Path) -> str:
    """CSS that declares every font. A script's subset is its own family, to serve as a fallback."""
    rules = []
    for name in " ".join(FONT_PACKAGES.values()).split():
        subsets = {name: "latin"}
        if name == "noto-sans":
            subsets |= {"cyrillic": "cyrillic", "accented": "latin-ext"}
        if name == "noto-sans-sc":
            subsets = {"chinese": "chinese-simplified"}
        for family, subset in subsets.items():
            for weight in (400, 700):
                path = (folder / name / "files" / f"{name}-{subset}-{weight}-normal.woff2").resolve(True)
                rules.append(
                    f"@font-face{{font-family:'{family}';font-weight:{weight};src:url({path.as_uri()})}}"
                )
    return "\n".join(rules)


@dataclass(frozen=True)
class IconSet:
    """Icons as SVG markup or image files; `common` holds those that most applications use."""

    every: list[str | Path]
    common: list[str | Path]

    def draw(self, rng: Random) -> str:
        icon = rng.choice(self.common if len(self.common) > 30 and rng.random() < 0.7 else self.every)
        return icon if isinstance(icon, str) else _image(icon)


def _image(path: Path) -> str:
    kind = "svg+xml" if path.suffix == ".svg" else "png"
    url = f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
    if "symbolic" in str(path):
        return f'<b class="mask" style="mask-image:url({url})"></b>'
    return f'<img src="{url}">'


@cache
def iconify_set(folder: Path, name: str) -> IconSet:
    data = json.loads((folder / "json" / f"{name}.json").read_text(encoding="utf-8"))
    icons: dict[str, str | Path] = {}
    for key, icon in data["icons"].items():
        left, top = (icon.get(side, data.get(side, 0)) for side in ("left", "top"))
        width, height = (icon.get(side, data.get(side, 16)) for side in ("width", "height"))
        # Wide logos are words, and very long paths are slow to draw.
        square = 0.7 < width / height < 1.35 and "wordmark" not in key
        if square and len(icon["body"]) < 7000 and not icon.get("hidden"):
            icons[key] = f'<svg viewBox="{left} {top} {width} {height}">{icon["body"]}</svg>'
    common = [svg for key, svg in icons.items() if key.count("-") < 4 and COMMON.search(key)]
    return IconSet(list(icons.values()), common)


@cache
def desktop_set(theme: Path, large: bool) -> IconSet:
    """A desktop theme's toolbar icons or, if `large`, its file and application icons."""
    sizes = {"32", "48", "64", "scalable"} if large else {"16", "22", "24", "scalable", "symbolic"}
    folders = THEME_FOLDERS - {"actions"} if large else {"actions", "places", "legacy"}
    files: list[Path] = []
    for folder in sorted(theme.glob("*/*/")):
        parts = {part.split("x")[0] if part[0].isdigit() else part for part in folder.parts[-2:]}
        if parts & sizes and parts & folders and "@" not in "".join(folder.parts[-2:]):
            files += [
                path
                for path in sorted(folder.iterdir())
                if path.suffix in {".png", ".svg"} and not path.is_symlink() and path.stat().st_size < 30_000
            ]
    return IconSet(list(files), [path for path in files if COMMON.search(path.stem)])


@dataclass(frozen=True)
class Assets:
    iconify: Path
    themes: list[Path]

    def icons(self, rng: Random, names: list[str], desktop_share: float, large: bool = False) -> IconSet:
        if self.themes and rng.random() < desktop_share:
            found = desktop_set(rng.choice(self.themes), large)
            if len(found.every) > 40:
                return found
        return iconify_set(self.iconify, rng.choice(names))
