"""PP-OCRv6's recogniser, from RapidOCR's wheel: slow, but it reads Chinese, Japanese and rare symbols.

It is driven directly. Screen text is upright, so there is no angle classifier (it turns 9 into 6), and crops
are not padded to a common width.
"""

from __future__ import annotations

import functools
import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from cog_tool.local.pixels import Pixels
from cog_tool.local.runtime import shared_session

_HEIGHT = 48
_LONGEST = 6400


class Spelling(NamedTuple):
    text: str
    shares: tuple[float, ...]
    """How far along the crop each character is, from 0 to 1."""
    confidences: tuple[float, ...]

    @classmethod
    def decoded(cls, chances: Pixels, alphabet: Sequence[str]) -> Spelling:
        """CTC decoding of one row of chances for each slice of the crop: blanks and repeats are dropped."""
        best = chances.argmax(axis=1)
        kept = np.flatnonzero((best != 0) & (best != np.concatenate([[0], best[:-1]])))
        return cls(
            "".join([alphabet[index] for index in best[kept].tolist()]),
            tuple(((kept + 0.5) / len(best)).tolist()),
            tuple(chances[kept, best[kept]].tolist()),
        )


def paddle_model(kind: str) -> Path:
    spec = importlib.util.find_spec("rapidocr")
    assert spec and spec.origin
    return Path(spec.origin).with_name("models") / f"PP-OCRv6_{kind}_small.onnx"


def paddle_input(rgb: Pixels) -> dict[str, Pixels]:
    return {"x": cv2.dnn.blobFromImage(rgb, 1 / 127.5, mean=(127.5, 127.5, 127.5), swapRB=True)}


@functools.cache
def load() -> tuple[Any, list[str]]:
    session = shared_session(paddle_model("rec"))
    return session, ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def spell(rgb: Pixels) -> Spelling:
    session, alphabet = load()
    width = min(_LONGEST, max(16, round(_HEIGHT * rgb.shape[1] / rgb.shape[0])))
    return Spelling.decoded(
        session.run(None, paddle_input(cv2.resize(rgb, (width, _HEIGHT))))[0][0], alphabet
    )
