"""What a training run is told: by a recipe, then by options."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from cog_tool.config import Record, read_toml, validated
from cog_tool.errors import InputError
from cog_tool.gelab.episode import MAX_TURNS
from cog_tool.gelab.rewards import EPISODE_REWARDS, STEP_REWARDS

STAGES = ("sft", "st_rl", "mt_rl")
RECIPES = Path(__file__).with_name("recipes")
_DEFAULTS: dict[str, dict[str, Any]] = {
    "sft": {"learning_rate": 1e-5, "schedule": "cosine", "warmup": 0.05},
    "st_rl": {
        "rewards": ("web_action_match", "web_coordinate_match_bbox", "web_intent_match", "format_constraint")
    },
    "mt_rl": {"rewards": ("a2b",)},
}


class TrainSettings(Record):
    stage: Literal["sft", "st_rl", "mt_rl"]
    model: str
    data: Path
    output: Path
    world: Path | None = None
    pages: Path | None = None
    lora_rank: NonNegativeInt = 0
    freeze_vision: bool = True
    learning_rate: PositiveFloat = 1e-6
    schedule: Literal["constant_with_warmup", "linear", "cosine"] = "constant_with_warmup"
    warmup: float = Field(default=0, ge=0, lt=1)
    batch_size: PositiveInt = 8
    """Sequences in one pass on one device."""
    accumulation: PositiveInt = 1
    epochs: PositiveFloat = 1
    max_steps: PositiveInt | None = None
    save_steps: PositiveInt = 200
    generations: int = Field(default=8, ge=2)
    temperature: PositiveFloat = 1.2
    top_k: NonNegativeInt = 8
    beta: float = Field(default=0.04, ge=0)
    rewards: tuple[str, ...] = ()
    max_turns: int = Field(default=MAX_TURNS, ge=2)
    max_reply_tokens: PositiveInt | None = None
    side: int | None = Field(default=None, ge=16, le=4096)
    system_prompt: str | None = None
    """These three default to what the model was last trained with."""
    processor: dict[str, Any] = Field(default_factory=dict)
    bf16: bool | None = None
    activation_checkpointing: bool | None = None
    """These two default to on with a GPU."""
    wandb: bool = False
    progress: bool = True
    seed: int = Field(default=0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _check(self) -> Self:
        offered = {"sft": (), "st_rl": STEP_REWARDS, "mt_rl": EPISODE_REWARDS}[self.stage]
        if self.stage == "sft":
            if self.rewards:
                raise ValueError("sft takes no rewards")
            return self
        if not self.rewards or not set(self.rewards) <= set(offered):
            raise ValueError(f"the rewards of {self.stage} are among {', '.join(offered)}")
        if self.stage == "mt_rl" and self.world is None:
            raise ValueError("mt_rl plays in the simulator, so it needs --world")
        if self.batch_size * self.accumulation % self.generations:
            raise ValueError("batch_size times accumulation must be a multiple of generations")
        return self


def train_settings(stage: str, recipe: str | Path | None = None, **options: Any) -> TrainSettings:
    """A recipe is TOML: top-level keys hold for every stage, and a stage's own table for that alone."""
    stage = stage.replace("-", "_")
    if stage not in STAGES:
        raise InputError(f"there is no stage {stage!r}; choose from {', '.join(STAGES)}")
    written = read_recipe(recipe) if recipe else {}
    own = {name: written.pop(name, {}) for name in STAGES}[stage]
    if not isinstance(own, dict):
        raise InputError(f"{recipe}: {stage} must be a table")
    given = {name: value for name, value in options.items() if value is not None}
    return validated(
        TrainSettings, {**_DEFAULTS[stage], **written, **own, **given, "stage": stage}, "training"
    )


def read_recipe(recipe: str | Path) -> dict[str, Any]:
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    path = shipped.get(str(recipe), Path(recipe).expanduser())
    if not path.exists():
        raise InputError(
            f"there is no recipe {str(recipe)!r}; give a TOML file or one of {', '.join(shipped)}"
        )
    return read_toml(path)
