"""Chains as data, and the five built-in modes."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, model_validator

from cog_tool.chain.marks import FEEDBACK
from cog_tool.config import Record, Settings, Text, validated
from cog_tool.errors import InputError

View = Literal["screen", "zoom", "rivals"]
MAX_STEPS = 12


class Step(Record):
    grounder: Literal["local", "model"] = "model"
    view: View = "screen"
    feedback: str = "none"
    model: Text | None = None
    """Without it, the nth model step takes `model{n}` from the settings."""
    dialect: Text | None = None
    base_url: Text | None = None
    provider: Text | None = None
    max_pixels: int | None = Field(default=None, ge=100_000)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.feedback not in FEEDBACK:
            raise ValueError(f"there is no feedback {self.feedback!r}; choose from {', '.join(FEEDBACK)}")
        if self.grounder == "local" and self.model_fields_set - {"grounder", "view"}:
            raise ValueError("a local step takes only a view")
        return self


class Plan(Record):
    steps: tuple[Step, ...] = Field(min_length=1, max_length=MAX_STEPS)
    stop: Literal["last", "agreement"] = "last"


_LOCAL = Step(grounder="local")
PRESETS = {
    "local": Plan(steps=(_LOCAL,)),
    "single": Plan(steps=(Step(),)),
    "dual": Plan(steps=(Step(), Step(feedback="large_disc"))),
    "triple": Plan(steps=(Step(), Step(feedback="disc_square"), Step(feedback="disc_square"))),
    "adaptive": Plan(
        steps=(_LOCAL, Step(), Step(view="zoom"), Step(view="rivals", feedback="rivals")),
        stop="agreement",
    ),
}


def choose_plan(settings: Settings, plan: Plan | None = None) -> tuple[str, Plan]:
    """The mode's name and its plan, with the user's feedback variant in every step that has one."""
    names_a_model = any((settings.model, settings.model1, settings.model2, settings.model3))
    mode = "custom" if plan else settings.mode or ("adaptive" if names_a_model else "local")
    if plan is None and mode in settings.chains:
        plan = validated(Plan, settings.chains[mode], f"chain {mode!r}")
    plan = plan or PRESETS.get(mode)
    if plan is None:
        raise InputError(f"there is no mode {mode!r}; choose from {', '.join([*PRESETS, *settings.chains])}")
    if settings.feedback:
        validated(Step, {"feedback": settings.feedback}, "options")
        change = {"feedback": settings.feedback}
        steps = tuple(
            step if step.feedback == "none" else step.model_copy(update=change) for step in plan.steps
        )
        plan = Plan(steps=steps, stop=plan.stop)
    return mode, plan
