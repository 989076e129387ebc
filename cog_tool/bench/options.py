"""How a run is carried out, and the settings that make it the run it is."""

from __future__ import annotations

import hashlib
import json
import re
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from cog_tool.bench.distortions import Distortion
from cog_tool.bench.suites import Suite
from cog_tool.chain.chain import Chain
from cog_tool.chain.runner import Link
from cog_tool.files import digest_of
from cog_tool.models.grounder import ModelGrounder

_SHARD = re.compile(r"([1-9]\d{0,5})/([1-9]\d{0,5})")


class RunOptions(Distortion):
    protocol: Literal["point", "rec", "reg"] = "point"
    limit: int | None = Field(default=None, ge=1)
    shard: str | None = None
    concurrency: int | None = Field(default=None, ge=1, le=256)
    max_cost: float | None = Field(default=None, gt=0)
    overwrite: bool = False
    progress: bool = False

    @model_validator(mode="after")
    def _check_shard(self) -> Self:
        match = _SHARD.fullmatch(self.shard or "1/1")
        if not match or int(match[1]) > int(match[2]):
            raise ValueError("a shard is K/N, such as 1/4, with K from 1 to N")
        return self

    @property
    def share(self) -> slice:
        number, count = map(int, (self.shard or "1/1").split("/"))
        return slice(number - 1, None, count)


def run_settings(chain: Chain, suite: Suite, options: RunOptions) -> dict[str, Any]:
    """All that can change an answer or its score. Timeouts, concurrency, limits and keys are left out."""
    found_only = suite.has_negatives and options.protocol == "point"
    settings = {
        "protocol": options.protocol,
        "scored": "found" if found_only else "best_guess",
        "source": {"name": suite.name, "content": suite.content_digest()},
        "suite": {"cases": len(suite.cases), "bbox_format": suite.bbox_format, "digest": suite.digest()},
        "chain": {
            "mode": chain.mode,
            "stop": chain.plan.stop,
            "steps": [_describe(link) for link in chain.links],
            **chain.settings.model_dump(include={"hint", "answer", "local_confidence", "extra_body"}),
        },
        "distortion": options.model_dump(include={"blur", "mask", "seed"})
        if options.blur or options.mask
        else None,
        "shard": options.shard,
        "destinations": sorted(
            {link.grounder.destination for link in chain.links if link.grounder.destination}
        ),
    }
    plain: dict[str, Any] = json.loads(json.dumps(settings, default=str))
    return plain


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def _describe(link: Link) -> dict[str, Any]:
    grounder = link.grounder
    step = {"grounder": grounder.name, "view": link.step.view, "feedback": link.step.feedback}
    if isinstance(grounder, ModelGrounder):
        profile = digest(grounder.dialect.model_dump(exclude={"match"}))
        return step | {
            "dialect": grounder.dialect.name,
            "profile": profile,
            "max_pixels": grounder.max_pixels,
        }
    from cog_tool.local.runtime import WEIGHTS

    return step | {"weights": digest_of("", sorted(WEIGHTS.iterdir()))[:8]}
