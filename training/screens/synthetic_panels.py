"""Bars and content areas, assembled from the widgets."""

from training.screens.synthetic_styles import hsl
from training.screens.synthetic_widgets import SPACER, Widgets, div, glyph, label, link, span


def menus(w: Widgets) -> str:
    css = f"padding:3px {w.rng.randint(6, 10)}px"
    return div("row tight", *(div("", name, css=css, role="menu") for name in w.text.menus()))


def toolbar(w: Widgets, width: int) -> str:
    rng = w.rng
    size, pad = rng.choice([w.style.icon_size, 16, 16, 20, 22, 24, 24, 32]), rng.randint(2, 7)
    framed, worded = w.chance(0.13), rng.choice([0, 0, 0, 0.15, 0.15, 1])
    stacked = worded == 1 and w.chance(0.5)

    def tool() -> str:
        if w.chance(worded):
            return w.text_tool(size, stacked)
        arrow = w.maybe(0.13, glyph(w.arrow, rng.choice([10, 12])))
        return w.tool(w.icon(size), pad, framed, arrow)

    def letters() -> str:
        return w.some(2, 4, lambda: w.tool(w.letter(min(size, 18)), pad, framed))

    makers = [lambda: w.some(2, 6, tool), letters, w.dropdown, lambda: w.dropdown(58), w.button, w.spin]
    makers += [lambda: w.field(180, search=True), lambda: label(w.text.label(12) + ":") + w.field(110)]
    count = rng.randint(max(2, width // 260), max(2, width // 140))
    groups = [make() for make in rng.choices(makers, [22, 1.5, 3, 1, 1, 1, 1, 1], k=count)]
    body = rng.choice([div("sep"), div("sep"), div("", css="width:10px")]).join(groups)
    end = SPACER + w.some(0, 3, tool)
    return div(f"row bar {w.maybe(0.6, 'under')}", body, end, css=f"gap:{rng.randint(0, 4)}px")


def ribbon(w: Widgets, width: int) -> str:
    def tools() -> str:
        return div("row tight", w.some(4, 6, lambda: w.tool(w.letter(16) if w.chance(0.2) else w.icon(16))))

    def group() -> str:
        body = w.rng.choice(
            [
                lambda: w.some(1, 3, lambda: w.text_tool(32, stacked=True)),
                lambda: w.text_tool(32, True) + div("col tight start", w.some(3, 3, lambda: w.text_tool(16))),
                lambda: div("col", div("row tight", w.dropdown(110), w.dropdown(52)), tools()),
                lambda: div("col", tools(), tools()),
            ]
        )()
        css = "align-items:center;padding:2px 6px;border-right:var(--edge)"
        return div("col tight", div("row tight", body), SPACER, label(w.text.label(12), "dim small"), css=css)

    groups = [group() for _ in range(width // 150)]
    return w.tabs(most=9) + div("split paper under clip", *groups, css="flex:none")


def status_bar(w: Widgets) -> str:
    def part() -> str:
        makers = [lambda: label(w.text.value()), lambda: w.tool(w.icon(14), 2), lambda: w.text_tool(14)]
        return w.rng.choice(makers)()

    zoom = w.tool(glyph("minus", 12), 2) + w.slider(100) + w.tool(glyph("plus", 12), 2) + label("100%")
    parts = w.some(1, 3, part), SPACER, w.some(1, 5, part), w.maybe(0.25, zoom)
    return div(f"row bar over small {w.maybe(0.2, 'band')}", *parts)


def sidebar(w: Widgets, height: int) -> str:
    rng = w.rng
    tree, pictured, depth = w.chance(0.45), w.chance(0.8), 0
    icon = w.logo if w.chance(0.35) else w.icon
    expanders = rng.choice([["right", "down"], ["right", "down"], ["play", "drop"], ["expand"]])
    rows = [w.maybe(0.3, div("row bar", w.field(search=True)))]
    for _ in range(rng.randint(height // 55, height // 22)):
        if w.chance(0.09):
            title = label(w.text.label().upper() if w.chance(0.5) else w.text.label(), "dim small bold")
            rows.append(
                div("row", title, SPACER, w.some(0, 2, lambda: w.tool(w.icon(14))), css="padding:8px")
            )
            continue
        depth = max(0, min(3, depth + rng.choice([-1, 0, 0, 1]))) * tree
        expander = glyph(rng.choice(expanders), w.small) if w.chance(0.5) else div("", css="width:12px")
        text = w.text.file() if tree and w.chance(0.5) else w.text.label()
        end = w.maybe(0.1, rng.choice([span(str(rng.randint(1, 99)), "dim small"), glyph("right", 12)]))
        parts = expander * tree, icon() if pictured else "", span(text, "grow clip"), end
        css = f"padding-left:{8 + 14 * depth}px"
        rows.append(div(f"item {w.maybe(0.07, 'sel')}", *parts, css=css, role="item", name=text))
    classes = f"col tight side clip {w.maybe(0.5, 'inset')} {w.maybe(0.08, 'band')}"
    return div(classes, *rows, css=f"width:{rng.randint(160, 260)}px;padding-top:4px")


def rail(w: Widgets) -> str:
    size, pad, columns = w.rng.choice([16, 20, 24]), w.rng.randint(4, 11), w.rng.choice([1, 1, 1, 2])
    tools = w.some(
        5, 14, lambda: div("row tight", w.some(columns, columns, lambda: w.tool(w.icon(size), pad)))
    )
    return div(f"col tight side clip {w.maybe(0.25, 'band')}", tools, SPACER, w.tool(w.icon(size), pad))


def table(w: Widgets, width: int, height: int) -> str:
    rng, text = w.rng, w.text
    ticks, actions = w.chance(0.35), [w.icon(16) for _ in range(rng.choice([0, 0, 1, 2, 3]))]
    makers = [lambda: w.logo(16) + span(text.file())] if w.chance(0.5) else []
    kinds = [text.person, text.number, text.number, text.date, text.label, lambda: link(text.label(16))]
    makers += rng.choices(kinds, k=max(1, width // rng.randint(140, 240)))
    sizes = [f"flex:{rng.uniform(1, 1.8):.1f} 1 0" for _ in makers]

    def row(cells: list[str], end: str, state: str = "") -> str:
        tick = div("row", w.choice(), css="padding:0 8px") * ticks
        tools = div("row tight", end, css=f"width:{len(actions) * 26}px")
        return div(f"split {state}", tick, *cells, tools, css="flex:none")

    bold = w.maybe(0.5, "bold")
    heads = [
        div(f"head {bold}", span(text.label(12)), w.maybe(0.2, glyph(w.arrow, 12)), css=css, role="header")
        for css in sizes
    ]
    rows = [row(heads, "")]
    for _ in range(rng.randint(height // 60 + 1, height // 24 + 1)):
        cells = [div("item", make(), css=css, role="item") for make, css in zip(makers, sizes, strict=True)]
        rows.append(row(cells, "".join(map(w.tool, actions)), w.maybe(0.06, "sel")))
    return div(f"col tight paper {rng.choice(['', 'lined', 'ruled', 'striped'])}", *rows)


def spreadsheet(w: Widgets, width: int, height: int) -> str:
    size, filled = w.rng.randint(75, 120), w.rng.randint(2, 8)
    columns, css = range(width // size + 1), f"width:{size}px;padding:0 3px;"
    centre = "justify-content:center;"
    heads = [div("head", chr(65 + x), css=css + centre, role="header") for x in columns]
    rows = [div("row tight", div("head", css="width:40px"), *heads)]
    for y in range(height // 21):
        values = [w.text.value() if x < filled and w.chance(0.7) else "" for x in columns]
        cells = [div(f"item {w.maybe(0.005, 'focus')}", value, css=css, role="item") for value in values]
        number = div("head", str(y + 1), css=f"width:40px;{centre}", role="header")
        rows.append(div("row tight", number, *cells))
    formula = div("row bar under", w.dropdown(70), w.tool(glyph("close")), w.tool(glyph("check")), w.field())
    return formula + div("col tight ruled paper", *rows, css="--row:22px")


def editor(w: Widgets, width: int, height: int) -> str:
    inks = ["inherit"] * 2 + [hsl(w.rng.uniform(0, 360), 60, 70 if w.style.dark else 35) for _ in range(4)]
    numbered, lines = w.chance(0.8), []
    for number in range(1, w.rng.randint(height // 35, height // 15) + 2):
        tokens = "".join(span(token, css=f"color:{w.rng.choice(inks)}") for token in w.text.code())
        lines.append(span(f"{number:3}  ", "dim") * numbered + "    " * w.rng.randint(0, 2) + tokens)
    body = div("code grow paper", "\n".join(lines), css="line-height:1.45", role="document")
    return w.maybe(0.8, w.tabs(closable=True)) + body


def terminal(w: Widgets, width: int, height: int) -> str:
    text = w.text
    prompt = span(f"{text.word()}@host:~/{text.word()}$ ", "bold", "color:#6c6")

    def command() -> str:
        output = w.some(0, 5, lambda: f"-rw-r--r-- 1 {text.number():>9} {text.date():14} {text.file()}\n")
        return f"{prompt}{text.word()} --{text.word()} {text.file()}\n{output}"

    css = f"color:#ddd;background:{w.rng.choice(['#000', '#300a24', '#1e1e1e', '#012456', '#232627'])}"
    return div("code grow", w.some(2, 2 + height // 60, command), css=css, role="document")


def icon_view(w: Widgets, width: int, height: int) -> str:
    size = w.rng.choice([32, 40, 48, 48, 64])
    cell = size + w.rng.randint(45, 65)
    room = max(4, min(50, (width // cell) * (height // cell)))

    def file() -> str:
        name = span(w.text.label(12), "clip", "max-width:100%")
        css = f"width:{cell}px;padding:6px 2px"
        return div(f"item stack {w.maybe(0.05, 'sel')}", w.logo(size), name, css=css, role="item")

    return div("wrap pad", w.some(room // 2, room, file))


def form(w: Widgets, width: int, height: int) -> str:
    rng, text = w.rng, w.text
    above, colon = width < 380 or w.chance(0.6 if w.web else 0.15), w.maybe(0.5, ":")
    columns, align = max(1, width // rng.randint(400, 600)), rng.choice(["left", "left", "right"])
    room = min(420, width // columns - (50 if above else 220))

    def row() -> str:
        caption = text.label(17)
        kind = rng.choices(["control", "checkbox", "radio", "heading", "buttons"], [10, 3, 2, 1.5, 1])[0]
        if kind in {"checkbox", "radio"}:
            flow = "row" if room > 330 and w.chance(0.3) else "col"
            return div(flow, w.some(2, 3, lambda: w.choice(kind, text.label(30))))
        if kind == "heading":
            return w.heading(1.1) + w.maybe(0.5, div("rule"))
        if kind == "buttons":
            return div("row", w.some(1, 2, w.button), w.maybe(0.3, link(text.label())))
        area = f"width:{room}px;height:70px;align-items:start;white-space:normal;padding:6px"
        makers = [
            lambda: w.field(room, caption),
            lambda: w.field(max(60, room - 110), caption) + rng.choice([w.button, w.tool])(),
            lambda: w.dropdown(rng.choice([room, min(room, 150)]), caption),
            lambda: w.spin(caption),
            lambda: w.slider(room - 40, caption),
            lambda: w.switch(caption),
            lambda: div("field", w.maybe(0.5, text.prose(9)), css=area, role="field", name=caption),
        ]
        control = div("row", rng.choices(makers, [7, 1.5, 4, 2, 1, 1, 1])[0]())
        if above:
            return div("col", label(caption + colon), control, css="gap:4px")
        return div("row", label(caption + colon, css=f"min-width:135px;text-align:{align}"), control)

    count = max(2, height // (w.style.height * 2 + 20 * above))
    classes = f"col pad grow clip {w.maybe(0.3, 'card')}"
    return div("split", *(div(classes, w.some(count, count + 1, row)) for _ in range(columns)))


def settings(w: Widgets, width: int, height: int) -> str:
    pictured, card = w.chance(0.5), w.maybe(0.7, "card")

    def row() -> str:
        caption = w.text.label(30)
        makers = [lambda: w.switch(caption), lambda: w.dropdown(0, caption), lambda: w.slider(140, caption)]
        makers += [w.button, w.choice, lambda: w.tool(glyph("right", 16)), lambda: w.field(150, caption)]
        control = w.rng.choices(makers, [6, 3, 1.5, 2, 1, 2, 1])[0]()
        words = div("col tight grow clip", label(caption), w.maybe(0.5, label(w.text.prose(7), "dim small")))
        css = "padding:var(--gap) 14px;gap:14px;border-bottom:1px solid var(--soft)"
        return div("row", w.icon(20) if pictured else "", words, control, css=css)

    groups = [w.heading(1.15) + div(f"col tight {card}", w.some(2, 5, row)) for _ in range(height // 190 + 1)]
    return div("col pad", *groups, css="width:100%;max-width:860px;margin:0 auto")


def paragraph(w: Widgets) -> str:
    def sentence() -> str:
        return f"{w.text.prose(w.rng.randint(5, 16))}{w.maybe(0.35, ' ' + link(w.text.label().lower()))}. "

    return div("para", w.some(2, 6, sentence), role="document")


def article(w: Widgets, width: int, height: int) -> str:
    def section() -> str:
        picture = w.picture(f"width:{width // 4}px;height:{w.rng.randint(100, 190)}px")
        body = div("col grow", w.some(1, 2, lambda: paragraph(w)))
        return w.heading(w.rng.choice([1.2, 1.5, 2])) + div("row start", body, w.maybe(0.35, picture))

    return div("col pad paper", *(section() for _ in range(height // 140 + 1)))


def results(w: Widgets, width: int, height: int) -> str:
    def result() -> str:
        source = div("row", w.logo(18), label(w.text.url(), "dim small"), w.tool(glyph("kebab"), 2))
        title = link(w.text.prose(w.rng.randint(3, 8)), css="font-size:1.3em")
        summary = div("para", w.text.prose(28), role="document")
        return div("col", w.maybe(0.7, source), title, summary, css="gap:3px;max-width:680px")

    return div("col pad", w.some(height // 130 + 1, height // 110 + 1, result), pages(w), css="gap:20px")


def pages(w: Widgets) -> str:
    make = link if w.chance(0.5) else lambda text: div("btn", text, css="padding:0 11px", role="button")
    numbers = [make(str(number)) for number in range(1, w.rng.randint(4, 9))]
    return div("row bar", w.tool(glyph("left", 16)), *numbers, w.tool(glyph("right", 16)))


def cards(w: Widgets, width: int, height: int) -> str:
    columns, kind = (
        max(1, width // w.rng.randint(210, 340)),
        w.rng.choice(["photo", "photo", "chart", "icon"]),
    )
    tall, frame = w.rng.randint(90, 170), w.maybe(0.75, "card")

    def card() -> str:
        top = w.picture(f"width:100%;height:{tall}px", kind == "chart")
        top = div("pad", w.rng.choice([w.logo, w.icon])(tall // 3)) if kind == "icon" else top
        title = w.rng.choice([link, label])(w.text.label(), "bold")
        detail = w.rng.choice([label(w.text.value(), "dim"), div("para", w.text.prose(10), role="document")])
        actions = div("row", w.maybe(0.6, w.button()), SPACER, w.some(0, 2, w.tool))
        return div(
            f"col tight grow clip {frame}", top, div("col", title, detail, actions, css="padding:10px")
        )

    rows = [div("split", w.some(columns, columns, card), css="gap:16px") for _ in range(height // 230 + 1)]
    return div("col pad", w.maybe(0.6, w.heading(1.5)), *rows, css="gap:16px")


def messages(w: Widgets, width: int, height: int) -> str:
    def message() -> str:
        lines = span(w.text.person(), "bold"), span(w.text.prose(w.rng.randint(4, 12)), "dim")
        parts = w.avatar(32), div("col tight grow clip", *lines), span(w.text.date(), "dim small")
        css = "padding:7px 12px;gap:10px"
        return div(f"item {w.maybe(0.08, 'sel')}", *parts, w.some(0, 2, w.tool), css=css, role="item")

    body = div("col tight lined grow clip", w.some(height // 70 + 1, height // 50 + 1, message))
    return body + div("row bar over", w.tool(), w.field(), w.some(1, 3, w.tool), w.button())


def keypad(w: Widgets, width: int, height: int) -> str:
    def key(text: str) -> str:
        face = w.icon() if text == "?" else text
        return div("btn grow", face, css="height:auto;padding:0;font-size:1.2em", role="button")

    rows = ["MC % ( ) ?", "sin 7 8 9 ÷", "cos 4 5 6 ×", "log 1 2 3 −", "? 0 . = +"]
    keys = [div("split grow", *map(key, row.split()), css="gap:4px") for row in rows]
    display = div("field", w.text.number(), css="height:60px;font-size:2em;justify-content:end", role="field")
    return div("col pad grow", display, *keys, css="gap:4px;max-height:480px;max-width:560px")


def player(w: Widgets, width: int, height: int) -> str:
    size = w.rng.choice([16, 20, 24, 32])
    transport = [w.tool(glyph(name, size)) for name in (w.rng.choice(["play", "pause"]), "skip")]
    seek = div("row bar", label("1:07", "small"), w.slider(max(60, width - 130)), label("4:52", "small"))
    tools = w.some(2, 4, lambda: w.tool(w.icon(size)))
    controls = div("row bar", *transport, tools, SPACER, w.tool(), w.slider(90), w.some(1, 3, w.tool))
    return div("grow clip", w.picture("width:100%;height:100%")) + seek + controls


def canvas(w: Widgets, width: int, height: int) -> str:
    return div("grow pad clip", w.picture("width:90%;height:90%;margin:auto"), css="background:#8885")


def nav_bar(w: Widgets, width: int) -> str:
    plain = w.maybe(0.75, "plain")

    def entry() -> str:
        arrow = w.maybe(0.2, glyph(w.arrow, w.small))
        return div("row", link(w.text.label(12), plain), arrow, css="gap:3px;margin:0 6px")

    brand = w.maybe(0.4, w.tool(glyph("menu", 20))) + w.logo(28) + link(w.text.label(10), "plain bold")
    search = w.maybe(0.7, w.field(width // w.rng.randint(3, 6), search=True) + w.maybe(0.3, w.button()))
    account = w.maybe(0.5, w.button()) + w.maybe(0.5, w.tool(w.avatar(28), 2))
    middle = [w.some(2, max(2, width // 260), entry), search, SPACER]
    w.rng.shuffle(middle)
    classes, css = f"row under clip {w.maybe(0.4, 'band')}", f"padding:{w.rng.randint(6, 14)}px 18px"
    second = w.maybe(0.3, div("row bar under", w.some(5, 12, entry), css="padding:8px 16px"))
    return div(classes, brand, *middle, w.some(0, 4, w.tool), account, css=css) + second


def footer(w: Widgets) -> str:
    def column() -> str:
        links = w.some(2, 4, lambda: link(w.text.label(16), "small"))
        return div("col grow clip", label(w.text.label(14), "bold"), links, css="gap:4px")

    classes = f"row start pad over {w.rng.choice(['band', 'side'])}"
    return div(classes, w.some(3, 5, column), w.some(0, 4, w.tool))
