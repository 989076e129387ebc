"""The training loop and ONNX export that the networks share."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

_CHECKPOINT_STEPS = 100
_LEAST_HALVED = 1024


def unit(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Sequential):
    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + super().forward(features)


def fit(
    model: nn.Module,
    loss_of: Callable[[np.random.Generator], torch.Tensor],
    steps: int,
    checkpoint: Path,
    rate: float,
    hidden: Sequence[nn.Parameter] = (),
) -> None:
    """Each step has its own seed, so a resumed run equals an unbroken one. `hidden` weights use Muon."""
    model.to(memory_format=torch.channels_last).train()
    matrices = [_as_matrix(weight.data) for weight in hidden]
    others = [
        each for each in model.parameters() if each.requires_grad and all(each is not w for w in hidden)
    ]
    optimisers = [torch.optim.AdamW(others, rate, weight_decay=0.01, fused=True)]
    if matrices:
        optimisers.append(torch.optim.Muon(matrices, rate, 0.05, adjust_lr_fn="match_rms_adamw"))
    parts, done = [model, *optimisers], 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    losses, started = [], time.monotonic()
    for step in range(done, steps):
        torch.manual_seed(step)
        for group in (group for optimiser in optimisers for group in optimiser.param_groups):
            group["lr"] = rate * min((step + 1) / 40, 1, (steps - step) / (0.6 * steps))
        with torch.autocast("cpu", torch.bfloat16):
            loss = loss_of(np.random.default_rng(step))
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2)
        for matrix, weight in zip(matrices, hidden, strict=True):
            matrix.grad = _as_matrix(weight.grad)
        for optimiser in optimisers:
            optimiser.step()
        losses.append(loss.item())
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            torch.save((step + 1, [part.state_dict() for part in parts]), checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            print(
                f"{step + 1}/{steps} loss {np.mean(losses):.3f} {time.monotonic() - started:.0f} s",
                flush=True,
            )
            losses.clear()
    model.eval()


def _as_matrix(weight: torch.Tensor) -> torch.Tensor:
    """A view of a channels-last weight, since Muon takes only matrices."""
    return weight.movedim(1, -1).view(len(weight), -1)


def export(model: nn.Module, example: torch.Tensor, varying: Sequence[int], path: Path) -> None:
    axes = {"input": {axis: f"axis{axis}" for axis in varying}}
    torch.onnx.export(
        model.eval(),
        (example,),
        path,
        input_names=["input"],
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )


def halve(path: Path) -> None:
    """Store weights in 16 bits. The runtime widens them once, on loading."""
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= _LEAST_HALVED:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.save(model, path)
