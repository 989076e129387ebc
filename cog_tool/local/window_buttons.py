"""A title bar's buttons are tiny and drawn in many ways, but their places say what they are."""

from __future__ import annotations

from collections.abc import Sequence

from cog_tool.local.element import Element, Rows

_FROM_THE_RIGHT = ("close the window", "maximize", "minimize")
_FROM_THE_LEFT = ("close the window", "minimize", "maximize")  # As on macOS.


def note_window_buttons(elements: Sequence[Element], glyph: float) -> None:
    rows = Rows(
        [each for each in elements if each.is_icon and not each.owner and "in_text" not in each.traits], glyph
    )
    for title in elements:
        if title.is_icon or title.is_glyph or not (title.seen["title"] > 0.4 or "title" in title.traits):
            continue
        level = [icon for icon in rows.near(title.box) if icon.box.same_row(title.box)]
        level.sort(key=lambda icon: icon.box.gap(title.box))
        right = _first_cluster([icon for icon in level if icon.box.x1 > title.box.x2], glyph)
        left = _first_cluster([icon for icon in level if icon.box.x2 < title.box.x1], glyph)
        cluster, names = (left, _FROM_THE_LEFT) if len(left) == 3 and not right else (right, _FROM_THE_RIGHT)
        for icon, name in zip(reversed(cluster), names if len(cluster) > 2 else names[:1], strict=False):
            if icon.title_bar is None or icon.box.gap(title.box) < icon.box.gap(icon.title_bar.box):
                icon.window_button, icon.title_bar = name, title


def _first_cluster(icons: Sequence[Element], glyph: float) -> Sequence[Element]:
    """Those beyond a gap may belong to another window."""
    gaps = (at for at in range(1, len(icons)) if icons[at].box.gap(icons[at - 1].box) > 6 * glyph)
    return icons[: next(gaps, len(icons))]
