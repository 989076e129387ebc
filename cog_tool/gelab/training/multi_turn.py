"""Multi-turn GRPO. Every turn is a fresh prompt with its own page, and is credited with its episode's result.

Transformers' trainer supplies the loop, checkpoints and logging, and Accelerate the processes.
"""

from __future__ import annotations

import contextlib
import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import torch
from transformers import Trainer, TrainingArguments
from trl.models.utils import unwrap_model_for_generation

from cog_tool.gelab.episode import Episode
from cog_tool.gelab.policies import Turn
from cog_tool.gelab.rewards import EPISODE_REWARDS
from cog_tool.gelab.tasks import Task
from cog_tool.gelab.training.settings import TrainSettings
from cog_tool.gelab.training.vlm import Vlm
from cog_tool.gelab.world import World


class Said(NamedTuple):
    turn: Turn
    tokens: list[int]
    episode: int


class LogChances(NamedTuple):
    overall: torch.Tensor
    as_sampled: torch.Tensor
    """Among the top k. Failures are longer than successes, so most tokens are discouraged; measured against
    every token, that would push the policy into those that are never sampled, and it would decay."""


def advantages_of(rewards: Sequence[float], generations: int) -> list[float]:
    groups = torch.tensor(rewards).view(-1, generations)
    centred = groups - groups.mean(1, keepdim=True)
    return (centred / (groups.std(1, keepdim=True) + 1e-4)).flatten().tolist()


class MultiTurnTrainer(Trainer):
    def __init__(
        self,
        vlm: Vlm,
        world: World,
        tasks: Sequence[Task],
        settings: TrainSettings,
        arguments: TrainingArguments,
    ) -> None:
        """A batch of `arguments` counts tasks, each of which is played `settings.generations` times."""
        super().__init__(vlm.model, arguments, list, tasks, processing_class=vlm.processor)  # type: ignore[arg-type]
        self._vlm, self._world, self._settings = vlm, world, settings
        # Under LoRA, the starting model is this one with its adapter off.
        self._start = copy.deepcopy(vlm.model).eval() if settings.beta and not settings.lora_rank else None
        self._measures: dict[str, list[float]] = defaultdict(list)

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> torch.Tensor:
        settings = self._settings
        episodes = [
            Episode(self._world, Task(*task), settings.max_turns)
            for task in inputs
            for _ in range(settings.generations)
        ]
        model.eval()  # No dropout either when sampling or when scoring, so that the two agree.
        with unwrap_model_for_generation(model, self.accelerator) as unwrapped:
            said = self._play(replace(self._vlm, model=unwrapped), episodes)
        rewards = [sum(EPISODE_REWARDS[name](episode) for name in settings.rewards) for episode in episodes]
        advantages = advantages_of(rewards, settings.generations)
        self._note(
            reward=fmean(rewards), success=fmean(each.succeeded for each in episodes), replies=len(said)
        )
        model.train()
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.eval()
        return self._learn(model, said, advantages)

    def _play(self, vlm: Vlm, episodes: Sequence[Episode]) -> list[Said]:
        said, size = [], self._settings.batch_size
        while playing := [number for number, episode in enumerate(episodes) if not episode.over]:
            for numbers in (playing[at : at + size] for at in range(0, len(playing), size)):
                turns = [Turn(episodes[n].prompt, self._world.picture_of(episodes[n].page)) for n in numbers]
                replies = vlm.sample(turns, self._settings.temperature, self._settings.top_k)
                for number, turn, tokens in zip(numbers, turns, replies, strict=True):
                    episodes[number].act(vlm.text_of(tokens))
                    said.append(Said(turn, tokens, number))
        return said

    def _learn(self, model: Any, said: Sequence[Said], advantages: Sequence[float]) -> torch.Tensor:
        """Processes play episodes of different lengths, but must all make the same number of passes."""
        device, beta = self.accelerator.device, self._settings.beta
        counts = self.accelerator.gather(
            torch.tensor([[len(said), sum(len(each.tokens) for each in said)]], device=device)
        )
        passes = -(-int(counts[:, 0].max()) // self._settings.batch_size)
        tokens_each = counts[:, 1].sum() / len(counts)  # Gradients are averaged over processes.
        total = torch.zeros((), device=device)
        for number in range(passes):
            part = said[number * len(said) // passes : (number + 1) * len(said) // passes]
            chosen = part or said[:1]
            inputs, mask = self._with_replies(chosen)
            drift_from = self._starting_log_chances(inputs, mask) if beta else None
            log_chances = self._log_chances(model, inputs, mask)
            credit = torch.tensor([advantages[each.episode] for each in chosen], device=device)[:, None]
            # One update for each batch of episodes, so GRPO's ratio is 1 and there is nothing to clip.
            losses = -credit * (log_chances.as_sampled - log_chances.as_sampled.detach()).exp()
            if drift_from is not None:
                losses = losses + beta * ((gap := drift_from - log_chances.overall).exp() - gap - 1)
            loss = (losses * mask).sum() / tokens_each * bool(part)
            self.accelerator.backward(loss)
            total += loss.detach()
        return total

    def _with_replies(self, said: Sequence[Said]) -> tuple[dict[str, Any], torch.Tensor]:
        inputs = self._vlm.inputs([each.turn for each in said])
        padding, shape = self._vlm.processor.tokenizer.pad_token_id, inputs["input_ids"].shape
        longest = max(len(each.tokens) for each in said)
        replies = inputs["input_ids"].new_tensor(
            [each.tokens + [padding] * (longest - len(each.tokens)) for each in said]
        )
        mask = replies.new_tensor([[at < len(each.tokens) for at in range(longest)] for each in said])
        endings = {"input_ids": replies, "attention_mask": mask}
        for name, value in inputs.items():
            if name in endings or (name.endswith("type_ids") and value.shape == shape):
                inputs[name] = torch.cat([value, endings.get(name, torch.zeros_like(mask))], 1)
        return inputs, mask

    def _log_chances(self, model: Any, inputs: dict[str, Any], mask: torch.Tensor) -> LogChances:
        length, top_k = mask.shape[1], self._settings.top_k
        logits = model(**inputs, use_cache=False, logits_to_keep=length + 1).logits[:, -length - 1 : -1]
        logits = logits.float() / self._settings.temperature
        chosen = logits.gather(2, inputs["input_ids"][:, -length:, None])[..., 0]
        offered = logits.topk(min(top_k, logits.shape[2])).values if top_k else logits
        return LogChances(*((chosen - among.logsumexp(2)) * mask for among in (logits, offered)))

    @torch.no_grad()
    def _starting_log_chances(self, inputs: dict[str, Any], mask: torch.Tensor) -> torch.Tensor:
        with contextlib.nullcontext() if self._start else self._vlm.model.disable_adapter():
            return self._log_chances(self._start or self._vlm.model, inputs, mask).overall

    def _note(self, **measures: float) -> None:
        gathered = self.accelerator.gather(
            torch.tensor([list(measures.values())], device=self.accelerator.device)
        )
        for name, value in zip(measures, gathered.mean(0).tolist(), strict=True):
            self._measures[name].append(value)

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        super().log(logs | {name: fmean(values) for name, values in self._measures.items()}, start_time)
        self._measures.clear()
