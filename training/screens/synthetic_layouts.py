"""Whole screens: windows, browsers, desktops, and the menus and dialogs in front of them."""

from collections.abc import Callable
from random import Random

from training.screens import synthetic_panels as panels
from training.screens.synthetic_assets import Assets
from training.screens.synthetic_text import Text
from training.screens.synthetic_widgets import SPACER, Widgets, div, glyph, label, link, span

Panel = Callable[[Widgets, int, int], str]
Frame = tuple[int, int, int, int]  # left, top, width, height

DESKTOP_PANELS: dict[Panel, float] = {
    panels.table: 4,
    panels.editor: 3,
    panels.terminal: 1,
    panels.spreadsheet: 1.2,
    panels.icon_view: 2.5,
    panels.form: 3,
    panels.settings: 3,
    panels.article: 1.5,
    panels.messages: 1.5,
    panels.keypad: 0.6,
    panels.player: 1,
    panels.canvas: 1,
}
WEB_PANELS: dict[Panel, float] = {
    panels.cards: 4,
    panels.results: 2,
    panels.article: 2.5,
    panels.form: 4,
    panels.table: 3,
    panels.settings: 2,
    panels.messages: 1,
    panels.player: 0.6,
}


def content(w: Widgets, width: int, height: int) -> str:
    weights = WEB_PANELS if w.web else DESKTOP_PANELS
    panel = w.rng.choices(list(weights), list(weights.values()))[0]
    paper = w.maybe(0.4 if panel in (panels.form, panels.settings) else 1, "paper")
    return div(f"col tight grow clip {paper}", panel(w, max(width, 240), max(height, 120)))


def layer(w: Widgets, classes: str, *children: str, css: str, **data: str) -> str:
    return div(f"layer {w.style.classes} {classes}", *children, css=w.style.css + css, **data)


def place(frame: Frame) -> str:
    return "left:{}px;top:{}px;width:{}px;height:{}px;".format(*frame)


def title_bar(w: Widgets, title: str, dialog: bool = False) -> str:
    text = span(title, w.maybe(0.5, "bold"), role="title")
    buttons = w.window_buttons(close_only=dialog)
    tools = "" if dialog else w.maybe(0.35, w.some(1, 4, w.tool))
    if w.style.window_buttons == "lights":
        parts = [buttons, tools, SPACER, text, SPACER, w.some(0, 0 if dialog else 3, w.tool)]
    elif w.style.window_buttons in {"round", "arrows"}:
        parts = [tools, SPACER, text, SPACER, w.maybe(0.4, w.tool(glyph("menu", 16))), buttons]
    else:
        search = w.maybe(0 if dialog else 0.2, w.field(240, search=True) + SPACER)
        parts = [w.logo(16), tools, text, SPACER, search, buttons]
    band = w.maybe(0.9 if w.style.family == "classic" else 0.18, "band")
    return div(f"row clip {band}", *parts, css="padding:1px 2px 1px 6px")


def application(w: Widgets, width: int, height: int, title: str) -> str:
    bars = [title_bar(w, title)]
    if width > 700 and w.chance(0.17):
        bars.append(panels.ribbon(w, width))
    else:
        bars.append(w.maybe(0.15 if w.style.family in {"macos", "adwaita"} else 0.8, panels.menus(w)))
        bars += [panels.toolbar(w, width) for _ in range(w.rng.choice([0, 1, 1, 1, 2, 2, 3]))]
    height -= 90
    left = w.maybe(0.3, panels.rail(w)) + (
        panels.sidebar(w, height) if width > 560 and w.chance(0.65) else ""
    )
    right = ""
    if width > 950 and w.chance(0.35):
        inspector = w.tabs(most=3) + panels.toolbar(w, 270) + panels.form(w, 270, height)
        right = div("col tight side clip", inspector, css="width:270px")
    inner = width - 220 * bool(left) - 270 * bool(right)
    if height > 550 and w.chance(0.3):
        middle = content(w, inner, height // 2) + w.tabs() + content(w, inner, height // 2)
    else:
        middle = w.maybe(0.2, w.tabs(closable=w.chance(0.5))) + content(w, inner, height)
    body = div("split grow", left, div("col tight grow clip", middle), w.maybe(0.5, w.scrollbar()), right)
    return "".join(bars) + body + w.maybe(0.65, panels.status_bar(w))


def browser_bars(w: Widgets) -> str:
    buttons = w.window_buttons()
    if w.style.window_buttons == "lights":
        tabs = div("row tight", buttons, div("grow", w.tabs(True, 7, 190)))
    else:
        tabs = w.tabs(True, 7, 200, SPACER + buttons)
    steps = w.rng.choice([("back", "forward", "reload"), ("left", "right", "reload")])
    address = [w.tool(glyph(name, 16), 6) for name in steps]
    address += [w.field(caption="Address", value=w.text.url()), w.some(1, 5, w.tool)]
    address.append(w.tool(glyph(w.rng.choice(["kebab", "dots", "menu"]), 16)))

    def bookmark() -> str:
        return div("tool", w.logo(16), span(w.text.label(14)), css="padding:2px 5px", role="button")

    return tabs + div("row bar under", *address) + w.maybe(0.4, div("row bar small", w.some(3, 10, bookmark)))


def web_page(w: Widgets, width: int, height: int) -> str:
    left = panels.sidebar(w, height) if w.chance(0.4) else ""
    margin = 0 if left or width < 900 else w.rng.choice([0, 30, 90, 150])
    inner = width - 2 * margin - 220 * bool(left)
    crumbs = div("row bar", w.some(1, 3, lambda: link(w.text.label(14)) + glyph("right", 12)), w.heading(1))
    filters = div(
        "row pad", w.field(220, search=True), w.some(1, 2, w.dropdown), SPACER, w.some(1, 2, w.button)
    )
    top = w.maybe(0.25, crumbs) + w.maybe(0.3, w.tabs()) + w.maybe(0.3, filters)
    if inner > 850 and w.chance(0.35):
        main = div(
            "split grow", content(w, inner // 2, height), content(w, inner // 2, height), css="gap:20px"
        )
    else:
        main = content(w, inner, height)
    middle = div("col tight grow clip", top, main, w.maybe(0.15, panels.pages(w)), css=f"margin:0 {margin}px")
    body = div("split grow", left, middle, w.maybe(0.5, w.scrollbar()))
    return panels.nav_bar(w, width) + body + w.maybe(0.2, panels.footer(w))


def popup(w: Widgets, anchor: str, width: int, height: int) -> str:
    rng, plain = w.rng, anchor == "dropdown"
    pictured, keys = w.chance(0.15 if plain else 0.6), not plain and w.chance(0.6)

    def row() -> str:
        text = w.text.label(28) + w.maybe(0.15 * (not plain), "…")
        lead = w.icon(16) if pictured and w.chance(0.75) else div("", css="width:16px;flex:none")
        lead = glyph("check", 16) if w.chance(0.06) else lead
        end = span(w.text.shortcut(), "dim") if keys and w.chance(0.5) else ""
        end = end or w.maybe(0.18 * (not plain), glyph("right", w.small))
        state = rng.choices(["", "off", "sel"], [82, 10, 8])[0]
        parts = lead, span(text, css="flex:1 0 auto;padding-right:24px"), end
        item = div(f"item {state}", *parts, role="menu_item", name=text)
        return item + w.maybe(0.18 * (not plain), div("rule"))

    css = f"left:{rng.randrange(width)}px;top:{rng.randrange(height)}px;padding:4px 0;width:max-content;"
    css += rng.choice(["", "background:var(--bg)"])
    rows = w.some(3, min(16, height // (w.style.height + 12)), row)
    classes = f"float overlay {w.maybe(0.5, 'inset')}"
    return layer(w, classes, rows, css=css, anchor=anchor, pick=f"{rng.random():.4f}")


def dialog(w: Widgets, width: int, height: int) -> str:
    rng, title = w.rng, w.text.label()
    wide, tall = rng.randint(380, min(760, width - 40)), rng.randint(200, max(200, height - 220))
    if w.chance(0.3):
        wide, tall = min(wide, 480), 170
        body = div("row start pad", w.maybe(0.6, w.logo(40)), div("grow", panels.paragraph(w)))
        body += w.maybe(0.4, div("bar", w.choice(text=w.text.prose(4)), css="padding-left:var(--pad)"))
    else:
        panel = rng.choice([panels.form] * 5 + [panels.settings, panels.table, panels.icon_view])
        body = w.maybe(0.4, w.tabs(most=5)) + panel(w, wide, tall - 60)
    top = title_bar(w, title, dialog=True)
    if w.web:
        heading = span(title, "bold", "font-size:1.25em", "title")
        top = div("row", heading, SPACER, w.tool(glyph("close", 18)), css="padding:12px var(--pad)")
    body = div("col tight clip", body, css=f"max-height:{tall}px")
    actions = div("row", w.maybe(0.2, w.button()), SPACER, w.some(1, 3, w.button), css="padding:12px")
    left, above = rng.randint(0, width - wide), rng.randint(10, max(10, height - tall - 120))
    css = f"left:{(left + (width - wide) // 2) // 2}px;top:{above}px;width:{wide}px;"
    dim = w.maybe(0.8 if w.web else 0.25, div("backdrop", css=f"background:#000{rng.randint(3, 9)}"))
    return dim + layer(w, f"float overlay {'paper' * w.web}", top, body, actions, css=css, window=title)


def desktop(w: Widgets, width: int, height: int) -> tuple[str, str]:
    """The wallpaper with its icons, and the bars that lie over every window."""
    css = "position:absolute;top:30px;color:#fff;text-shadow:0 1px 2px #000"
    files = div("", panels.icon_view(w, 240, height), css=f"{css};width:{w.rng.choice([150, 280])}px")
    back = layer(w, "", w.picture("width:100%;height:100%"), files, css=place((0, 0, width, height)))
    tray = w.some(3, 7, lambda: w.tool(w.icon(16))) + label(w.text.date(), "small")
    if w.style.family in {"macos", "adwaita"}:
        top = div("row bar grow", w.tool(w.icon(16)), panels.menus(w), SPACER, tray)
        size, count = w.rng.choice([32, 40, 48]), w.rng.randint(6, width // 75)
        apps = div("row tight", w.some(count, count, lambda: w.tool(w.logo(size))))
        frame = ((width - count * (size + 8)) // 2, height - size - 16, count * (size + 8) + 2, size + 10)
        dock = layer(w, "float", apps, css=place(frame))
        return back, layer(w, "", top, css=place((0, 0, width, 28))) + dock
    size = w.rng.choice([20, 24, 24, 32])
    apps = w.maybe(0.5, w.field(190, search=True)) + w.some(4, 10, lambda: w.tool(w.logo(size), 6))
    bar = div("row bar grow", w.maybe(0.5, SPACER), w.tool(w.logo(size)), apps, SPACER, tray)
    return back, layer(w, "", bar, css=place((0, height - 44, width, 44)))


def screen(rng: Random, assets: Assets, labels: list[str], width: int, height: int) -> tuple[str, str]:
    """A screen's HTML and a description of its state."""
    text = Text(rng, labels)

    def window(kind: str, frame: Frame, classes: str = "") -> tuple[str, Widgets]:
        w, title = Widgets(rng, assets, text), f"{text.file()} - {text.label(14)}"
        if kind == "application":
            body = application(w, frame[2], frame[3], title)
            return layer(w, classes, body, css=place(frame), window=title), w
        # The page is a layer of its own, so that it inherits nothing from the browser's style.
        page, bars = Widgets(rng, assets, text, web=True), ""
        left, top, wide, tall = frame
        if kind == "browser":
            bars = browser_bars(w)
        body = web_page(page, wide, tall - 80)
        css = "position:relative;flex:1 1 0"
        parts = layer(w, "", bars, css="position:relative;flex:none", window=title) if bars else ""
        parts += layer(page, "paper", body, css=css, window=title)
        css = f"position:absolute;{place((left, top, wide, tall))}box-shadow:0 0 0 1px #888,0 3px 10px #0005"
        return div("col tight", parts, css=css), page

    scene = rng.choices(["application", "browser", "page", "desktop"], [38, 22, 14, 26])[0]
    if scene == "desktop":
        w = Widgets(rng, assets, text)
        html, bars = desktop(w, width, height)
        for _ in range(rng.choice([1, 1, 2, 2, 3])):
            wide, tall = int(width * rng.uniform(0.45, 0.85)), int(height * rng.uniform(0.5, 0.85))
            frame = (rng.randint(20, width - wide), rng.randint(28, height - tall - 30), wide, tall)
            front, w = window(rng.choice(["application"] * 3 + ["browser"]), frame, "float")
            html += front
        html += bars
    else:
        html, w = window(scene, (0, 0, width, height))
    state = f"{scene}, {w.style.family} style"
    front = rng.choices(["", "menu", "dropdown", "button", "dialog"], [58, 11, 7, 6, 18])[0]
    if front == "dialog":
        html += dialog(w, width, height) + w.maybe(0.12, popup(w, "dropdown", width, height))
        state += ", dialog open"
    elif front:
        html += popup(w, front, width, height)
        html += w.maybe(0.25 * (front != "dropdown"), popup(w, "menu_item", width, height))
        state += ", list open" if front == "dropdown" else ", menu open"
    return html, state
