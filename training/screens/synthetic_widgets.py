"""Controls as HTML. An element with a `data-role` becomes a label of the screen."""

from collections.abc import Callable
from random import Random

from training.screens.synthetic_assets import COLOUR_SETS, LOGO_SETS, PLAIN_SETS, Assets
from training.screens.synthetic_styles import hsl, random_style
from training.screens.synthetic_text import Text

# Shapes that toolkits draw themselves, on a 16 by 16 grid.
STROKES = {
    "close": "M3.5 3.5l9 9m0-9l-9 9",
    "minus": "M3 8.5h10",
    "plus": "M3 8h10M8 3v10",
    "square": "M3.5 3.5h9v9h-9z",
    "restore": "M3.5 5.5h7v7h-7zM5.5 5.5v-2h7v7h-2",
    "down": "M4 6l4 4l4-4",
    "up": "M4 10l4-4l4 4",
    "right": "M6 4l4 4l-4 4",
    "left": "M10 4l-4 4l4 4",
    "both": "M5 6l3-3l3 3M5 10l3 3l3-3",
    "back": "M14 8H3M8 3L3 8l5 5",
    "forward": "M2 8h11M8 3l5 5l-5 5",
    "reload": "M13 9.5A5.2 5.2 0 1 1 12.6 5.5M13 2v4H9",
    "menu": "M2 4.5h12M2 8.5h12M2 12.5h12",
    "check": "M3 8.5l3.5 3.5l6.5-8",
    "search": "M10 10l4 4M11 6.5a4.5 4.5 0 1 1-9 0a4.5 4.5 0 1 1 9 0",
    "expand": "M2.5 2.5h11v11h-11zM5 8h6M8 5v6",
}
_DOT = "a1.3 1.3 0 1 0 .01 0z"
SOLIDS = {
    "drop": "M3.5 6h9l-4.5 5z",
    "rise": "M3.5 10h9l-4.5-5z",
    "play": "M5 3v10l7-5z",
    "pause": "M4 3h3v10H4zM9 3h3v10H9z",
    "skip": "M3 3v10l8-5zM11 3h2v10h-2z",
    "dots": f"M3 6.7{_DOT}M8 6.7{_DOT}M13 6.7{_DOT}",
    "kebab": f"M8 1.7{_DOT}M8 6.7{_DOT}M8 11.7{_DOT}",
    "bullet": "M8 4a4 4 0 1 0 .01 0z",
}


def div(classes: str, *children: str, css: str = "", role: str = "", tag: str = "div", **data: object) -> str:
    attributes = "".join(f' data-{key}="{value}"' for key, value in {"role": role, **data}.items() if value)
    return f'<{tag} class="{classes}" style="{css}"{attributes}>{"".join(children)}</{tag}>'


def span(text: str, classes: str = "", css: str = "", role: str = "") -> str:
    return div(classes, text, css=css, role=role, tag="span") if text else ""


def label(text: str, classes: str = "", css: str = "") -> str:
    return span(text, classes, css, "label")


def link(text: str, classes: str = "", css: str = "") -> str:
    return span(text, f"link {classes}", css, "link")


def icon_box(markup: str, size: int, classes: str = "", css: str = "") -> str:
    return div(f"icon {classes}", markup, css=f"width:{size}px;height:{size}px;{css}", role="icon")


def shape(name: str) -> str:
    path = f'<path d="{SOLIDS.get(name) or STROKES[name]}"/>'
    return f'<svg class="glyph {"solid" * (name in SOLIDS)}" viewBox="0 0 16 16">{path}</svg>'


def glyph(name: str, size: int = 14) -> str:
    return icon_box(shape(name), size)


SPACER = div("grow")


class Widgets:
    """The controls of one application: one style, one or two icon sets, one language."""

    def __init__(self, rng: Random, assets: Assets, text: Text, web: bool = False) -> None:
        self.rng, self.text, self.web = rng, text, web
        self.style = random_style(rng, web)
        self.native = self.style.family == "native"
        # Desktop themes and several coloured sets are drawn for light backgrounds only.
        light = not self.style.dark
        sets = COLOUR_SETS if light and self.chance(0.08 if web else 0.25) else PLAIN_SETS
        self.icons = assets.icons(rng, sets, 0.35 if light and not web else 0)
        self.logos = assets.icons(rng, LOGO_SETS, 0.1 if web else 0.55, large=True)
        self.arrow = rng.choice(["down", "down", "drop"])
        self.small = rng.choice([10, 12, 12, 14, 16])
        self.mark_size = rng.choice([13, 14, 16] if self.style.height < 28 else [16, 18, 20])

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def maybe(self, share: float, html: str) -> str:
        return html if self.chance(share) else ""

    def some(self, low: int, high: int, make: Callable[[], str]) -> str:
        return "".join(make() for _ in range(self.rng.randint(low, high)))

    def state(self) -> str:
        return self.rng.choices(["", "off", "hover", "sel"], [86, 8, 4, 2])[0]

    def icon(self, size: int = 0) -> str:
        return icon_box(self.icons.draw(self.rng), size or self.style.icon_size)

    def logo(self, size: int = 0) -> str:
        return icon_box(self.logos.draw(self.rng), size or self.style.icon_size)

    def avatar(self, size: int) -> str:
        css = f"background:{hsl(self.rng.uniform(0, 360), 50, 45)};color:#fff;padding:{size // 5}px"
        return icon_box(self.icons.draw(self.rng), size, "round", css)

    def heading(self, scale: float = 1.3) -> str:
        return label(self.text.label(30), self.maybe(0.7, "bold"), f"font-size:{scale}em")

    def tool(self, icon: str = "", pad: int = 4, framed: bool = False, more: str = "") -> str:
        classes = f"{'btn' if framed else 'tool'} {self.state()}"
        css = f"padding:{pad}px;height:auto"
        return div(classes, icon or self.icon(), more, css=css, role="button")

    def letter(self, size: int) -> str:
        letter, css = self.rng.choice(
            [
                ("B", "font-weight:700"),
                ("I", "font-style:italic;font-family:tinos"),
                ("U", "text-decoration:underline"),
                ("S", "text-decoration:line-through"),
                ("A", "box-shadow:inset 0 -3px #d22"),
            ]
        )
        return icon_box(letter, size, css=f"font-size:{size - 2}px;line-height:1;text-align:center;{css}")

    def button(self, text: str = "") -> str:
        text = text or self.text.verb()
        if self.native:
            return div("", text, role="button", tag="button")
        kind = self.rng.choices(["", "primary", "off", "focus"], [65, 25, 7, 3])[0]
        icon = self.icon(16) if self.chance(0.25) else ""
        arrow = self.maybe(0.07, glyph(self.arrow, self.small))
        return div(f"btn {kind}", icon, span(text), arrow, role="button")

    def text_tool(self, size: int = 0, stacked: bool = False) -> str:
        classes = f"tool {self.state()} {'stack small' * stacked}"
        parts = self.icon(size), span(self.text.label(13)), self.maybe(0.2, glyph(self.arrow, 10))
        return div(classes, *parts, css="padding:3px 7px", role="button")

    def field(self, width: int = 0, caption: str = "", search: bool = False, value: str = "") -> str:
        kind = self.rng.choice(["empty", "hint", "hint" if search else "value", "value"])
        hint = self.rng.choice(["Search", f"Search {self.text.word()}…"]) if search else self.text.label()
        shown = value or {"empty": "", "hint": hint, "value": self.text.value()}[kind]
        name = caption or (hint if kind == "hint" else "")
        css = f"width:{width}px" if width else "flex:1 1 0;min-width:60px"
        if self.native and not value:
            source = "placeholder" if kind == "hint" else "value"
            return f'<input {source}="{shown}" style="{css}" data-role="field" data-name="{name}">'
        lead = glyph("search", 16) if search and self.chance(0.7) else ""
        lead = lead or (self.icon(16) if self.chance(0.8 if value else 0.08) else "")
        trail = self.icon(16) if self.chance(0.6 if value else 0.15) else ""
        classes = f"field {self.maybe(0.08, 'focus')} {self.maybe(0.4 * (search or bool(value)), 'pill')}"
        body = span(shown, f"grow clip {'dim' * (kind == 'hint')}") or SPACER
        return div(classes, lead, body, trail, css=css, role="field", name=name)

    def spin(self, caption: str = "") -> str:
        arrows = div("col tight", glyph("rise", 10), glyph("drop", 10))
        arrows = arrows if self.style.height < 30 else glyph("minus") + glyph("plus")
        number = span(str(self.rng.randint(0, 200)), "grow")
        css = f"width:{self.rng.randint(80, 110)}px;padding-right:3px"
        return div("field", number, arrows, css=css, role="field", name=caption)

    def dropdown(self, width: int = 0, caption: str = "") -> str:
        width = width or self.rng.randint(80, 190)
        text = self.text.label(width // 9) if width > 70 else str(self.rng.randint(8, 72))
        if self.native:
            select = f'<select style="width:100%"><option>{text}</option></select>'
            arrow = icon_box("", 13, css="position:absolute;right:2px;top:calc(50% - 6.5px)")
            css = f"position:relative;display:flex;width:{width}px"
            return div("", select, arrow, css=css, role="dropdown", name=caption)
        arrow = glyph(self.arrow, self.small)
        if self.style.family == "macos":
            arrow = icon_box(shape("both"), 16, "mark on")
        classes = f"{self.rng.choice(['btn', 'field'])} {self.maybe(0.05, 'off')}"
        css = f"width:{width}px;padding:0 4px 0 8px"
        return div(classes, span(text, "grow clip"), arrow, css=css, role="dropdown", name=caption)

    def choice(self, role: str = "checkbox", text: str = "") -> str:
        on = self.chance(0.4)
        if self.native:
            mark = icon_box(f'<input type="{role}" {"checked" * on}>', 13)
        else:
            inner = shape("check" if role == "checkbox" else "bullet") * on
            mark = icon_box(inner, self.mark_size, f"mark {'on' * on} {'round' * (role == 'radio')}")
        classes = f"row {self.maybe(0.06, 'off')}"
        return div(classes, mark, span(text), css="gap:7px;width:fit-content", role=role)

    def switch(self, caption: str = "") -> str:
        height = self.mark_size + 4
        css = f"width:{round(height * 1.85)}px;height:{height}px;display:flex"
        track = div(f"icon switch {self.maybe(0.5, 'on')}", "<b></b>", css=css, role="icon")
        return div("", track, css="width:fit-content", role="switch", name=caption)

    def slider(self, width: int = 0, caption: str = "") -> str:
        css, at = f"width:{width or self.rng.randint(90, 260)}px", self.rng.randint(0, 100)
        if self.native:
            return f'<input type="range" value="{at}" style="{css}" data-role="slider">'
        done = div("track", css=f"flex:{at};background:var(--accent)")
        rest = div("track", css=f"flex:{100 - at}")
        return div("row tight", done, div("thumb"), rest, css=css, role="slider", name=caption)

    def tabs(self, closable: bool = False, most: int = 6, width: int = 0, end: str = "") -> str:
        count = self.rng.randint(2, most)
        current, pictured = self.rng.randrange(count), self.chance(0.65 if closable else 0.2)
        tabs = []
        for index in range(count):
            text = self.text.file() if closable and not width else self.text.label(24 if width else 14)
            crossed = closable and (index == current or self.chance(0.8))
            parts = [
                (self.logo if closable else self.icon)(16) if pictured else "",
                span(text, "grow clip" * bool(width)),
                div("tool", glyph("close", self.small), css="padding:2px", role="button") * crossed,
            ]
            css = f"width:{width}px;flex-shrink:1" * bool(width)
            tabs.append(div(f"tab {'on' * (index == current)}", *parts, css=css, role="tab"))
        return div("row tabs", *tabs, self.maybe(0.6 * closable, self.tool(glyph("plus", 16))), end)

    def scrollbar(self) -> str:
        arrows = self.style.family in {"classic", "win7", "win11", "native"}
        css = f"height:{self.rng.randint(15, 60)}%;margin:{self.rng.randint(0, 90)}px 3px 0;background:#8888"
        thumb = div("grow clip", div("" if arrows else "round", css=css))
        parts = [glyph("rise", 14), thumb, glyph("drop", 14)] if arrows else [thumb]
        return div("col tight", *parts, css="width:14px;background:#8881")

    def window_buttons(self, close_only: bool = False) -> str:
        kind = self.style.window_buttons
        if kind == "lights":
            colours = ["#ff5f57", "#febc2e", "#28c840"] if self.chance(0.85) else ["#8886"] * 3
            lights = [div("", icon_box("", 12, "round", f"background:{c}"), role="button") for c in colours]
            return div("row", *lights, css="gap:8px;padding:8px")
        names = ["down", "up"] if kind == "arrows" else ["minus", self.rng.choice(["square", "restore"])]
        classes, css = {
            "thin": ("tool", "width:44px;height:28px;--stroke:1px"),
            "boxed": ("btn", "width:20px;height:18px;padding:0;margin:1px;--stroke:2px"),
            "round": ("tool round hover", "width:24px;height:24px;margin:4px 6px"),
            "arrows": ("tool", "width:24px;height:24px"),
        }[kind]
        names = ["close"] if close_only else [*names, "close"]
        size = 16 if kind in {"thin", "arrows"} else 13
        return div("row tight", *(div(classes, glyph(name, size), css=css, role="button") for name in names))

    def picture(self, css: str, chart: bool = False) -> str:
        """A stand-in for a photograph or a chart: busy pixels that are not an icon."""
        rng, hue = self.rng, self.rng.uniform(0, 360)

        def colour() -> str:
            return hsl(rng.gauss(hue, 40), rng.uniform(15, 75), rng.uniform(15, 80))

        def ridge(level: int) -> str:
            return " ".join(
                f"{x},{level + rng.randint(-9, 9)}" for x in range(0, 161, rng.choice([4, 8, 32]))
            )

        def blob() -> str:
            centre = f'cx="{rng.randint(0, 160)}" cy="{rng.randint(0, 100)}"'
            radii = f'rx="{rng.randint(2, 40)}" ry="{rng.randint(2, 30)}"'
            return f'<ellipse {centre} {radii} fill="{colour()}" opacity="{rng.uniform(0.1, 0.8):.1f}"/>'

        if chart:
            bars = "".join(f"M{x} 100V{rng.randint(10, 90)}h7V100z" for x in range(3, 160, 12))
            line = f'<polyline points="{ridge(50)}" fill="none" stroke="{colour()}"/>'
            body = rng.choice([f'<path d="{bars}" fill="{colour()}"/>', line])
        else:
            css += f";background:linear-gradient({rng.randint(0, 360)}deg,{colour()},{colour()})"
            hills = [f'<polygon points="0,100 {ridge(y)} 160,100" fill="{colour()}"/>' for y in (45, 65, 85)]
            body = self.some(0, 25, blob) + self.maybe(0.5, "".join(hills))
        frame = 'viewBox="0 0 160 100" preserveAspectRatio="none"'
        return f'<svg class="picture" {frame} style="{css}">{body}</svg>'
