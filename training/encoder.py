"""Tunes all-MiniLM-L6-v2 to match what people ask for with what controls are called."""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional

from cog_tool.hub import hub_client
from cog_tool.local.encoder import plain_text
from training.fitting import export, fit
from training.lexicon import Concept, load_concepts, pick, wrapped

BASE, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
STEPS, RUNS, RUN_LENGTH = 1100, 32, 4
TUNED_SHARE = 0.8  # Averaging with the original keeps its knowledge of words that the phrases lack.
_WIDTH, _HEADS, _LAYERS, _LONGEST = 384, 12, 6, 128
_RENAMED = {
    "embeddings.word_embeddings": "words", "embeddings.position_embeddings": "positions",
    "embeddings.LayerNorm": "norm", "encoder.layer": "layers", "attention.self.": "",
    "attention.output.dense": "mixed", "attention.output.LayerNorm": "first_norm",
    "intermediate.dense": "wide", "output.dense": "narrow", "output.LayerNorm": "second_norm",
}  # fmt: skip


def _base_file(name: str) -> str:
    return hub_client().hf_hub_download(BASE, name, revision=REVISION, token=False)


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mixed = (nn.Linear(_WIDTH, _WIDTH) for _ in range(4))
        self.wide, self.narrow = nn.Linear(_WIDTH, 4 * _WIDTH), nn.Linear(4 * _WIDTH, _WIDTH)
        self.first_norm, self.second_norm = (nn.LayerNorm(_WIDTH, 1e-12) for _ in range(2))

    def forward(self, tokens: torch.Tensor, allowed: torch.Tensor | None) -> torch.Tensor:
        shape = (tokens.shape[0], -1, _HEADS, _WIDTH // _HEADS)
        heads = (part(tokens).view(shape).transpose(1, 2) for part in (self.query, self.key, self.value))
        attended = functional.scaled_dot_product_attention(*heads, allowed).transpose(1, 2).flatten(2)
        tokens = self.first_norm(tokens + self.mixed(attended))
        return self.second_norm(tokens + self.narrow(functional.gelu(self.wide(tokens))))


class SentenceEncoder(nn.Module):
    """BERT, written out because transformers needs an older tokenizers than the product does."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(30522, _WIDTH), nn.Embedding(_LONGEST, _WIDTH)
        self.norm = nn.LayerNorm(_WIDTH, 1e-12)
        self.layers = nn.ModuleList(_Layer() for _ in range(_LAYERS))
        weights = {}
        for name, weight in load_file(_base_file("model.safetensors")).items():
            for old, new in _RENAMED.items():
                name = name.replace(old, new)
            weights[name] = weight
        segment = weights["embeddings.token_type_embeddings.weight"][0]
        weights["positions.weight"] = weights["positions.weight"][:_LONGEST] + segment
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
        self.words.requires_grad_(False)

    def _tokens(self, ids: torch.Tensor, places: torch.Tensor, allowed: torch.Tensor | None) -> torch.Tensor:
        tokens = self.norm(self.words(ids) + self.positions(places))
        for layer in self.layers:
            tokens = layer(tokens, allowed)
        return tokens

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return functional.normalize(self._tokens(ids, torch.arange(ids.shape[1]), None).mean(1))

    def embed(self, texts: Sequence[str], row_length: int = 48) -> torch.Tensor:
        """Several texts share a row, blind to each other, so that little is spent on padding."""
        rows: list[list[tuple[int, int, int]]] = [[]]
        for owner, text in enumerate(texts):
            ids = _TOKENIZER.encode(plain_text(text), padding=None).ids[:row_length]
            if len(rows[-1]) + len(ids) > row_length:
                rows.append([])
            rows[-1] += [(token, place, owner) for place, token in enumerate(ids)]
        rows += [[]] * (-len(rows) % 4)  # Few shapes, so that compiled kernels are reused.
        padded = torch.tensor([row + [(0, 0, len(texts))] * (row_length - len(row)) for row in rows])
        ids, places, owners = padded.unbind(2)
        tokens = self._tokens(ids, places, (owners[:, :, None] == owners[:, None, :])[:, None]).float()
        sums = torch.zeros(len(texts) + 1, _WIDTH).index_add(0, owners.flatten(), tokens.flatten(0, 1))
        return functional.normalize(sums[:-1])

    def embed_all(self, texts: Sequence[str]) -> torch.Tensor:
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            return torch.cat([self.embed(texts[at : at + 256]) for at in range(0, len(texts), 256)])


_TOKENIZER = Tokenizer.from_file(_base_file("tokenizer.json")).compile()


def _request(rng: np.random.Generator, concept: Concept, label: str) -> str:
    others = [each for each in concept.labels if each != label]
    draw = rng.random()
    phrases = others if draw < 0.1 else concept.looks if draw < 0.18 else concept.intents
    phrase = pick(rng, phrases or concept.intents)
    return wrapped(rng, phrase) if rng.random() < 0.15 else phrase


def _loss(model: SentenceEncoder, concepts: Sequence[Concept], rng: np.random.Generator) -> torch.Tensor:
    starts = rng.integers(len(concepts) - RUN_LENGTH + 1, size=RUNS)
    batch = [concept for start in starts for concept in concepts[start : start + RUN_LENGTH]]
    labels = [pick(rng, concept.labels) for concept in batch]
    requests = [_request(rng, concept, label) for concept, label in zip(batch, labels, strict=True)]
    asked, named = model.embed(requests + labels).chunk(2)
    known = [set(map(plain_text, concept.labels)) for concept in batch]
    same = torch.tensor([[bool(first & second) for second in known] for first in known]).fill_diagonal_(False)
    with torch.autocast("cpu", enabled=False):
        scores = (20 * asked @ named.T).masked_fill(same, -1e4)
    right = torch.arange(len(batch))
    return 0.7 * functional.cross_entropy(scores, right) + 0.3 * functional.cross_entropy(scores.T, right)


def tuned_encoder(build: Path, share: float = TUNED_SHARE) -> SentenceEncoder:
    model, concepts = SentenceEncoder(), load_concepts()
    original = copy.deepcopy(model.state_dict())
    fit(model, lambda rng: _loss(model, concepts, rng), STEPS, build / "encoder.pt", 1.5e-4)
    model.load_state_dict(
        {name: original[name].lerp(each, share) for name, each in model.state_dict().items()}
    )
    return model


def write_encoder(model: SentenceEncoder, build: Path, weights: Path) -> None:
    export(model, torch.tensor([[101, 3828, 102]]), [1], build / "encoder.onnx")
    quantize_dynamic(
        build / "encoder.onnx",
        weights / "encoder.onnx",
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,
    )  # Without VNNI, full-range weights overflow.
    tokenizer = json.loads(Path(_base_file("tokenizer.json")).read_bytes()) | {"padding": None}
    (weights / "tokenizer.json").write_text(json.dumps(tokenizer, separators=(",", ":")), encoding="utf-8")
