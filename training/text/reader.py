"""Trains the quick reader."""

from __future__ import annotations

import pickle
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cog_tool.local.quick_reader import ALPHABET, BORDER, HEIGHT, SLICE, STRIDE, levelled
from training.fitting import Residual, export, fit, unit
from training.quantising import quantise
from training.screens.corpus import load_screens
from training.text.samples import Sample, Typesetter, cut_from

STEPS, ROWS, ROW_WIDTH = 16000, 14, 512
_DRAWN, _DRAWN_SHARE = 160_000, 0.5
_NUMBERS = {character: number for number, character in enumerate(ALPHABET)}


def _along(inputs: int, outputs: int, height: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, (height, 3), 1, (0, dilation), (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Reader(nn.Module):
    """Plain convolutions only, which every processor runs well in 8 bits."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, 32, 4, 2, 1, bias=False), nn.BatchNorm2d(32), nn.ReLU(inplace=True),
            unit(32, 64, 2), Residual(unit(64, 64)), unit(64, 96, (2, 1)), _along(96, 192, height=3),
            *(Residual(_along(192, 192, dilation=dilation)) for dilation in (1, 2, 3, 1)),
            nn.Conv2d(192, STRIDE // SLICE * len(ALPHABET), 1),
        )  # fmt: skip

    def logits(self, lines: torch.Tensor) -> torch.Tensor:
        return self.layers(lines).permute(0, 2, 3, 1).reshape(lines.shape[0], -1, len(ALPHABET)).float()

    def forward(self, lines: torch.Tensor) -> torch.Tensor:
        return self.logits(lines).softmax(2)


def _varied(sample: Sample, rng: Random) -> np.ndarray:
    x1, y1, x2, y2 = sample.box
    outwards = (0, 0, 0, 0, 1, 1, -1, 2)
    grey = sample.grey[
        max(0, y1 - rng.choice(outwards)) : y2 + rng.choice(outwards),
        max(0, x1 - rng.randint(-1, 3)) : x2 + rng.randint(-1, 3),
    ]
    if rng.random() < 0.15 and grey.shape[0] > 14:
        zoom = rng.uniform(0.75, 1.3)
        grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.1:
        grey = cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(45, 95)])[1], 0)
    return levelled(grey, rng.uniform(0.8, 1.12))


def _rows(cut: list[Sample], drawn: list[Sample], rng: Random) -> tuple[np.ndarray, list[tuple]]:
    """Lines side by side, so that little is padding; and each line's row, slices and text."""
    rows, lines = np.zeros((ROWS, 1, HEIGHT, ROW_WIDTH), np.float32), []
    ends, misfits = [0] * ROWS, 0
    while misfits < 6:
        sample = rng.choice(drawn if rng.random() < _DRAWN_SHARE else cut)
        line = _varied(sample, rng)
        width = line.shape[1] + 2 * BORDER
        row = next((row for row, end in enumerate(ends) if end + width <= ROW_WIDTH), None)
        if row is None:
            misfits += 1
            continue
        rows[row, 0, :, ends[row] + BORDER : ends[row] + width - BORDER] = line
        lines.append((row, ends[row] // SLICE, width // SLICE, sample.text))
        ends[row] += width
    return rows, lines


def _loss(model: Reader, rows: np.ndarray, lines: list[tuple]) -> torch.Tensor:
    said = model.logits(torch.from_numpy(rows).to(memory_format=torch.channels_last)).log_softmax(2)
    row, start, length, texts = zip(*lines, strict=True)
    slices = (torch.tensor(start) + torch.arange(max(length))[:, None]).clamp(max=said.shape[1] - 1)
    chosen = said.flatten(0, 1).index_select(0, (torch.tensor(row) * said.shape[1] + slices).flatten())
    spelt = torch.tensor([_NUMBERS[character] for text in texts for character in text])
    sizes = [len(text) for text in texts]
    return functional.ctc_loss(
        chosen.view(*slices.shape, -1), spelt, list(length), sizes, reduction="sum", zero_infinity=True
    ) / len(spelt)


def _samples(build: Path) -> tuple[list[Sample], list[Sample]]:
    stored = build / "lines.pickle"
    if not stored.exists():
        typesetter, rng = Typesetter(build / "node_modules" / "@fontsource"), Random(0)
        drawn = [typesetter.draw(rng) for _ in range(_DRAWN)]
        cut = [sample for screen in load_screens(build, "train") for sample in cut_from(screen)]
        stored.write_bytes(pickle.dumps((cut, drawn)))
    return pickle.loads(stored.read_bytes())


def write_reader(build: Path, weights: Path) -> None:
    cut, drawn = _samples(build)
    torch.manual_seed(0)
    model = Reader()

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        return _loss(model, *_rows(cut, drawn, Random(rng.random())))

    hidden = [weight for weight in model.parameters() if weight.dim() > 1][1:-1]
    fit(model, loss_of, STEPS, build / "reader.pt", 4e-3, hidden)
    export(model, torch.zeros(1, 1, HEIGHT, 64), [3], build / "reader.onnx")
    rows = [row[None] for seed in range(8) for row in _rows(cut, drawn, Random(seed))[0]]
    # In 8 bits, the last layer's odds would be too coarse to say how sure it is.
    quantise(
        build / "reader.onnx", weights / "reader.onnx", rows, [f"/layers/layers.{len(model.layers) - 1}/Conv"]
    )
