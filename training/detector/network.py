"""Trains the element detector."""

from __future__ import annotations

import functools
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cog_tool.local.detector import CELL, MAPS, ROLES
from training.detector.targets import Example
from training.fitting import Residual, fit, unit
from training.lexicon import pick
from training.screens.corpus import load_screens

# Steps, crops a step, their side and the learning rate. Small crops learn faster, but their cells all lie
# near an edge; without the second phase the network invents controls in large blank areas.
PHASES = {"detector": (10000, 12, 320, 4e-3), "detector-wide": (1600, 4, 640, 1.2e-3)}
_SOURCE_SHARES = {"synthetic": 0.48, "desktop": 0.4, "web": 0.12}


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stem = nn.Conv2d(3, 48, 6, 4, 1, bias=False), nn.BatchNorm2d(48), nn.ReLU(inplace=True)
        self.eighth = nn.Sequential(*stem, unit(48, 64, 2), Residual(unit(64, 64)))
        self.sixteenth = nn.Sequential(unit(64, 96, 2), Residual(unit(96, 96), unit(96, 96)))
        wide = (Residual(unit(128, 128, dilation=dilation)) for dilation in (1, 2, 3))
        self.context = nn.Sequential(
            unit(96, 128, 2), *wide, nn.Conv2d(128, 96, 1), nn.Upsample(scale_factor=2)
        )
        self.merged = nn.Sequential(unit(96, 64), nn.Upsample(scale_factor=2))
        self.head = nn.Sequential(unit(64, 80), nn.Conv2d(80, 4 * (len(MAPS) + 4), 1), nn.PixelShuffle(2))
        self.head[1].bias.data.view(-1, 4)[MAPS.index("icon")] = -4  # Icons are rare.

    def features(self, rgb: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Fine detail at a quarter of the size, and detail with its context at an eighth."""
        quarter = self.eighth[:3]((rgb.permute(0, 3, 1, 2).float() - 128) / 64)
        eighth = self.eighth[3:](quarter)
        sixteenth = self.sixteenth(eighth)
        return quarter, eighth + self.merged(sixteenth + self.context(sixteenth))

    def logits(self, rgb: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(rgb)[1]).float()


def _loss(model: Detector, crops: list[tuple[np.ndarray, ...]]) -> torch.Tensor:
    rgb, roles, flags, heat, shapes, trust = (
        torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True)
    )
    said_roles, said_flags, said_heat, said_shapes = model.logits(rgb).split([len(ROLES), 3, 1, 4], 1)
    green = rgb[..., 1].float()[:, None]
    inked = (functional.max_pool2d(green, CELL) + functional.max_pool2d(-green, CELL) > 24)[:, 0]
    weight = (0.15 + 0.85 * (inked | (flags[:, 2] > 0))) * (roles >= 0)
    dense = functional.cross_entropy(said_roles, roles, reduction="none")
    flagged = functional.binary_cross_entropy_with_logits(said_flags, flags, reduction="none")
    dense = dense + 0.3 * flagged[:, 0] + 0.7 * flagged[:, 1] + 1.5 * flagged[:, 2]
    # CenterNet's focal loss.
    logit, peaks = said_heat[:, 0], heat >= 1
    chance = logit.sigmoid()
    focal = torch.where(
        peaks,
        (1 - chance) ** 2 * functional.softplus(-logit),
        trust * (1 - heat) ** 4 * chance**2 * functional.softplus(logit),
    )
    near = (heat > 0.2) * heat
    misplaced = (said_shapes - shapes).abs() * torch.tensor([0.5, 0.5, 2, 2])[:, None, None]
    return (
        1.5 * (dense * weight).sum() / weight.sum()
        + focal.sum() / (peaks.sum() + 20)
        + 0.7 * (misplaced.sum(1) * near).sum() / (near.sum() + 20)
    )


def trained_detector(build: Path) -> Detector:
    screens = load_screens(build, "train")
    sources = [
        [Example(each) for each in screens if each.path.parent.name == name] for name in _SOURCE_SHARES
    ]
    torch.manual_seed(0)
    model = Detector()

    def loss_of(batch: int, side: int, rng: np.random.Generator) -> torch.Tensor:
        chosen = rng.choice(len(sources), batch, p=list(_SOURCE_SHARES.values()))
        return _loss(model, [pick(rng, sources[source]).crop(rng, side) for source in chosen])

    hidden = [weight for weight in model.parameters() if weight.dim() > 1][1:-1]
    for name, (steps, batch, side, rate) in PHASES.items():
        fit(model, functools.partial(loss_of, batch, side), steps, build / f"{name}.pt", rate, hidden)
    return model
