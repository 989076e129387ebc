"""Trains the icon network, and the head that takes a sentence vector into the same space."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cog_tool.geometry import Box
from cog_tool.local.encoder import plain_text
from cog_tool.local.icons import SHARPNESS, SIDE, against_background, cut_out
from training.detector.targets import Example
from training.encoder import SentenceEncoder
from training.fitting import Residual, export, fit, halve, unit
from training.icons.render import rendered
from training.icons.staging import staged
from training.lexicon import Concept, load_concepts, pick, wrapped
from training.quantising import quantise
from training.screens.corpus import load_screens

STEPS, BATCH, CAPTIONS = 5000, 384, 3
_SPACE = 192
_TIER_WEIGHTS = (3.0, 1.0, 0.6)


class _Unit(nn.Module):
    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return functional.normalize(vectors.float())


class IconModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.picture = nn.Sequential(
            nn.Conv2d(4, 48, 4, 2, 1, bias=False), nn.BatchNorm2d(48), nn.ReLU(inplace=True),
            unit(48, 64),
            unit(64, 96, 2), Residual(unit(96, 96), unit(96, 96)),
            unit(96, 192, 2), Residual(unit(192, 192), unit(192, 192)),
            nn.Flatten(), nn.Linear(192 * 16, 384, bias=False), nn.BatchNorm1d(384), nn.ReLU(),
            nn.Linear(384, _SPACE), _Unit(),
        )  # fmt: skip
        self.phrase = nn.Sequential(
            nn.BatchNorm1d(384), nn.Dropout(0.15),
            Residual(nn.Linear(384, 768), nn.GELU(), nn.Dropout(0.1), nn.Linear(768, 384)),
            nn.Linear(384, _SPACE), _Unit(),
        )  # fmt: skip


class _Captions:
    """For each icon name, groups of phrases: its words, and the labels, looks and purposes written for it."""

    def __init__(self, entries: list[dict], concepts: list[Concept]) -> None:
        self.texts: dict[str, int] = {}
        rng = np.random.default_rng(0)
        self.written: dict[str, list[list[list[int]]]] = defaultdict(list)
        for concept in concepts:
            names = [*concept.labels, *(wrapped(rng, pick(rng, concept.labels)) for _ in range(2))]
            looks = [*concept.looks, *(f"the {look} icon" for look in concept.looks[:1])]
            groups = (names, looks or names, concept.intents, concept.intents)
            for icon in concept.icons:
                self.written[icon].append([self._numbers(group) for group in groups])
        names = dict.fromkeys(name for entry in entries for name in entry["names"][:4])
        self.own = {name: self._numbers([name.replace("-", " ")])[0] for name in names}

    def _numbers(self, texts) -> list[int]:
        return [self.texts.setdefault(text, len(self.texts)) for text in texts]

    def concepts_of(self, names: list[str]) -> list[list[list[int]]]:
        """A theme's aliases are often loose, so an icon's own name counts most."""
        return [each for name in (names[0], names[0], *names) for each in self.written.get(name, ())]

    def draw(self, rng: np.random.Generator, names: list[str]) -> list[int]:
        concepts = self.concepts_of(names)
        written = [pick(rng, pick(rng, pick(rng, concepts))) for _ in range(CAPTIONS)] if concepts else []
        own = [self.own[pick(rng, names[:4])] for _ in range(CAPTIONS)]
        return (written + own)[:CAPTIONS] if rng.random() < 0.4 else (own[:1] + written + own)[:CAPTIONS]


def _chances(entries: list[dict], captions: _Captions) -> np.ndarray:
    """Mostly icons that phrases were written for, and no single name too often."""
    counts = Counter(entry["names"][0] for entry in entries)
    weights = np.array(
        [
            _TIER_WEIGHTS[entry["tier"]]
            * (
                1.5 + math.log1p(len(concepts))
                if (concepts := captions.concepts_of(entry["names"]))
                else 0.35
            )
            / counts[entry["names"][0]] ** 0.15
            for entry in entries
        ]
    )
    return weights.cumsum() / weights.sum()


def trained_icon_model(encoder: SentenceEncoder, build: Path) -> IconModel:
    pictures, entries = rendered(build)
    captions = _Captions(entries, load_concepts())
    chances, cached = _chances(entries, captions), build / "captions.pt"
    if not cached.exists():
        torch.save(encoder.embed_all(list(captions.texts)), cached)
    vectors = torch.load(cached)
    torch.manual_seed(0)
    model = IconModel()

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        chosen = np.searchsorted(chances[:-1], rng.random(BATCH)).tolist()
        squares = np.stack([staged(rng, pictures[at], entries[at]["native"]) for at in chosen])
        said = torch.tensor([captions.draw(rng, entries[at]["names"]) for at in chosen]).T
        seen = model.picture(
            torch.from_numpy(against_background(squares)).to(memory_format=torch.channels_last)
        )
        phrases = model.phrase(vectors[said.flatten()])
        with torch.autocast("cpu", enabled=False):
            scores = (SHARPNESS * phrases @ seen.T).view(CAPTIONS, BATCH, BATCH)
        return -sum(scores.log_softmax(axis).diagonal(dim1=1, dim2=2).mean() for axis in (1, 2)) / 2

    hidden = [weight for weight in model.parameters() if weight.dim() > 1][1:]
    fit(model, loss_of, STEPS, build / "icons.pt", 3e-3, hidden)
    return model


def write_icon_model(model: IconModel, build: Path, weights: Path) -> None:
    export(model.phrase, torch.zeros(2, 384), [0], weights / "icon_phrase.onnx")
    halve(weights / "icon_phrase.onnx")
    export(model.picture, torch.zeros(2, 4, SIDE, SIDE), [0], build / "icon.onnx")
    quantise_icon_network(build, weights)


def quantise_icon_network(build: Path, weights: Path) -> None:
    examples = (Example(screen) for screen in load_screens(build, "train")[::10])
    squares = np.stack(
        [cut_out(each.rgb, Box(*box)) for each in examples for box in each.icons[::3].tolist()]
    )
    quantise(build / "icon.onnx", weights / "icon.onnx", np.array_split(against_background(squares), 8))
    halve(weights / "icon.onnx")


def write_known_labels(encoder: SentenceEncoder, build: Path, weights: Path) -> None:
    """Each control's first label, its sentence vector, and how usual it is as an icon's name."""
    drawn = Counter(entry["names"][0] for entry in rendered(build)[1])
    icons, lines = defaultdict(set), Counter[str]()
    for concept in load_concepts():
        lines.update(set(map(plain_text, concept.labels)) if concept.icons else ())
        icons[plain_text(concept.labels[0])] |= set(concept.icons)
    vectors = encoder.embed_all(list(icons)).numpy()
    np.savez_compressed(
        weights / "labels.npz",
        labels=np.array(list(icons)),
        vectors=np.round(vectors / np.abs(vectors).max(axis=1, keepdims=True) * 63).astype(np.int8),
        commonness=np.array(
            [
                sum(drawn[name] for name in names) ** 0.3 * lines[label] ** 1.3
                for label, names in icons.items()
            ],
            np.float32,
        ),
    )
