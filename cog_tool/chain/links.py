"""Gives each step of a plan its grounder. Mistakes in the settings surface here, before a byte is sent."""

from __future__ import annotations

from cog_tool.chain.plans import Plan, Step
from cog_tool.chain.runner import Link
from cog_tool.config import Settings
from cog_tool.errors import InputError
from cog_tool.grounder import Grounder


def link_steps(mode: str, plan: Plan, settings: Settings) -> list[Link]:
    steps = _with_models(mode, plan, settings)
    one_model = len({step.model for step in steps if step.model}) == 1
    grounders: dict[Step, Grounder] = {}
    links = []
    for step in steps:
        identity = step.model_copy(update={"view": "screen", "feedback": "none"})
        if identity not in grounders:
            grounders[identity] = _grounder(step, settings, one_model)
        links.append(Link(step, grounders[identity]))
    return links


def _with_models(mode: str, plan: Plan, settings: Settings) -> list[Step]:
    """A step with no model of its own takes `model{n}`, else `model`, else that of the step before."""
    numbered = (settings.model1, settings.model2, settings.model3)
    steps, calls, model = [], 0, None
    for step in plan.steps:
        if step.grounder == "model":
            model = step.model or numbered[min(calls, 2)] or settings.model or model
            if model is None:
                raise InputError(f"mode {mode!r} needs a model: give --model or --model1, or set COG_MODEL")
            step, calls = step.model_copy(update={"model": model}), calls + 1
        steps.append(step)
    return steps


def _grounder(step: Step, settings: Settings, one_model: bool) -> Grounder:
    # Imported here so that each kind of chain loads only its own libraries.
    if step.model is None:
        from cog_tool.local.grounder import LocalGrounder

        return LocalGrounder()

    from cog_tool.models.dialects import all_dialects, choose_dialect
    from cog_tool.models.grounder import ModelGrounder
    from cog_tool.models.providers import resolve_endpoint

    # Among several models, one named dialect cannot be meant for those whose own is known.
    forced = step.dialect or (settings.dialect if one_model else None)
    dialect = choose_dialect(step.model, all_dialects(settings.dialects), forced, settings.dialect)
    if step.base_url or step.provider:
        endpoint = resolve_endpoint(step.model, step.base_url, step.provider, api_key=None)
    else:
        endpoint = resolve_endpoint(step.model, settings.base_url, settings.provider, settings.key)
    return ModelGrounder(
        step.model,
        dialect,
        endpoint,
        step.max_pixels or settings.max_pixels,
        settings.extra_body,
        settings.price,
    )
