"""Random design tokens. synthetic.css turns them into the look of a toolkit."""

from dataclasses import dataclass
from random import Random

from training.screens.synthetic_assets import fonts

# Family: button looks, field looks, tab looks, corner radii, control heights, window buttons, fonts.
FAMILIES = {
    "classic": ("bevel", "sunken", "box", [0], [21, 23], "boxed", "arimo pt-sans"),
    "win7": ("grad border", "box", "box", [0, 2, 3], [22, 24], "boxed thin", "open-sans noto-sans"),
    "win11": ("border", "edge box", "chrome under", [0, 4, 5], [24, 30, 32], "thin", "open-sans noto-sans"),
    "macos": ("raised", "box fill", "segment chrome", [5, 6], [21, 22, 26], "lights", "inter inter arimo"),
    "adwaita": ("flat grad", "fill box", "under pill", [5, 6, 8], [30, 34], "round", "cantarell ubuntu"),
    "breeze": ("border grad", "box", "box top", [3, 4], [26, 30], "arrows", "noto-sans oxygen"),
    "material": ("flat outline", "under fill box", "under", [4, 8, 20], [34, 40], "thin", "roboto"),
    "bootstrap": ("flat outline border", "box", "box pill", [4, 6], [31, 38], "thin lights", "arimo lato"),
    "ide": ("flat border", "box fill", "top under", [0, 2], [22, 26], "thin lights", "inter ubuntu"),
    "native": ("border", "box", "box under", [2], [22], "thin round", "arimo tinos"),
    "random": (
        "flat border grad outline raised",
        "box under fill edge",
        "box under pill top chrome segment",
        [0, 3, 6, 10, 20],
        [22, 26, 30, 36],
        "thin lights round arrows",
        "",
    ),
}
WEB_FAMILIES = "material bootstrap bootstrap random random random native win11".split()
DESKTOP_FAMILIES = "classic win7 win11 win11 win11 macos macos macos adwaita breeze ide ide random".split()


@dataclass(frozen=True)
class Style:
    family: str
    dark: bool
    height: int
    font_size: int
    icon_size: int
    window_buttons: str
    classes: str
    css: str


def hsl(hue: float, saturation: float, light: float) -> str:
    return f"hsl({hue:.0f} {saturation:.0f}% {light:.0f}%)"


def _colours(rng: Random, family: str, dark: bool) -> dict[str, str]:
    hue = rng.gauss(212, 10) if rng.random() < 0.6 else rng.uniform(0, 360)
    tint = rng.choice([hue, 220, rng.uniform(0, 360)]), rng.choice([0, 0, 0, 6, 14, 30])
    if dark:
        base = rng.uniform(8, 22)
        chrome = base + rng.choice([-3, 3, 6, 9])
        lights = [base, chrome, base + rng.uniform(-3, 6), rng.uniform(78, 98), 62]
        lights += [base + rng.uniform(12, 24), base + rng.uniform(10, 18), base + rng.uniform(-3, 11)]
    else:
        base = rng.choice([100, 100, 100, 98, 96])
        chrome = rng.uniform(76, 92) if family == "classic" else rng.uniform(89, 99)
        lights = [base, chrome, rng.uniform(91, 99), rng.uniform(0, 27), rng.uniform(38, 56)]
        lights += [rng.uniform(66, 89), rng.choice([100, 98, 92, 88]), 100]
    names = ["bg", "chrome", "side", "fg", "dim", "line", "btn", "entry"]
    colours = {name: hsl(*tint, light) for name, light in zip(names, lights, strict=True)}
    accent = hsl(hue, rng.uniform(55, 95), rng.uniform(42, 56) if dark else rng.uniform(33, 50))
    solid = rng.random() < 0.4
    return colours | {
        "accent": accent,
        "link": hsl(rng.choice([hue, 215, 230]), 85, 70 if dark else 40),
        "sel": accent if solid else hsl(hue, rng.choice([0, 50, 80]), 30 if dark else 88),
        "selfg": "#fff" if solid else colours["fg"],
        "band": rng.choice([accent, hsl(hue, rng.uniform(0, 50), rng.uniform(10, 25))]),
        "ink": rng.choice(["currentColor"] * 5 + [colours["dim"]] * 2 + [hsl(hue, 60, 65 if dark else 42)]),
    }


def random_style(rng: Random, web: bool) -> Style:
    family = rng.choice(WEB_FAMILIES if web else DESKTOP_FAMILIES)
    buttons, fields, tabs, radii, heights, window_buttons, typical = FAMILIES[family]
    dark = rng.random() < {"ide": 0.75, "classic": 0, "win7": 0, "native": 0}.get(family, 0.28)
    height = rng.choice(heights)
    size = rng.choice([11, 12, 12, 13, 13] if height < 26 else [12, 13, 13, 14, 14, 15, 16])
    size += web * rng.choice([0, 0, 1, 2])
    font = rng.choice(typical.split() if typical and rng.random() < 0.6 else fonts("sans"))
    fallback = "accented,cyrillic,chinese,sans-serif"
    tokens = _colours(rng, family, dark) | {
        "font": f"'{font}',{fallback}",
        "prose": f"'{rng.choice(fonts('serif')) if rng.random() < 0.3 else font}',{fallback}",
        "mono": f"'{rng.choice(fonts('mono'))}',{fallback}",
        "size": f"{size}px",
        "h": f"{height}px",
        "row": f"{max(size + 6, height + rng.randint(-6, 3))}px",
        "rad": f"{rng.choice(radii)}px",
        "gap": f"{rng.randint(4, 8) if height < 28 else rng.randint(6, 14)}px",
        "pad": f"{rng.randint(8, 20)}px",
        "stroke": rng.choice(["1px", "1px", "1.3px", "1.6px", "2px"]),
        "underline": rng.choice(["none", "none", "underline"]),
        "color-scheme": "dark" if dark else "light",
    }
    looks = {"b": buttons, "f": fields, "t": tabs}
    classes = [f"{key}-{rng.choice(options.split())}" for key, options in looks.items()]
    return Style(
        family,
        dark,
        height,
        size,
        rng.choice([14, 16, 16, 16, 18] if height < 28 else [16, 16, 18, 20, 20, 24]),
        rng.choice(window_buttons.split()),
        " ".join(["themed", family, *classes]),
        "".join(f"--{name}:{value};" for name, value in tokens.items()),
    )
