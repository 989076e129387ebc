"""Any Hugging Face vision-language model, asked one page at a time."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from pydantic import PositiveInt
from transformers import AutoModelForImageTextToText, AutoProcessor, GenerationConfig

from cog_tool.config import Record, validated
from cog_tool.errors import InputError
from cog_tool.files import digest_of, write_text
from cog_tool.gelab import grammar
from cog_tool.gelab.pages import SEEN_SIDE, seen
from cog_tool.gelab.policies import Turn
from cog_tool.gelab.rewards import decode_reply
from cog_tool.gelab.world_files import read_one_value

PROMPTING_FILE = "gelab.json"


class Prompting(Record):
    """Kept beside the weights, so that a model is asked as it was trained."""

    side: PositiveInt = SEEN_SIDE
    system_prompt: str = grammar.SYSTEM_PROMPT
    max_reply_tokens: PositiveInt = 128

    def conversation(self, prompt: str) -> list[dict[str, Any]]:
        system = [{"role": "system", "content": [{"type": "text", "text": self.system_prompt}]}]
        parts = [{"type": "image"}, {"type": "text", "text": prompt.replace(grammar.IMAGE, "")}]
        return [*(system if self.system_prompt else ()), {"role": "user", "content": parts}]

    def save(self, folder: Path) -> None:
        write_text(folder / PROMPTING_FILE, json.dumps(self.model_dump(), indent=1) + "\n")


def identity_of(source: str) -> str:
    """A folder goes by its weights, so that it may be moved but not replaced."""
    weights = sorted(Path(source).expanduser().glob("*.safetensors"))
    return digest_of("", weights) if weights else source


def _whole_model(name: str, dtype: torch.dtype) -> Any:
    """A LoRA run's checkpoint holds only its adapter."""
    if not Path(name, "adapter_config.json").exists():
        return AutoModelForImageTextToText.from_pretrained(name, dtype=dtype)
    base = _whole_model(read_one_value(Path(name, "adapter_config.json"))["base_model_name_or_path"], dtype)
    return PeftModel.from_pretrained(base, name).merge_and_unload()


@dataclass
class Vlm:
    model: Any
    processor: Any
    prompting: Prompting

    @classmethod
    def load(cls, source: str, bf16: bool, processor: Mapping[str, Any] = {}, **prompting: Any) -> Vlm:
        """From a folder or a hub id. A `prompting` value that is None is not given."""
        folder = Path(source).expanduser()
        # A checkpoint in the middle of a run lies inside the run's folder.
        notes = next(
            (each for place in (folder, folder.parent) if (each := place / PROMPTING_FILE).exists()), None
        )
        known = read_one_value(notes) if notes and folder.is_dir() else {}
        given = {name: value for name, value in prompting.items() if value is not None}
        name = str(folder.absolute()) if folder.is_dir() else source
        try:
            model = _whole_model(name, torch.bfloat16 if bf16 else torch.float32)
            prepare = AutoProcessor.from_pretrained(name, **processor)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, ImportError) as error:
            reason = " ".join(str(error).split())[:300]
            raise InputError(f"cannot load {source!r} as a vision-language model: {reason}") from None
        return cls(model, prepare, validated(Prompting, known | given, str(notes or "options")))

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.processor.save_pretrained(folder)
        self.prompting.save(folder)

    def inputs(self, turns: Sequence[Turn]) -> dict[str, Any]:
        conversations = [self.prompting.conversation(turn.prompt) for turn in turns]
        encoded = self.processor(
            text=self.processor.apply_chat_template(conversations, add_generation_prompt=True),
            images=[[seen(turn.image, self.prompting.side)] for turn in turns],
            padding=True,
            padding_side="left",
            add_special_tokens=False,
            return_tensors="pt",
        )
        return dict(encoded.to(self.model.device, self.model.dtype))

    @torch.no_grad()
    def sample(self, turns: Sequence[Turn], temperature: float, top_k: int = 0) -> list[list[int]]:
        """The tokens of each reply, up to and including the one that ends it."""
        tokenizer, inputs = self.processor.tokenizer, self.inputs(turns)
        ends = {
            tokenizer.eos_token_id,
            *torch.tensor(self.model.generation_config.eos_token_id or []).view(-1).tolist(),
        }
        sampling = {"do_sample": True, "temperature": temperature, "top_k": top_k, "top_p": 1.0}
        config = GenerationConfig(  # type: ignore[no-untyped-call]
            **(sampling if temperature else {"do_sample": False}),
            max_new_tokens=self.prompting.max_reply_tokens,
            eos_token_id=list(ends),
            pad_token_id=tokenizer.pad_token_id,
            repetition_penalty=1.0,
            use_cache=True,
            suppress_tokens=self.image_tokens,
        )
        rows = self.model.generate(**inputs, generation_config=config)[
            :, inputs["input_ids"].shape[1] :
        ].tolist()
        return [row[: next((at + 1 for at, token in enumerate(row) if token in ends), None)] for row in rows]

    @property
    def image_tokens(self) -> list[int]:
        """In a reply, one of these would be taken for a picture that is not there."""
        ids = (getattr(self.model.config, f"{kind}_token_id", None) for kind in ("image", "video"))
        return [each for each in ids if each is not None]

    def text_of(self, tokens: Sequence[int]) -> str:
        return decode_reply(self.processor.tokenizer, tokens)
