"""What a search returns. Attributes and JSON keys are the same."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass, field
from typing import Any, Literal

from cog_tool.geometry import Box, Point, Size

Status = Literal["found", "ambiguous", "not_found"]


def as_plain(record: Any) -> dict[str, Any]:
    plain: dict[str, Any] = json.loads(json.dumps(dataclasses.asdict(record)))
    return plain


@dataclass(frozen=True)
class Candidate:
    point: Point
    box: Box | None = None
    label: str | None = None
    confidence: float | None = None
    role: str | None = None
    """Such as `button`, `field` or `menu_item`; only the on-device grounder says."""
    enabled: bool | None = None
    checked: bool | None = None
    """These two are known only from a live screen's accessibility tree."""

    @property
    def states(self) -> list[str]:
        ticked = [] if self.checked is None else ["checked" if self.checked else "unchecked"]
        return ticked + ["disabled"] * (self.enabled is False)

    def describe(self, before_acting: bool = False) -> str:
        label = f"{json.dumps(self.label, ensure_ascii=False)} " if self.label else ""
        confidence = "" if self.confidence is None else f", confidence {self.confidence:.2f}"
        states = "".join(f", {'was ' * before_acting}{state}" for state in self.states)
        return f"{label}at ({self.point.x:g}, {self.point.y:g}){states}{confidence}"


@dataclass
class Usage:
    calls: int = 0
    pixels: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """US dollars, where the provider reports it or a price is set."""
    unpriced_calls: int = 0
    """Calls that `cost` leaves out."""

    def price_at(self, price: tuple[float, float] | None) -> None:
        """From dollars per million input and output tokens, if no cost is known yet."""
        if price and self.cost is None and self.input_tokens:
            self.cost = (self.input_tokens * price[0] + self.output_tokens * price[1]) / 1e6
            self.unpriced_calls = 0

    def add(self, other: Usage) -> None:
        self.calls += other.calls
        self.unpriced_calls += other.unpriced_calls
        self.pixels += other.pixels
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        if other.cost is not None:
            self.cost = (self.cost or 0) + other.cost


@dataclass(frozen=True)
class Description:
    instruction: str
    describer: str
    """`local`, or a model id."""
    verified: bool | None = None
    """Whether the on-device grounder finds the same place from it. None for a model's description."""
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class StepRecord:
    grounder: str
    """`local`, or a model id."""
    destination: str | None
    """Where the pixels went; None on the device."""
    view: Box
    image_size: Size
    """The size at which the view was shown."""
    feedback: str
    marks: tuple[Point, ...]
    """The earlier answers that the step was told about."""
    status: Status | Literal["error"]
    point: Point | None
    raw_reply: str | None
    seconds: float


@dataclass(frozen=True)
class Result:
    status: Status
    point: Point | None = None
    box: Box | None = None
    point_normalized: Point | None = None
    confidence: float | None = None
    candidates: list[Candidate] = field(default_factory=list)
    steps: list[StepRecord] = field(default_factory=list)
    degraded: str | None = None
    usage: Usage = field(default_factory=Usage)

    def to_dict(self) -> dict[str, Any]:
        """Plain lists and dicts, exactly as in the JSON."""
        return as_plain(self)

    def summary(self) -> str:
        """A few lines for a person or an agent."""
        if self.status == "found":
            lines = [f"found {self.candidates[0].describe()}"]
        elif self.status == "ambiguous":
            lines = ["ambiguous; the candidates are:"]
            lines += [f"  {rank}. {each.describe()}" for rank, each in enumerate(self.candidates, 1)]
        else:
            lines = ["not found"]
        if self.degraded:
            lines.append(f"degraded: {self.degraded}")
        return "\n".join(lines)
