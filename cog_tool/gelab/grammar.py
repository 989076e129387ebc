"""The published prompts and replies: how they are written and read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from cog_tool.geometry import Point

IMAGE = "<image>"
COMPLETE = "Explain: this is target page.\tAction: complete"
NOTHING = "no"
"""What the history calls a click that hit no icon."""
SYSTEM_PROMPT = (
    "You operate an interface of pages and icons, and see one page at a time. Its name is at the top. "
    '"back" opens the parent page and "home" opens page_0. Points run from (0,0) at the top left to '
    "(1000,1000).\nGiven an instruction and a history, answer with one line: a click, or, on the target "
    "page, the second form.\n"
    "Explain:click NAME icon on PAGE.\tAction: click(start_box='<|box_start|>(x,y)<|box_end|>')\n"
    f"{COMPLETE}\nAsked to click on an icon, answer with the Action part alone. "
    "Asked what is at a point, answer with the icon's name."
)

_NUMBER = r"\d{1,6}"
_POINT = re.compile(rf"\(({_NUMBER}),\s*({_NUMBER})\)")
_ACTION = re.compile(r"(?:^|\t)Action:\s*(\w+)")
_EXPLANATION = re.compile(r"[Ee]xplain:([^\t]*)")
_CLICKED = re.compile(r"click\s+(\S+)\s+icon")
_WELL_FORMED = re.compile(
    r"(<think>.*</think>\s*)?[Ee]xplain:("
    rf"\s?click \S+ icon on \S+\.\tAction: click\(start_box='<\|box_start\|>{_POINT.pattern}<\|box_end\|>'\)"
    r"|\s?this is target page\.\tAction: complete)"
)
_ROUTE = re.compile(r"[Ff]rom (\S+) to (\S+?)\.?(?:\s|$)")


class Reply(NamedTuple):
    action: str | None
    point: Point | None
    explanation: str | None

    @property
    def icon(self) -> str | None:
        """The name that the explanation gives."""
        match = _CLICKED.search(self.explanation or "")
        return match[1] if match else None

    @property
    def click(self) -> Point | None:
        return self.point if self.action == "click" else None

    @property
    def completes(self) -> bool:
        return self.action == "complete"


def without_thinking(text: str) -> str:
    return text.rpartition("</think>")[2].strip()


def read_reply(text: str) -> Reply:
    text = without_thinking(text)
    action, point, explanation = (pattern.search(text) for pattern in (_ACTION, _POINT, _EXPLANATION))
    return Reply(
        action[1] if action else None,
        Point(int(point[1]), int(point[2])) if point else None,
        explanation[1] if explanation else None,
    )


def is_well_formed(text: str) -> bool:
    return _WELL_FORMED.fullmatch(text.strip()) is not None


def read_route(text: str) -> tuple[str, str] | None:
    """The start and target that a task or a prompt names."""
    match = _ROUTE.search(text)
    return (match[1], match[2]) if match else None


def navigation_prompt(start: str, target: str, clicks: Sequence[tuple[str, str]]) -> str:
    """`clicks` are the icons clicked so far, each with its page."""
    history = "".join(f"step{n}: click {icon} icon on {page}." for n, (icon, page) in enumerate(clicks, 1))
    return f"{IMAGE}Instruction: from {start} to {target}. History: {history or 'Null'}"


def grounding_prompt(icon: str) -> str:
    return f"{IMAGE}Click on {icon} in the image."


def caption_prompt(point: Point) -> str:
    return f"{IMAGE}What is the icon at point ({point.x:.0f}, {point.y:.0f}) in the image?"


def click_action(point: Point) -> str:
    return f"Action: click(start_box='<|box_start|>({point.x:.0f},{point.y:.0f})<|box_end|>')"


def click_reply(icon: str, page: str, point: Point) -> str:
    return f"Explain:click {icon} icon on {page}.\t{click_action(point)}"


def is_first_step(prompt: str) -> bool:
    return prompt.rstrip().endswith("History: Null")


def description_of(icon: str, origin: str = "") -> str:
    """An icon as a request to a grounder: by what its picture is called, or else by its own name."""
    if icon in ("back", "home"):
        return f"the {icon} button"
    words = re.findall(r"[^\W\d_]+", PureWindowsPath(origin.removeprefix("mdi6:")).stem)
    return f"the {' '.join(words).lower()} icon" if words else f"the icon named {icon}"


def icon_asked_for(prompt: str) -> str:
    """Empty unless it is a grounding prompt."""
    match = re.search(r"Click on (\S+) in the image", prompt)
    return match[1] if match else ""
