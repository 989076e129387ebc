"""Turns a network's convolutions into 8-bit integer ones, with fixed scales."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static


class _Examples(CalibrationDataReader):
    def __init__(self, inputs: Iterable[np.ndarray]) -> None:
        self._inputs = ({"input": each} for each in inputs)

    def get_next(self) -> dict | None:
        return next(self._inputs, None)


def quantise(
    source: Path,
    result: Path,
    inputs: Iterable[np.ndarray],
    kept_exact: Iterable[str] = (),
    **options: object,
) -> None:
    """With fixed scales, an answer depends on its own pixels alone, and not on the rest of a batch."""
    quantize_static(
        source,
        result,
        _Examples(inputs),
        QuantFormat.QDQ,
        ["Conv", "Add", "Relu", "Resize", "Gemm"],
        nodes_to_exclude=list(kept_exact),
        extra_options=options,
        per_channel=True,
        reduce_range=True,  # Without VNNI, full-range weights overflow.
        activation_type=QuantType.QUInt8,
        weight_type=QuantType.QInt8,
    )
