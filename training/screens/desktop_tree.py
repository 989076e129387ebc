"""Turn the accessibility trees of a desktop into the labelled elements of one screenshot."""

import re
import time
from dataclasses import dataclass, replace
from typing import Any

import gi
from desktop_session import Box, Window
from PIL import Image, ImageChops, ImageDraw

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib  # noqa: E402

State, Role = Atspi.StateType, Atspi.Role
ROLES = {
    getattr(Role, name): role
    for role, names in {
        "button": "PUSH_BUTTON TOGGLE_BUTTON PUSH_BUTTON_MENU",
        "menu_item": "MENU MENU_ITEM CHECK_MENU_ITEM RADIO_MENU_ITEM",
        "tab": "PAGE_TAB",
        "link": "LINK",
        "checkbox": "CHECK_BOX",
        "radio": "RADIO_BUTTON",
        "dropdown": "COMBO_BOX",
        "slider": "SLIDER",
        "field": "TEXT ENTRY PASSWORD_TEXT SPIN_BUTTON",
        "item": "LIST_ITEM TREE_ITEM TABLE_CELL",
        "header": "TABLE_COLUMN_HEADER COLUMN_HEADER",
        "label": "LABEL HEADING STATIC",
        "document": "TERMINAL DOCUMENT_TEXT PARAGRAPH",
        "icon": "ICON IMAGE",
    }.items()
    for name in names.split()
}
TABLES = {Role.TABLE, Role.TREE, Role.TREE_TABLE, Role.LIST}
CLIPS = TABLES | {Role.SCROLL_PANE, Role.VIEWPORT, Role.TOOL_BAR}
SILENT = {Role.SCROLL_BAR, Role.SEPARATOR, Role.TEAROFF_MENU_ITEM}
OPAQUE = {Role.DOCUMENT_WEB, Role.DOCUMENT_FRAME, Role.HTML_CONTAINER, Role.CALENDAR}
MOST_CHILDREN = 220
WALK_SECONDS = 9


def area(box: Box) -> int:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def overlap(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def grow(box: Box, x: int, y: int) -> Box:
    return box[0] - x, box[1] - y, box[2] + x, box[3] + y


def uncovered(box: Box, cover: Box) -> list[Box]:
    """The strips of `box` above, below, left and right of `cover`; they overlap at the corners."""
    if not area(overlap(box, cover)):
        return [box]
    x1, y1, x2, y2 = box
    strips = [(x1, y1, x2, cover[1]), (x1, cover[3], x2, y2), (x1, y1, cover[0], y2), (cover[2], y1, x2, y2)]
    return [strip for strip in strips if area(strip)]


def ink(grey: Image.Image, box: Box) -> Box | None:
    """The box of what is drawn on the background inside `box`."""
    if not area(box):
        return None
    crop = grey.crop(box)
    counts = crop.histogram()
    ground = Image.new("L", crop.size, counts.index(max(counts)))
    found = ImageChops.difference(crop, ground).point([0] * 24 + [255] * 232).getbbox()
    return found and (box[0] + found[0], box[1] + found[1], box[0] + found[2], box[1] + found[3])


def edges(grey: Image.Image, box: Box, step: tuple[int, int]) -> Box | None:
    """The box of the pixels in `box` that differ from their neighbour at `step`."""
    if not area(box):
        return None
    x1, y1, x2, y2 = box
    here, there = (x1, y1, x2 - step[0], y2 - step[1]), (x1 + step[0], y1 + step[1], x2, y2)
    found = ImageChops.difference(grey.crop(here), grey.crop(there)).point([0] * 16 + [255] * 240).getbbox()
    return found and (x1 + found[0], y1 + found[1], x1 + found[2], y1 + found[3])


def leftovers(grey: Image.Image, known: list[Box], scale: int) -> list[Box]:
    """Marks outside every known box, such as the close crosses of GTK tabs, which no tree lists.

    Training would take them for background. Glyphs change in both directions at once; frames do not.
    """
    across, down = (ImageChops.difference(grey, ImageChops.offset(grey, *step)) for step in ((1, 0), (0, 1)))
    marks = ImageChops.darker(across, down).point([0] * 24 + [255] * 232)
    for box in known:
        ImageDraw.Draw(marks).rectangle(grow(box, 2 * scale, 2 * scale), fill=0)
    side = 6 * scale
    grid = marks.reduce(side)
    cells = {(i % grid.width, i // grid.width): v for i, v in enumerate(grid.tobytes()) if v > 10 / scale}
    boxes = []
    while cells:
        start, weight = cells.popitem()
        group = [start]
        for x, y in group:
            for near in [(x + dx, y + dy) for dx in range(-2, 3) for dy in (-1, 0, 1)]:
                if near in cells:
                    weight += cells.pop(near)
                    group.append(near)
        if weight > 70 / scale:  # More than a rounded corner.
            xs, ys = zip(*group, strict=True)
            box = (min(xs) * side, min(ys) * side, (max(xs) + 1) * side, (max(ys) + 1) * side)
            boxes.append(overlap(grow(box, 2 * scale, 2 * scale), (0, 0, *grey.size)))
    return boxes


def clean(text: str | None) -> str:
    return " ".join(re.sub(r"<[^>]*>|&(?=\w)", "", text or "").split())[:200]


@dataclass(frozen=True)
class Place:
    """What a node inherits from its ancestors."""

    layer: int
    clip: Box
    shift: tuple[int, int]
    toolkit: str
    parent: Any = None
    holder: dict[str, Any] | None = None  # The control that the node is a part of.
    toolbar: bool = False
    depth: int = 0


class Labeller:
    def __init__(self, image: Image.Image, windows: list[Window], scale: int) -> None:
        self.grey, self.windows, self.scale = image.convert("L"), windows, scale
        self.screen = (0, 0, *image.size)
        self.elements: list[dict[str, Any]] = []
        self.unknown: list[tuple[int, Box]] = []
        self.deadline = time.monotonic() + WALK_SECONDS

    def label(self) -> dict[str, Any]:
        """Raises TimeoutError rather than return half a tree."""
        for application in self.children(Atspi.get_desktop(0)):
            toolkit = application.get_toolkit_name().lower()
            if toolkit == "gtk" and application.get_toolkit_version().startswith("4"):
                toolkit = "gtk4"
            for top in self.children(application):
                self.walk_window(top, toolkit)
        labelled = {element["layer"] for element in self.elements}
        for layer, window in enumerate(self.windows):
            if layer not in labelled:
                self.unknown.append((layer, window.client))
            self.title_bar(layer, window)
        seen, elements = set(), []
        for element in sorted(self.elements, key=lambda element: element["layer"]):
            if self.finish(element) and (key := (element["box"], element["role"])) not in seen:
                seen.add(key)
                elements.append(element)
        unknown = []
        for layer, box in self.unknown:
            parts = [overlap(box, self.screen)]
            for window in self.windows[layer + 1 :]:
                parts = [strip for part in parts for strip in uncovered(part, window.frame)]
            unknown += filter(area, parts)
        unknown += leftovers(self.grey, [element["box"] for element in elements] + unknown, self.scale)
        overlays = [overlap(window.frame, self.screen) for window in self.windows[1:]]
        return {"elements": elements, "overlays": overlays, "unknown": unknown}

    @staticmethod
    def children(node: Any) -> list[Any]:
        found = (node.get_child_at_index(i) for i in range(min(node.get_child_count(), MOST_CHILDREN)))
        return [child for child in found if child]

    def extents(self, node: Any, toolkit: str, shift: tuple[int, int] = (0, 0)) -> Box:
        """Both toolkits give logical pixels, and GTK 4 knows only the window's own."""
        kind = Atspi.CoordType.WINDOW if toolkit == "gtk4" else Atspi.CoordType.SCREEN
        r = Atspi.Component.get_extents(node, kind)
        x, y = r.x * self.scale + shift[0], r.y * self.scale + shift[1]
        return x, y, x + r.width * self.scale, y + r.height * self.scale

    def walk_window(self, top: Any, toolkit: str) -> None:
        if not top.get_state_set().contains(State.VISIBLE):
            return
        box, title = self.extents(top, toolkit), top.get_name()

        def misfit(window: Window) -> float:
            if toolkit == "gtk4":
                return abs(area(box) / area(window.client) - 1) + (title != window.title) * 0.1
            return min(
                1 - area(overlap(box, b)) / max(area(box), area(b)) for b in (window.client, window.frame)
            )

        window = min(self.windows, key=misfit)
        if misfit(window) > 0.15:
            return
        shift = (0, 0)
        if toolkit == "gtk4":  # The window's own border is equally wide on all sides.
            border = (window.client[2] - window.client[0] - box[2] + box[0]) // 2
            shift = (window.client[0] + border - box[0], window.client[1] + border - box[1])
        place = Place(self.windows.index(window), overlap(window.client, self.screen), shift, toolkit)
        for child in self.children(top):
            self.walk(child, place)

    def walk(self, node: Any, place: Place) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError
        try:
            states = node.get_state_set()
            showing = states.contains(State.VISIBLE if place.toolkit == "gtk4" else State.SHOWING)
            if showing and place.depth < 45:
                self.visit(node, states, place)
        except GLib.Error:  # The node has gone, or has no extents.
            pass

    def popup_place(self, box: Box, place: Place) -> Place | None:
        for layer, window in reversed(list(enumerate(self.windows))):
            if window.popup and area(overlap(box, window.frame)) > 0.8 * area(box):
                return replace(place, layer=layer, clip=overlap(window.frame, self.screen), holder=None)
        return None

    def visit(self, node: Any, states: Any, place: Place) -> None:
        kind = node.get_role()
        if kind in SILENT:
            return
        whole = self.extents(node, place.toolkit, place.shift)
        if place.parent in (Role.MENU, Role.POPUP_MENU) or kind == Role.POPUP_MENU:
            place = self.popup_place(whole, place)
            if not place:
                return
        role = ROLES.get(kind)
        if place.toolkit == "gtk" and place.parent == Role.TREE_TABLE and self.related(node, "NODE_CHILD_OF"):
            whole = (whole[0] - 18 * self.scale, *whole[1:])  # GTK skips the expander's width twice.
        box = overlap(whole, place.clip)
        if area(whole) and not area(box) and role != "tab":
            return
        count = node.get_child_count()
        inner = replace(
            place, parent=kind, depth=place.depth + 1, toolbar=place.toolbar or kind == Role.TOOL_BAR
        )
        if role == "tab" and place.toolkit != "qt":
            box = overlap(grow(whole, 8 * self.scale, 4 * self.scale), place.clip)
        if role and area(box) > 0.5 * area(whole) * (role != "field" and kind != Role.TERMINAL):
            element = self.add(node, states, role, box, place)
            # A GTK tab holds its page, and a closed GTK menu's rows claim to be showing.
            if kind == Role.MENU and not states.contains(State.SELECTED) and place.parent is not None:
                return
            if role != "tab" and element and element["role"] != "document":
                inner = replace(inner, holder=element)
            if place.toolkit == "qt" and element and element["role"] in ("dropdown", "document"):
                return
        elif role and role != "tab" and area(whole):
            return
        elif kind in OPAQUE or (kind in TABLES and count > 5000):
            self.unknown.append((place.layer, box))
            return
        elif not role and count == 0 and not place.holder and area(box) and ink(self.grey, grow(box, -4, -4)):
            self.unknown.append((place.layer, box))  # Something is drawn that the tree does not describe.
        # Qt's scroll areas have no role of their own, but no Qt widget draws outside its parent.
        if area(box) and (kind in CLIPS or (place.toolkit == "qt" and not role)):
            inner = replace(inner, clip=box)
        first = len(self.elements)
        for child in self.children(node) if count else []:
            self.walk(child, inner)
        if kind in TABLES or count > MOST_CHILDREN:  # Rows below the last one that we know of.
            bottom = max((element["box"][3] for element in self.elements[first:]), default=box[1])
            rest = (box[0], bottom, box[2], box[3])
            if ink(
                self.grey, (rest[0] + 4, rest[1] + 4, rest[2] - 22 * self.scale, rest[3] - 22 * self.scale)
            ):
                self.unknown.append((place.layer, rest))

    def add(self, node: Any, states: Any, role: str, box: Box, place: Place) -> dict[str, Any] | None:
        name, holder = clean(node.get_name()), place.holder
        width, height = (box[2] - box[0]) / self.scale, (box[3] - box[1]) / self.scale
        if holder and role in ("label", "item"):  # The words of a control, not an element.
            holder["name"] = holder["name"] or name
            holder["shows_text"] = holder["shows_text"] or bool(name)
            return holder
        if holder and holder["role"] in ("button", "dropdown", "field") and role in ("button", "field"):
            return holder
        if role == "menu_item" and not self.windows[place.layer].popup:
            role = "menu" if place.parent == Role.MENU_BAR else "button"
        elif role == "icon" and name and place.parent in (Role.LAYERED_PANE, Role.PANEL) and height > 40:
            role = "item"  # A file in an icon view.
        elif role == "checkbox" and height > 60 and width > 1.6 * height:  # A whole checkable group box.
            return None
        elif role == "icon" and max(width, height) > 72:
            self.unknown.append((place.layer, box))
            return None
        elif (role == "field" and height > 90) or (role == "label" and height > 60 and len(name) > 80):
            role = "document"
        elif role in ("checkbox", "radio") and (
            (place.toolbar and place.toolkit == "qt") or (23 <= width < 1.6 * height)
        ):
            role = "button"  # Tool buttons that stay down are reported as check boxes.
        elif role == "button" and place.toolkit == "gtk" and not name and 1.7 * height < width <= 56:
            # GTK 3 reports a switch as a toggle button with no name.
            role = "switch" if node.get_role() == Role.TOGGLE_BUTTON and width >= 40 else role
        if role in ("field", "dropdown", "slider", "switch"):
            name = self.caption(node) or name
        element = {
            "box": box,
            "role": role,
            "name": name,
            "description": clean(node.get_description()),
            "shows_text": False,
            "disabled": not states.contains(State.SENSITIVE),
            "window": self.windows[place.layer].title or self.windows[0].title,
            "layer": place.layer,
            "toolbar": place.toolbar,
        }
        self.elements.append(element)
        return element

    @staticmethod
    def related(node: Any, kind: str) -> Any:
        for relation in node.get_relation_set() or []:
            if relation.get_relation_type() == getattr(Atspi.RelationType, kind) and relation.get_n_targets():
                return relation.get_target(0)
        return None

    def caption(self, node: Any) -> str:
        if label := self.related(node, "LABELLED_BY"):
            return clean(label.get_name())
        return clean((node.get_attributes() or {}).get("placeholder-text"))

    def title_bar(self, layer: int, window: Window) -> None:
        if not window.title_bar:
            return
        label = max(window.title_bar, key=area)
        buttons = [box for box in window.title_bar if box[0] > label[0]]
        text = edges(self.grey, grow(label, -1, -1), (1, 0))
        actions = ("Minimize", "Maximize", "Close") if len(buttons) == 3 else window.actions
        if len(buttons) != len(actions):
            self.unknown.append((layer, (*window.frame[:3], window.client[1])))
            return
        parts = [(box, "button", name) for box, name in zip(buttons, actions, strict=True)]
        if text and not any(area(overlap(label, above.frame)) for above in self.windows[layer + 1 :]):
            parts.append((grow(text, 2, 2), "title", window.title))
        else:
            self.unknown.append((layer, label))
        for box, role, name in parts:
            element = {"box": overlap(box, self.screen), "role": role, "name": name, "description": ""}
            element |= {"shows_text": False, "disabled": False, "window": window.title}
            self.elements.append(element | {"layer": layer, "toolbar": True})

    def finish(self, element: dict[str, Any]) -> bool:
        """Check an element against the pixels and the windows above it; False drops it."""
        layer, toolbar, box = element.pop("layer"), element.pop("toolbar"), element["box"]
        role, name, unit = element["role"], element["name"], self.scale
        whole = box
        for window in self.windows[layer + 1 :]:
            box = max(uncovered(box, window.frame), key=area, default=(0, 0, 0, 0))
        if min(box[2] - box[0], box[3] - box[1]) < 5 or area(box) < 0.5 * area(whole):
            return False
        inset = {"button": 4, "field": 4, "item": 2, "menu_item": 2}.get(role, 0) * unit
        drawn = ink(self.grey, grow(box, -inset, -inset))
        if role in ("button", "item", "menu_item", "label", "icon", "checkbox", "radio") and not drawn:
            low, high = self.grey.crop(box).getextrema()  # A disabled control can be very faint.
            if not (role in ("button", "menu_item") and name and high - low > 8):
                return False
        if role in ("label", "menu_item", "menu") and not name:
            return False
        middle = (box[1] + box[3]) // 2
        # Toolkits stretch these across their row; the element is the part that is drawn.
        if drawn and role in ("label", "checkbox", "radio", "icon"):
            if role in ("checkbox", "radio"):  # An empty indicator can be too faint to count as drawn.
                drawn = (box[0], min(drawn[1], middle - 6 * unit), drawn[2], max(drawn[3], middle + 6 * unit))
            box = overlap(grow(drawn, 2 * unit, 2 * unit), box)
        element["box"] = box
        if role == "button":
            element["shows_text"] |= self.has_words(name, box, toolbar)
            element["name"] = name or element["description"]
        elif role == "field":
            element["shows_text"] = bool(drawn) and drawn[0] < (box[0] + box[2]) / 2
        elif role in ("checkbox", "radio"):
            element["shows_text"] = box[2] - box[0] > 1.5 * (box[3] - box[1])
        elif role not in ("icon", "slider", "switch"):
            element["shows_text"] = bool(name) or role in ("document", "dropdown")
        return True

    def has_words(self, name: str, box: Box, toolbar: bool) -> bool:
        """A button has a name whether or not it shows it, so judge by the shape of what is drawn."""
        # The button's frame may lie well inside its box, so measure across edges that the frame lacks.
        margin = min((box[2] - box[0]) // 4, 10 * self.scale)
        rows = edges(self.grey, grow(box, -margin, -2), (1, 0))
        columns = rows and edges(self.grey, (box[0] + 3, rows[1] - 1, box[2] - 3, rows[3] + 1), (0, 1))
        if not columns:
            return False
        width, height = (columns[2] - columns[0]) / self.scale, (rows[3] - rows[1]) / self.scale
        if not name or width < 3.8 * min(len(name), 16) - 2:
            return False
        if not toolbar and len(name) <= 3 and height <= 15:
            return True
        if height >= 34:  # Words under an icon.
            return True
        if width <= (25 if toolbar else 18):  # Flat icons, such as the arrows of Undo and Redo.
            return False
        return width > 1.5 * height if height <= 15 else width > height + 4.5 * min(len(name), 16) + 4
