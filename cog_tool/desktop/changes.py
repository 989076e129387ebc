"""Waits for the screen to settle after an action, and says what it changed."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable

import cv2
import numpy as np

from cog_tool.desktop.capture import Capture
from cog_tool.desktop.guards import CARET_WIDTH, NOISE_LEVELS
from cog_tool.desktop.system import Window, open_system
from cog_tool.geometry import Box

REACTION_SECONDS, LONGEST_SECONDS = 0.5, 2.5
# How long the screen must hold still: after windows changed, after pixels did, and if a dialog may close.
STILL_SECONDS, CALM_SECONDS, CLOSING_SECONDS = 0.1, 0.25, 0.9
_POLL_SECONDS = 0.02
UNCHANGED = "nothing changed"


def changed_area(before: Capture, after: Capture) -> Box | None:
    """In desktop coordinates. A blinking caret is no change."""
    old, new = before.shot, after.shot
    if (old.region, old.image.size) != (new.region, new.image.size):
        return new.region
    difference = cv2.absdiff(np.asarray(old.image), np.asarray(new.image))
    changed = cv2.bitwise_not(cv2.inRange(difference, np.zeros(3), np.full(3, float(NOISE_LEVELS))))
    area = new.frame.box_to_outer(Box.from_xywh(*cv2.boundingRect(changed)))
    return area if area.width > CARET_WIDTH else None


def settle(
    before: Capture, look: Callable[[], Capture], cancelled: threading.Event, patience: float, answering: bool
) -> Capture:
    """`patience` is how long the first reaction may take. `answering` is for input that may end a dialog."""
    started = changed_at = time.monotonic()
    last, reacted = before, False
    # GTK draws the default button pressed, and rests, well before its dialog closes.
    closing = answering and any(window.parent for window in before.shown)
    while True:
        with open_system() as system:
            system.catch_up()  # A busy application is still, but not finished.
            focused = system.active_window() is not None
        now = look()
        if changed_area(last, now) or now.shown != last.shown:
            changed_at, reacted = time.monotonic(), True
        if now.shown != before.shown:
            calm = STILL_SECONDS if focused else REACTION_SECONDS  # The focus moves last.
        else:
            calm = CLOSING_SECONDS if closing else min(patience, CALM_SECONDS) if reacted else patience
        last, over = (
            now,
            time.monotonic() - changed_at >= calm or time.monotonic() - started > LONGEST_SECONDS,
        )
        if over or cancelled.wait(_POLL_SECONDS):
            return now


def describe_change(before: Capture, after: Capture) -> str:
    old, new = ({window.id: window for window in each.shown} for each in (before, after))
    opened, closed = (
        [each for key, each in one.items() if key not in other] for one, other in ((new, old), (old, new))
    )
    news = [f"{_name(window)} opened" for window in opened] + [f"{_name(window)} closed" for window in closed]
    news += [
        f"the title is now {_quoted(new[key].title)}"
        for key in new
        if key in old and new[key].title != old[key].title
    ]
    if news:
        return "; ".join(list(dict.fromkeys(news))[:4])
    area = changed_area(before, after)
    return (
        "the region [{:.0f}, {:.0f}, {:.0f}, {:.0f}] changed".format(*area[:2], *area.size)
        if area
        else UNCHANGED
    )


def _name(window: Window) -> str:
    if window.popup or not window.title:
        return "a menu or popup"
    return f"the {'dialog' if window.parent else 'window'} {_quoted(window.title)}"


def _quoted(title: str) -> str:
    return json.dumps(title[:120], ensure_ascii=False)
