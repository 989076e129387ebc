"""Trains the detector's text branch, which marks the core of each line. The rest of it stays as it is."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cog_tool.local.detector import CORE_HEIGHT, CORE_INSET, TEXT_CELL
from training.detector.network import Detector
from training.detector.targets import Example, recoloured
from training.fitting import Residual, fit, unit
from training.lexicon import pick
from training.screens.corpus import load_screens
from training.text.teacher import taught_lines

STEPS, BATCH, SIDE = 6000, 8, 320


class TextBranch(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.detail, self.context = unit(48, 48, 2), nn.Conv2d(64, 48, 1)
        self.head = nn.Sequential(
            Residual(unit(48, 48)), unit(48, 48), nn.Conv2d(48, (8 // TEXT_CELL) ** 2, 1)
        )
        self.head[-1].bias.data[:] = -3

    def forward(self, quarter: torch.Tensor, eighth: torch.Tensor) -> torch.Tensor:
        """The cells of each 8-pixel square, as channels."""
        return self.head(self.detail(quarter) + self.context(eighth))


def _cores(boxes: np.ndarray, side: int) -> np.ndarray:
    """How much of each cell a core covers, so that a core's sum gives its height to within a pixel."""
    cores, starts = np.zeros((side, side), np.float32), np.arange(side, dtype=np.float32)
    for x1, y1, x2, y2 in boxes[(boxes[:, 2:] > 0).all(axis=1) & (boxes[:, :2] < side).all(axis=1)].tolist():
        inset, rim = min(CORE_INSET * (y2 - y1), (x2 - x1) / 3), (1 - CORE_HEIGHT) / 2 * (y2 - y1)
        down, across = (
            (np.minimum(starts + 1, stop) - np.maximum(starts, start)).clip(0)
            for start, stop in ((y1 + rim, y2 - rim), (x1 + inset, x2 - inset))
        )
        rows = np.flatnonzero(down)
        cores[rows] = np.maximum(cores[rows], np.outer(down[rows], across))
    return cores


def trained_text_branch(detector: Detector, build: Path) -> TextBranch:
    screens = load_screens(build, "train")
    examples = [
        (Example(screen), boxes / screen.labels["scale"])
        for screen, boxes in zip(screens, taught_lines(screens), strict=True)
    ]
    torch.manual_seed(0)
    branch = TextBranch()

    def crop(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        example, boxes = pick(rng, examples)
        rgb, x, y, side = example.window(rng, SIDE)
        cells = SIDE // TEXT_CELL
        return recoloured(rng, rgb), _cores((boxes - (x, y, x, y)) * (cells / side), cells)

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        crops = [crop(rng) for _ in range(BATCH)]
        rgb, cores = (torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True))
        with torch.no_grad():
            features = detector.features(rgb)
        wanted = functional.pixel_unshuffle(cores[:, None], 8 // TEXT_CELL)
        return 10 * functional.binary_cross_entropy_with_logits(branch(*features).float(), wanted)

    hidden = [weight for weight in branch.parameters() if weight.dim() > 1][:-1]
    fit(branch, loss_of, STEPS, build / "text.pt", 5e-3, hidden)
    return branch
