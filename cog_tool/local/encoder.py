"""Meaning: a small sentence encoder, tuned to match what people ask for with what controls are called."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from cog_tool.local.glossary import in_english
from cog_tool.local.pixels import Memory
from cog_tool.local.runtime import WEIGHTS, on_all_cores, shipped_session

Vector = NDArray[np.float32]
WIDTH = 384
_LONGEST = 96  # Tokens.
_vectors = Memory[Vector](8192)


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
    vectors, worded = np.zeros((len(texts), WIDTH), np.float32), [at for at, text in enumerate(texts) if text]
    if worded:
        keyed = [(texts[at], texts[at]) for at in worded]
        vectors[worded] = _vectors.recall_all(keyed, lambda new: on_all_cores(_embed, new))
    return vectors


def _embed(text: str) -> Vector:
    """One run each: in a quantised batch, a vector would depend on its neighbours."""
    ids = np.array([_tokenizer().encode(plain_text(in_english(text))).ids[:_LONGEST]], np.int64)
    return np.asarray(shipped_session("encoder").run(None, {"input": ids})[0][0])


def is_common_word(word: str) -> bool:
    """And so unlikely to be a typo."""
    return len(_tokenizer().encode(word, add_special_tokens=False).ids) == 1


@functools.cache
def _tokenizer() -> Any:
    tokenizer = Tokenizer.from_file(str(WEIGHTS / "tokenizer.json"))
    # Version 1 needs this step. Transformers, in the train extra, holds the library below that version.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


@functools.cache
def known_labels() -> KnownLabels:
    with np.load(WEIGHTS / "labels.npz") as stored:
        vectors = stored["vectors"].astype(np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return KnownLabels(stored["labels"].tolist(), vectors, stored["commonness"])
