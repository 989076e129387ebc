"""Meaning: a small sentence encoder, tuned to match what people ask for with what controls are called."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from cog_tool.local.glossary import in_english
from cog_tool.local.runtime import WEIGHTS, shipped_session

Vector = NDArray[np.float32]
WIDTH = 384
_LONGEST = 96  # Tokens.


class KnownLabels(NamedTuple):
    """A few thousand common labels: a yardstick for how well a request can be matched at all."""

    labels: list[str]
    vectors: Vector
    commonness: Vector
    """How usual each is as an icon's name; zero for those that have no icon."""


def plain_text(text: str) -> str:
    """Without the punctuation that trails a label, unless that is all of it."""
    return text.lower().strip().rstrip(".…:：") or text


def embed(texts: Sequence[str]) -> Vector:
    """Unit vectors, and zero for an empty text."""
    return np.array([_embed(plain_text(in_english(text))) for text in texts], np.float32).reshape(-1, WIDTH)


@functools.lru_cache(maxsize=8192)
def _embed(text: str) -> Vector:
    """One run each: in a quantised batch, a vector would depend on its neighbours."""
    if not text:
        return np.zeros(WIDTH, np.float32)
    ids = np.array([_tokenizer().encode(text).ids[:_LONGEST]], np.int64)
    return np.asarray(shipped_session("encoder", 1).run(None, {"input": ids})[0][0])


def is_common_word(word: str) -> bool:
    """And so unlikely to be a typo."""
    return len(_tokenizer().encode(word, add_special_tokens=False).ids) == 1


@functools.cache
def _tokenizer() -> Any:
    return Tokenizer.from_file(str(WEIGHTS / "tokenizer.json")).compile()


@functools.cache
def known_labels() -> KnownLabels:
    with np.load(WEIGHTS / "labels.npz") as stored:
        vectors = stored["vectors"].astype(np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return KnownLabels(stored["labels"].tolist(), vectors, stored["commonness"])
