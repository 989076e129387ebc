"""Requests with their right answers: written for the captured screens, or from a suite's folder."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from cog_tool.geometry import Box
from cog_tool.node import Node
from training.screens.corpus import Screen

TRAINING = Path(__file__).parents[1]
_WINDOW_BUTTONS = ("Minimize", "Maximize", "Restore")


@dataclass(frozen=True)
class Case:
    image: Path
    request: str
    box: Box | None
    """None where the target is absent."""
    kind: str
    """`text`, `icon` or `absent`."""
    phrasing: str
    tree: tuple[Node, ...] = ()
    """What a live screen would add."""

    @classmethod
    def on(cls, screen: Screen, request: str, target: dict | None, phrasing: str) -> Case:
        if target is None:
            return cls(screen.path, request, None, "absent", phrasing)
        worded = target["shows_text"] or target["role"] in ("field", "dropdown")
        return cls(screen.path, request, Box(*target["box"]), "text" if worded else "icon", phrasing)

    def is_hit(self, box: Box) -> bool:
        return self.box is not None and self.box.contains(box.centre)


def written_cases(screens: list[Screen]) -> list[Case]:
    """A request is left out if its screen, captured anew, no longer has its target in that place."""
    by_name, cases, lost = {screen.name: screen for screen in screens}, [], 0
    for path in sorted((TRAINING / "requests").glob("*.json")):
        for name, rows in json.loads(path.read_bytes()).items():
            if screen := by_name.get(name):
                places = {(each["role"], *each["box"]): each for each in screen.labels["elements"]}
                kept = [row for row in rows if not row[2:] or tuple(row[2:]) in places]
                lost += len(rows) - len(kept)
                if 2 * len(kept) > len(rows):  # Otherwise it is another screen, and absence is unknown too.
                    cases += [Case.on(screen, row[0], places.get(tuple(row[2:])), row[1]) for row in kept]
    if lost:
        print(f"{lost} written requests no longer match their screens", file=sys.stderr)
    return cases


def with_trees(cases: list[Case], screens: list[Screen]) -> list[Case]:
    trees = {screen.path: _tree(screen) for screen in screens}
    return [replace(case, tree=trees[case.image]) for case in cases]


def _tree(screen: Screen) -> tuple[Node, ...]:
    """Without the window manager's buttons, and web icons' class names, which no real tree has."""
    labels, nodes = screen.labels, []
    for each in labels["elements"]:
        box, name = Box(*each["box"]), each["name"]
        if each["role"] not in ("icon", "title", "document") and name not in _WINDOW_BUTTONS:
            in_front = any(Box(*overlay).contains(box.centre) for overlay in labels["overlays"])
            name = "" if name.islower() and not each["shows_text"] else name
            nodes.append(
                Node(box, each["role"], name, each["description"], not each["disabled"], None, in_front)
            )
    return tuple(nodes)


def suite_cases(folder: Path) -> list[Case]:
    rows = [
        row
        for path in sorted((folder / "annotations").glob("*.json"))
        for row in json.loads(path.read_bytes())
    ]
    return [
        Case(
            folder / "images" / row["img_filename"],
            row["instruction"],
            Box(*row["bbox"]) if "bbox" in row else None,
            (row.get("ui_type") or "text") if "bbox" in row else "absent",
            row.get("phrasing", "label"),
        )
        for row in rows
    ]
