"""Writes the detector and its text branch as one network: in 8 bits for processors, in floats for GPUs."""

from __future__ import annotations

import itertools
import shutil
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from cog_tool.local.detector import MAPS, ROLES
from training.detector.network import Detector
from training.detector.targets import Example
from training.fitting import export, halve
from training.quantising import quantise
from training.screens.corpus import load_screens
from training.text.finder import TextBranch

_CALIBRATION_SCREENS, _CALIBRATION_SIDE = 48, 512


class _Shipped(nn.Module):
    def __init__(self, detector: Detector, text: TextBranch) -> None:
        super().__init__()
        self.detector, self.text = detector, text
        # One last layer for each kind of output, since they need different ranges in 8 bits.
        edges = (0, len(ROLES), len(MAPS), len(MAPS) + 4)
        self.roles, self.flags, self.shapes = (
            _cell_by_cell(detector.head[1], range(start, stop)) for start, stop in itertools.pairwise(edges)
        )

    def forward(self, rgb: torch.Tensor) -> tuple[torch.Tensor, ...]:
        quarter, eighth = self.detector.features(rgb)
        head = self.detector.head[0](eighth)
        roles, flags, shapes = (_cells(layer(head), 2) for layer in (self.roles, self.flags, self.shapes))
        maps = torch.cat([_bytes(roles.softmax(2)), _bytes(flags.sigmoid())], 2)
        return maps, shapes, _bytes(_cells(self.text(quarter, eighth), 4).sigmoid())[..., 0]


def _cell_by_cell(layer: nn.Conv2d, maps: range) -> nn.Conv2d:
    """Part of the layer, with the maps of each of its four cells together."""
    channels = [4 * each + cell for cell in range(4) for each in maps]
    part = nn.Conv2d(layer.in_channels, len(channels), 1)
    part.weight.data, part.bias.data = layer.weight.data[channels], layer.bias.data[channels]
    return part


def _cells(channels: torch.Tensor, side: int) -> torch.Tensor:
    """From the channels of each square to rows, columns and maps."""
    _, count, height, width = channels.shape
    squares = channels.permute(0, 2, 3, 1).reshape(height, width, side, -1)
    return squares.transpose(1, 2).reshape(height * side, width * side, count // side**2)


def _bytes(chances: torch.Tensor) -> torch.Tensor:
    return (chances * 255).to(torch.uint8)


def take_bytes(path: Path) -> None:
    """The pixels are already the first layer's 8-bit input; a detour through floats only costs memory."""
    model = onnx.load(path)
    takers = {node.input[0]: node for node in model.graph.node if node.input}
    way_in = [takers["input"]]
    while way_in[-1].op_type != "DequantizeLinear":
        way_in.append(takers[way_in[-1].output[0]])
    transpose, *detour, entry = way_in
    entry.input[0] = transpose.output[0]
    for node in detour:
        model.graph.node.remove(node)
    onnx.save(model, path)


def write_detector(detector: Detector, text: TextBranch, build: Path, weights: Path) -> None:
    floats = build / "detector.onnx"
    export(_Shipped(detector, text), torch.zeros(1, 64, 64, 3, dtype=torch.uint8), [1, 2], floats)
    quantise_detector(build, weights)
    halve(shutil.copy(floats, weights / "detector_float.onnx"))


def quantise_detector(build: Path, weights: Path) -> None:
    screens, rng = load_screens(build, "train"), np.random.default_rng(0)
    chosen = rng.choice(len(screens), _CALIBRATION_SCREENS)
    crops = (Example(screens[index]).window(rng, _CALIBRATION_SIDE)[0][None] for index in chosen)
    as_given = {"scale": np.array(1 / 64, np.float32), "zero_point": np.array(128, np.uint8)}
    quantise(
        build / "detector.onnx",
        weights / "detector.onnx",
        crops,
        ["/flags/Conv", "/shapes/Conv"],
        TensorQuantOverrides={"/Div_output_0": [as_given]},
        # Typical extremes, since the rarest ones would make every step coarse.
        CalibMovingAverage=True,
        CalibMovingAverageConstant=0.1,
    )
    take_bytes(weights / "detector.onnx")
