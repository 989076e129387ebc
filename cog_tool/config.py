"""Settings: arguments first, then COG_* variables, then the user's TOML file."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import platformdirs
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    SecretStr,
    StringConstraints,
    ValidationError,
)

from cog_tool.errors import InputError

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Record(BaseModel):
    """Data that users write. A misspelt key is an error, never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


RecordT = TypeVar("RecordT", bound=BaseModel)


def validated(kind: type[RecordT], data: object, where: str) -> RecordT:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        # Pydantic's own text quotes the values, and one of them may be a key.
        problems = (
            ": ".join(filter(None, [".".join(map(str, each["loc"])), each["msg"]])) for each in error.errors()
        )
        raise InputError(f"{where}: {'; '.join(problems)}") from None


class Settings(Record):
    mode: Text | None = None
    model: Text | None = None
    model1: Text | None = None
    model2: Text | None = None
    model3: Text | None = None
    dialect: Text | None = None
    base_url: Text | None = None
    provider: Text | None = None
    api_key: SecretStr | None = None
    feedback: Text | None = None
    hint: Text | None = None
    answer: Literal["point", "box"] = "point"
    timeout: float = Field(default=120, gt=0, le=86_400)
    min_confidence: Probability = 0.8
    local_confidence: Probability = 0.97
    max_pixels: int | None = Field(default=None, ge=100_000)
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    calibration: Path | None = None
    accessibility: bool = True
    allow_windows: tuple[Text, ...] | None = None
    allow_folders: tuple[Path, ...] = ()
    audit_log: Path | None = None
    dry_run: bool = False
    extra_body: dict[str, Any] = {}
    chains: dict[str, dict[str, Any]] = {}
    dialects: dict[str, dict[str, Any]] = {}

    @property
    def key(self) -> str | None:
        return self.api_key.get_secret_value() if self.api_key else None


_NOT_TEXT = ("price", "extra_body", "chains", "dialects")
_LISTS = ("allow_windows", "allow_folders")


def config_path() -> Path:
    named = os.environ.get("COG_CONFIG")
    return Path(named) if named else platformdirs.user_config_path("cog-tool", False) / "config.toml"


def load_settings(**options: object) -> Settings:
    """An option that is None is not given."""
    variables: dict[str, object] = {
        name: os.environ.get(f"COG_{name.upper()}") or None
        for name in Settings.model_fields
        if name not in _NOT_TEXT
    }
    variables |= {name: str(variables[name]).split(os.pathsep) for name in _LISTS if variables[name]}
    merged: dict[str, object] = {}
    for where, layer in (
        (str(config_path()), _read_file()),
        ("COG_* variables", variables),
        ("options", options),
    ):
        given = {name: value for name, value in layer.items() if value is not None}
        validated(Settings, given, where)
        merged = _without_superseded(merged, given) | given
    return validated(Settings, merged, "settings")


def _without_superseded(earlier: dict[str, object], later: Mapping[str, object]) -> dict[str, object]:
    """Drop what belonged with a model or a destination that a stronger source replaces."""
    stale: set[str] = set()
    if "model" in later:
        stale |= {"model1", "model2", "model3"}
        if earlier.get("model", later["model"]) != later["model"]:
            stale.add("dialect")
    before, after = ([layer.get("base_url"), layer.get("provider")] for layer in (earlier, later))
    if any(before) and any(after) and before != after:
        stale |= {"base_url", "provider", "api_key"}
    return {name: value for name, value in earlier.items() if name not in stale}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as UTF-8 TOML: {error}") from None


def _read_file() -> dict[str, Any]:
    path = config_path()
    if not path.exists() and not os.environ.get("COG_CONFIG"):
        return {}
    stored = read_toml(path)
    stored.pop("encoder_dir", None)  # Older files may have it; the encoder ships in the wheel.
    return stored
