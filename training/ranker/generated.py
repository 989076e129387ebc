"""Requests made from a screen's own labels and geometry, for what written ones rarely cover."""

from __future__ import annotations

import functools
import random
import re
from collections import defaultdict
from collections.abc import Iterator

from cog_tool.geometry import Box
from cog_tool.local.colours import COLOURS, colours_in
from cog_tool.local.words import SMALL_WORDS, words_of
from training.lexicon import load_concepts
from training.ranker.cases import Case
from training.screens.corpus import Screen

_NOUNS = {
    "button": ["button"], "menu": ["menu"], "menu_item": ["menu item", "option"], "tab": ["tab"],
    "checkbox": ["checkbox", "option"], "radio": ["radio button", "option"], "switch": ["switch", "toggle"],
    "dropdown": ["dropdown", "combo box"], "slider": ["slider"], "field": ["field", "box", "input"],
    "link": ["link"], "item": ["item", "entry"], "header": ["column header", "column"],
}  # fmt: skip
_FORMS = (
    "{name}", "{name}", "{lower}", "click {name}", 'click "{name}"', "the {name} {noun}", "{lower} {noun}",
    "Click on the '{name}' {noun}.", "select {name}", "press {name}", "{typo}", "the {typo} {noun}",
    'That is done, so next I will click the "{name}" {noun} to go on with the task.',
)  # fmt: skip
_FORMS_BY_ROLE = {
    "header": ("sort by {name}", "sort the list by the {name} column", "order the rows by {lower}"),
    "tab": ("switch to the {name} view", "show the {name} settings", "go to {name}"),
    "item": (
        "Double-click {name}",
        "open the {name} section",
        "Expand {name}",
        "show {lower}",
        "select the {lower} one",
    ),
    "checkbox": (
        "turn on {lower}",
        "untick {name}",
        "make sure {name} is enabled",
        "toggle the {lower} setting",
    ),
    "menu_item": (
        "That means choosing {name} in the open menu.",
        "pick {lower} from the list",
        "run the {name} command",
    ),
    "field": (
        "type something into {name}",
        "fill in the {lower}",
        "Click in the {lower} bar to enter a value",
    ),
    "link": ("follow the {name} link", "open {name} to read more", "visit the {lower} page"),
}
_ORDINALS = ("first", "second", "third", "fourth")
_STRANGERS = ("Zoe Marsh", "Quarterly Budget", "Helsinki", "Invoice 7731", "Tomas", "Archive Policy")
_CORNERS = {"top left": (0, 0), "top right": (1, 0), "bottom left": (0, 1), "bottom right": (1, 1)}
_COUNTS = {
    "named": 7,
    "described": 2,
    "renamed": 1,
    "absent": 5,
    "anchored": 4,
    "ordered": 3,
    "placed": 2,
    "coloured": 2,
}

Made = Iterator[tuple[str, dict | None]]


def generated_cases(screen: Screen) -> list[Case]:
    maker, cases = _Maker(screen), []
    for kind, count in _COUNTS.items():
        made = list(getattr(maker, kind)())
        for request, target in maker.rng.sample(made, min(count, len(made))):
            cases.append(Case.on(screen, request, target, f"generated, {kind}"))
    return cases


@functools.cache
def _known() -> list[tuple[str, frozenset[str], list[frozenset[str]]]]:
    """Each known label, its words, and those of its synonyms."""
    return [
        (label, _content(label), [_content(other) for other in concept.labels])
        for concept in load_concepts()
        for label in concept.labels[:2]
    ]


def _content(text: str) -> frozenset[str]:
    return frozenset(words_of(text)) - SMALL_WORDS


def _box(element: dict) -> Box:
    return Box(*element["box"])


def _name(element: dict) -> str:
    return re.sub(r"\s*\(.*\)$|\t.*", "", element["name"]).strip().rstrip(".…: ")


class _Maker:
    def __init__(self, screen: Screen) -> None:
        self.rng, self._screen = random.Random(screen.name), screen
        self._all = screen.labels["elements"]
        readable = [each for each in self._all if re.fullmatch(r"[A-Z0-9][^_\n]{1,34}", _name(each))]
        self._controls = [each for each in readable if each["role"] in _NOUNS]
        self._twins = defaultdict(list)
        for control in self._controls:
            self._twins[_name(control)].append(control)
        names = [_name(each) for each in self._all]
        self._anchors = [each for each in readable if each["shows_text"] and names.count(_name(each)) == 1]

    def _noun(self, control: dict) -> str:
        pictured = control["role"] == "button" and not control["shows_text"]
        return self.rng.choice(["icon", "button"] if pictured else _NOUNS[control["role"]])

    def _worded(self, name: str, noun: str, role: str = "") -> str:
        at = self.rng.randrange(1, max(2, len(name) - 2))
        swapped = name[:at] + name[at : at + 2][::-1] + name[at + 2 :]
        typo = swapped if len(name) > 5 and name[at : at + 2].isalpha() else name
        forms = (*_FORMS, *_FORMS_BY_ROLE.get(role, ()) * 3)
        return self.rng.choice(forms).format(name=name, lower=name.lower(), noun=noun, typo=typo)

    def _in_front(self, control: dict) -> bool:
        return any(Box(*box).contains(_box(control).centre) for box in self._screen.labels["overlays"])

    def named(self) -> Made:
        for name, twins in self._twins.items():
            target = self.rng.choice([each for each in twins if self._in_front(each)] or twins)
            if target["role"] != "item" or self.rng.random() < 0.3:
                yield self._worded(name, self._noun(target), target["role"]), target

    def described(self) -> Made:
        for name, (target, *others) in self._twins.items():
            if not others and 2 <= len(target["description"].split()) <= 12 and target["description"] != name:
                yield target["description"].lower(), target

    def renamed(self) -> Made:
        """An icon shows no label, so people call it by any of its usual names."""
        for name, (target, *others) in self._twins.items():
            if not others and target["role"] == "button" and not target["shows_text"]:
                own = _content(name)
                usual = [label for label, words, synonyms in _known() if words != own and own in synonyms]
                if usual:
                    yield self._worded(self.rng.choice(usual).rstrip(".…:"), self._noun(target)), target

    def absent(self) -> Made:
        present = {_content(text) for each in self._all for text in (_name(each), each["description"])} - {
            frozenset()
        }
        shown = {_content(name) for name in self._twins}
        common = frozenset().union(*shown)
        pool = [
            each for each in self.rng.sample(_known(), 1500) if each[1] and not present.intersection(each[2])
        ]
        longer = [label for label, words, _ in pool if any(name and name < words for name in shown)]
        related = [
            label for label, words, _ in pool if words & common and not any(words < name for name in present)
        ]
        others = [label for label, words, _ in pool if not words & common]
        for label in (*longer[:5], *related[:4], *others[:3]):
            yield (
                self._worded(
                    label.rstrip(".…:"), self.rng.choice(["button", "button", "icon", "option", "tab"])
                ),
                None,
            )
        for name, (control, *_) in self.rng.sample(list(self._twins.items()), min(2, len(self._twins))):
            where = self.rng.choice(["in the row of {}", "next to {}", "in the {} dialog"])
            yield f"the {name} {self._noun(control)} {where.format(self.rng.choice(_STRANGERS))}", None

    def anchored(self) -> Made:
        controls = [each for each in self._all if each["role"] in _NOUNS and each["role"] != "item"]
        for control in self.rng.sample(controls, min(40, len(controls))):
            box, name = _box(control), _name(control)
            level = [
                each for each in self._anchors if _box(each).same_row(box) and not _box(each).overlap(box)
            ]
            if not level:
                continue
            twins = self._twins.get(name, ())
            if len(twins) > 1 and sum(_box(each).same_row(box) for each in twins) == 1:
                link = self.rng.choice(["in the row of", "next to", "for"])
                for anchor in level[:2]:
                    yield f"the {name} {self._noun(control)} {link} {_name(anchor)}", control
            anchor = min(level, key=lambda each: _box(each).gap(box))
            beside = [each for each in controls if each is not anchor and _box(each).same_row(_box(anchor))]
            if min(beside, key=lambda each: _box(each).gap(_box(anchor)), default=None) is control:
                side = "right of" if box.x1 > anchor["box"][0] else "left of"
                link = self.rng.choice([side, f"to the {side}", "next to"])
                yield f"the {self._noun(control)} {link} {_name(anchor)}", control

    def ordered(self) -> Made:
        groups = [(f"{name} {self._noun(twins[0])}", twins) for name, twins in self._twins.items()]
        for role, words in (
            ("tab", "tab"),
            ("menu", "entry of the menu bar"),
            ("menu_item", "item of the open menu"),
        ):
            groups.append((words, [each for each in self._all if each["role"] == role]))
        for words, members in groups:
            first = _box(members[0]) if len(members) > 1 else None
            for axis, lined_up in ((0, Box.same_row), (1, Box.same_column)):
                if first and all(lined_up(first, _box(each)) for each in members):
                    line = sorted(members, key=lambda each, axis=axis: each["box"][axis])
                    for ordinal, target in (*zip(_ORDINALS, line, strict=False), ("last", line[-1])):
                        yield f"the {ordinal} {words}", target

    def placed(self) -> Made:
        height, width = self._screen.pixels().shape[:2]
        for name, twins in self._twins.items():
            if not 2 <= len(twins) <= 4:
                continue
            quarters = [
                (int(2 * x / width), int(2 * y / height)) for x, y in (_box(each).centre for each in twins)
            ]
            for corner, quarter in _CORNERS.items():
                if quarters.count(quarter) == 1:
                    target = twins[quarters.index(quarter)]
                    yield f"the {name} {self._noun(target)} at the {corner}", target
            front = [each for each in twins if self._in_front(each) and each["role"] != "menu_item"]
            if len(front) == 1 and len(front[0]["window"]) < 25:
                yield f"{name} in the {self.rng.choice([front[0]['window'], ''])} dialog", front[0]

    def coloured(self) -> Made:
        rgb = self._screen.pixels()
        buttons = [each for each in self._all if each["role"] == "button"]
        shares = [colours_in(rgb, _box(each)) for each in buttons]
        for colour in COLOURS[:-3]:
            ranked = sorted(range(len(buttons)), key=lambda at: -shares[at].get(colour, 0))
            best, second, *_ = *(shares[at].get(colour, 0) for at in ranked), 0, 0
            if best > 0.12 and second < best / 4:
                yield f"the {colour} {self._noun(buttons[ranked[0]])}", buttons[ranked[0]]
