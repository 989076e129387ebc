"""Registers the rewards with ms-swift: pass this file's path as `--external_plugins`.

The `a2b` family reads the world's folder from the variable COG_GELAB_WORLD.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from swift.rewards import ORM, orms

from cog_tool.gelab.rewards import EPISODE_REWARDS, STEP_REWARDS, reward


class _Reward(ORM):  # type: ignore[misc]
    name: str

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._judge = reward(self.name, os.environ.get("COG_GELAB_WORLD") or None)

    def __call__(self, completions: Sequence[str], **columns: Any) -> list[float]:
        # A completion is only the last turn. The earlier ones are in the messages.
        whole = self.name in EPISODE_REWARDS and columns.get("messages")
        return self._judge(whole or completions, **columns)


for _name in (*STEP_REWARDS, *EPISODE_REWARDS):
    orms[_name] = type(_name, (_Reward,), {"name": _name})
