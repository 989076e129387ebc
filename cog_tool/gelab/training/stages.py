"""Runs one stage of training. The same call resumes a stopped one."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import PrinterCallback, Trainer, TrainingArguments, set_seed
from transformers.utils.logging import disable_progress_bar
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer  # type: ignore[attr-defined]

from cog_tool.errors import InputError
from cog_tool.files import check_output_path, digest_of, write_text
from cog_tool.gelab.pages import seen
from cog_tool.gelab.records import Step, check_boxes, locate_images, read_steps
from cog_tool.gelab.results import claim
from cog_tool.gelab.rewards import reward, task_in
from cog_tool.gelab.tasks import Task
from cog_tool.gelab.training.multi_turn import MultiTurnTrainer
from cog_tool.gelab.training.settings import TrainSettings
from cog_tool.gelab.training.vlm import PROMPTING_FILE, Vlm, identity_of
from cog_tool.gelab.world import World
from cog_tool.gelab.world_files import load_world, read_one_value
from cog_tool.images import image_size

_VISION = re.compile(r"(^|\.)(vision_\w+|visual)\.")
_MAY_CHANGE = {"output", "world", "pages", "save_steps", "wandb", "progress", "activation_checkpointing"}
_LOG = "log.json"


def train(settings: TrainSettings) -> list[dict[str, float]]:
    """Leaves a whole model in `settings.output`, and returns the log."""
    output = check_output_path(settings.output / _LOG).parent
    records = settings.data / f"{settings.stage}.json" if settings.data.is_dir() else settings.data
    steps = read_steps(records)
    processes = PartialState(cpu=_on_cpu())
    _check(settings, steps, records, processes.num_processes)
    played = _world_and_tasks(settings, steps) if settings.stage == "mt_rl" else None
    images = {} if played else locate_images(steps, records)
    pictures = list(map(played[0].picture_of, played[0].pages)) if played else sorted(images.values())
    for path in pictures:
        image_size(path)  # Names a file that is no picture.
    if processes.is_main_process:
        inputs = {"model": identity_of(settings.model), "data": digest_of(steps, pictures)}
        present = [path for path in output.glob("*") if path.name not in ("run.json", PROMPTING_FILE)]
        claim(output / "run.json", settings.model_dump(exclude=_MAY_CHANGE) | inputs, present)
    processes.wait_for_everyone()
    if (output / _LOG).exists():
        return list(read_one_value(output / _LOG))
    if not settings.progress:
        disable_progress_bar()  # type: ignore[no-untyped-call]
    set_seed(settings.seed)
    vlm = _trainable(settings)
    if played:
        tasks_a_step = settings.batch_size * settings.accumulation // settings.generations
        per_step: dict[str, Any] = {
            "per_device_train_batch_size": tasks_a_step,
            "gradient_accumulation_steps": 1,
        }
        trainer: Trainer = MultiTurnTrainer(
            vlm, *played, settings, TrainingArguments(**_arguments(settings) | per_step)
        )
    else:
        build = _supervised if settings.stage == "sft" else _single_turn
        trainer = build(vlm, _dataset(vlm, steps, images, settings.stage), settings)
    trainer.remove_callback(PrinterCallback)
    if processes.is_main_process:
        vlm.prompting.save(output)
    trainer.train(resume_from_checkpoint=_last_checkpoint(output))
    _save(trainer, vlm, settings)
    return trainer.state.log_history


def _on_cpu() -> bool:
    return not torch.accelerator.is_available()


def _check(settings: TrainSettings, steps: Sequence[Step], records: Path, processes: int) -> None:
    if settings.wandb and not find_spec("wandb"):
        raise InputError("--wandb needs its client: pip install wandb")
    if settings.stage == "st_rl":
        check_boxes(steps, records)
        prompts = processes * settings.batch_size * settings.accumulation // settings.generations
        if len(steps) < prompts:
            raise InputError(f"{records} holds {len(steps)} records, but one step takes {prompts}")


def _world_and_tasks(settings: TrainSettings, steps: Sequence[Step]) -> tuple[World, list[Task]]:
    assert settings.world
    world, tasks = (
        load_world(settings.world, settings.pages),
        list(dict.fromkeys(task_in(step.prompt) for step in steps)),
    )
    world.check_pictures()
    for page in {page for task in tasks for page in task}:
        world.page(page)
    return world, tasks


def _trainable(settings: TrainSettings) -> Vlm:
    prompting = settings.model_dump(include={"side", "system_prompt", "max_reply_tokens"})
    # Trained weights stay in 32 bits: in 16, an RL step is too small to change them.
    vlm = Vlm.load(
        settings.model, _bf16(settings) and settings.lora_rank > 0, settings.processor, **prompting
    )
    frozen = _VISION.search if settings.freeze_vision else lambda name: False
    for name, weight in vlm.model.named_parameters():
        weight.requires_grad_(not frozen(name))
    if settings.lora_rank:
        head = vlm.model.get_output_embeddings()
        layers = [
            name
            for name, module in vlm.model.named_modules()
            if isinstance(module, torch.nn.Linear) and module is not head and not frozen(name)
        ]
        adapter = LoraConfig(r=settings.lora_rank, lora_alpha=2 * settings.lora_rank, target_modules=layers)
        vlm.model = get_peft_model(vlm.model, adapter)
    return vlm


def _bf16(settings: TrainSettings) -> bool:
    return (
        torch.cuda.is_available() and torch.cuda.is_bf16_supported()
        if settings.bf16 is None
        else settings.bf16
    )


def _arguments(settings: TrainSettings) -> dict[str, Any]:
    recomputes = settings.activation_checkpointing
    return {
        "output_dir": str(settings.output.expanduser()),
        "learning_rate": settings.learning_rate,
        "lr_scheduler_type": settings.schedule,
        "warmup_steps": settings.warmup,
        "per_device_train_batch_size": settings.batch_size,
        "gradient_accumulation_steps": settings.accumulation,
        "num_train_epochs": settings.epochs,
        "max_steps": settings.max_steps or -1,
        "save_steps": settings.save_steps,
        "save_total_limit": 2,
        "logging_steps": max(1, min(10, (settings.max_steps or 1000) // 100))
        if settings.stage == "sft"
        else 1,
        "bf16": _bf16(settings),
        "activation_checkpointing": not _on_cpu() if recomputes is None else recomputes,
        "use_cpu": _on_cpu(),
        "report_to": "wandb" if settings.wandb else "none",
        "disable_tqdm": not settings.progress,
        "remove_unused_columns": False,
        "seed": settings.seed,
    }


def _dataset(vlm: Vlm, steps: Sequence[Step], images: Mapping[str, Path], stage: str) -> Dataset:
    """Rows are made as they are asked for, so that each page is in memory once."""

    def rows(batch: Mapping[str, list[int]]) -> dict[str, list[Any]]:
        chosen = [steps[number] for number in batch["number"]]
        columns: dict[str, list[Any]] = {
            "prompt": [vlm.prompting.conversation(step.prompt) for step in chosen],
            "images": [[seen(images[step.image], vlm.prompting.side)] for step in chosen],
        }
        if stage == "sft":
            said = ([{"type": "text", "text": step.solution}] for step in chosen)
            return columns | {"completion": [[{"role": "assistant", "content": each}] for each in said]}
        return columns | {
            "solution": [step.solution for step in chosen],
            "bbox_norm": [list(step.bbox_norm or ()) for step in chosen],
        }

    return Dataset.from_dict({"number": range(len(steps))}).with_transform(rows)


def _supervised(vlm: Vlm, dataset: Dataset, settings: TrainSettings) -> Trainer:
    config = SFTConfig(**_arguments(settings), max_length=None, completion_only_loss=True)
    return SFTTrainer(vlm.model, config, train_dataset=dataset, processing_class=vlm.processor)


def _single_turn(vlm: Vlm, dataset: Dataset, settings: TrainSettings) -> Trainer:
    config = GRPOConfig(
        **_arguments(settings),
        num_generations=settings.generations,
        temperature=settings.temperature,
        top_k=settings.top_k,
        beta=settings.beta,
        max_completion_length=vlm.prompting.max_reply_tokens,
        generation_kwargs={"suppress_tokens": vlm.image_tokens},
    )
    rewards: list[Any] = [reward(name, tokenizer=vlm.processor.tokenizer) for name in settings.rewards]
    return GRPOTrainer(vlm.model, rewards, config, dataset, processing_class=vlm.processor)


def _last_checkpoint(output: Path) -> str | None:
    """One without its state was cut short. From the final one, the trainer would take a step too many."""
    resumable: dict[int, Path] = {}
    for path in output.glob("checkpoint-*/trainer_state.json"):
        with contextlib.suppress(InputError):
            state = read_one_value(path)
            resumable |= (
                {state["global_step"]: path.parent} if state["global_step"] < state["max_steps"] else {}
            )
    return str(resumable[max(resumable)]) if resumable else None


def _save(trainer: Trainer, vlm: Vlm, settings: TrainSettings) -> None:
    """An adapter is merged in, so that the next stage, or a server, needs this folder alone."""
    output = settings.output.expanduser()
    if not settings.lora_rank:
        trainer.save_model()
    if trainer.is_world_process_zero():
        if settings.lora_rank:
            vlm.model = vlm.model.merge_and_unload()
            vlm.save(output)
        write_text(output / _LOG, json.dumps(trainer.state.log_history, indent=1) + "\n")
    trainer.accelerator.wait_for_everyone()
