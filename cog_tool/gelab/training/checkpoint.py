"""A local model as a policy."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence
from typing import Any

import torch

from cog_tool.gelab.policies import Turn
from cog_tool.gelab.training.vlm import Vlm, identity_of


class Checkpoint:
    """Turns that wait at the same time are answered in one batch."""

    def __init__(self, source: str | os.PathLike[str], lanes: int = 16, **prompting: Any) -> None:
        """`source` is a folder or a hub id. `prompting` overrides its `side` and `system_prompt`."""
        self._vlm = Vlm.load(os.fspath(source), torch.cuda.is_available(), **prompting)
        self._vlm.model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()
        self._waiting: list[tuple[Turn, asyncio.Future[str]]] = []
        self._answering: asyncio.Task[None] | None = None
        self.lanes = lanes
        self.identity = {
            "policy": "checkpoint",
            "model": os.fspath(source),
            "weights": identity_of(os.fspath(source)),
            **self._vlm.prompting.model_dump(),
        }

    async def reply(self, turn: Turn) -> str:
        answer: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._waiting.append((turn, answer))
        if not self._answering or self._answering.done():
            self._answering = asyncio.create_task(self._answer_all())
        return await answer

    async def _answer_all(self) -> None:
        while self._waiting:
            # Those just answered come back with their next turn, or make way for others.
            for _ in range(8):
                await asyncio.sleep(0)
            temperature = self._waiting[0][0].temperature
            batch = [each for each in self._waiting if each[0].temperature == temperature]
            self._waiting = [each for each in self._waiting if each[0].temperature != temperature]
            turns, answers = zip(*batch, strict=True)
            try:
                replies = await asyncio.to_thread(self._replies, turns)
            except Exception as error:
                for answer in (each for each in answers if not each.cancelled()):
                    answer.set_exception(error)
                continue
            for answer, reply in zip(answers, replies, strict=True):
                if not answer.cancelled():
                    answer.set_result(reply)

    def _replies(self, turns: Sequence[Turn]) -> list[str]:
        torch.manual_seed(turns[0].seed)
        return [self._vlm.text_of(tokens) for tokens in self._vlm.sample(turns, turns[0].temperature)]
