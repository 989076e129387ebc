"""A vision-language model small enough to train from nothing on one core."""

from __future__ import annotations

from pathlib import Path

import torch
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers import (
    Idefics3Config,
    Idefics3ForConditionalGeneration,
    Idefics3ImageProcessorPil,
    Idefics3Processor,
    PreTrainedTokenizerFast,
)

from cog_tool.gelab import grammar
from cog_tool.gelab.training.vlm import Prompting, Vlm
from cog_tool.gelab.world import World
from cog_tool.geometry import Point

SIDE, _PATCH, _MERGED, _WIDTH = 128, 32, 2, 96
_BIN = 50
_END, _REPLY, _UNKNOWN, _PADDING = "<end_of_utterance>", "<reply>", "<unk>", "<pad>"
_SPECIAL = (_PADDING, _UNKNOWN, _END, _REPLY, "<image>", "<fake_token_around_image>", "<global-img>")
_TEMPLATE = (
    "{% for message in messages %}{% if message.role == 'assistant' %}<reply>{% endif %}"
    "{% for part in message.content %}{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}"
    "{% if message.role == 'assistant' %}<end_of_utterance>{% endif %}{% endfor %}"
    "{% if add_generation_prompt %}<reply>{% endif %}"
)


def _tokenizer(world: World) -> PreTrainedTokenizerFast:
    """One token for each page, icon and band of coordinates, and for each fixed stretch between them."""
    names = list(dict.fromkeys(icon.name for page in world.pages.values() for icon in page.icons))
    bands = [str(middle) for middle in range(_BIN // 2, 1000, _BIN)]
    page, icon, point = world.root, names[0], Point(_BIN // 2, _BIN // 2)
    examples = (
        grammar.navigation_prompt(page, page, []),
        grammar.click_reply(icon, page, point),
        grammar.click_action(point),
        grammar.grounding_prompt(icon),
        grammar.caption_prompt(point),
        grammar.COMPLETE,
    )
    tidying = normalizers.Sequence(
        [
            # Given its start or its history, so small a model learns routes by heart and never looks.
            normalizers.Replace(Regex(r"from \S+ |\. History:.*"), ""),
            *(
                normalizers.Replace(Regex(rf"(?<=[(, ]|[(, ]\d){digits}(?=[,)])"), band)
                for digits, band in ((r"[0-4]\d", "25"), (r"[5-9]\d", "75"))
            ),
        ]
    )
    cutting = pre_tokenizers.Split(Regex(r"[\w-]+_\d+|\b(back|home)\b|\d+"), "isolated")
    stretches = (
        piece
        for text in examples
        for piece, _ in cutting.pre_tokenize_str(tidying.normalize_str(text.removeprefix(grammar.IMAGE)))
    )
    words = dict.fromkeys([*_SPECIAL, *world.pages, *names, *bands, *stretches])
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, _UNKNOWN))
    tokenizer.normalizer, tokenizer.pre_tokenizer, tokenizer.decoder = tidying, cutting, decoders.Fuse()
    tokenizer.add_special_tokens(list(_SPECIAL))
    return PreTrainedTokenizerFast(  # type: ignore[no-untyped-call]
        tokenizer_object=tokenizer, pad_token=_PADDING, unk_token=_UNKNOWN, eos_token=_END
    )


def write_tiny_model(world: World, folder: Path, seed: int = 0) -> None:
    """An untrained Idefics3 for a compact world. It is told only the target, and must see where it is."""
    tokenizer = _tokenizer(world)
    size = {"longest_edge": SIDE}
    pictures = Idefics3ImageProcessorPil(
        size=size, max_image_size=size, do_image_splitting=False, do_resize=False, image_mean=[1.0] * 3
    )
    processor = Idefics3Processor(pictures, tokenizer, (SIDE // _PATCH // _MERGED) ** 2, _TEMPLATE)
    ids = {
        "pad_token_id": tokenizer.pad_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "bos_token_id": None,
    }
    config = Idefics3Config(  # type: ignore[call-arg]
        vision_config={
            "hidden_size": _WIDTH // 2,
            "intermediate_size": _WIDTH,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "image_size": SIDE,
            "patch_size": _PATCH,
        },
        text_config={
            "model_type": "llama",
            "vocab_size": len(tokenizer),
            "hidden_size": _WIDTH,
            "intermediate_size": 2 * _WIDTH,
            "num_hidden_layers": 3,
            "num_attention_heads": 4,
            **ids,
        },
        image_token_id=_SPECIAL.index("<image>"),
        scale_factor=_MERGED,
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(seed)
    model = Idefics3ForConditionalGeneration(config)
    Vlm(model, processor, Prompting(side=SIDE, system_prompt="", max_reply_tokens=12)).save(folder)
