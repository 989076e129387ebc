"""The evidence that lies in what a request means: how close it is to each label, value and icon."""

from __future__ import annotations

import numpy as np

from cog_tool.local.encoder import Vector, embed, known_labels
from cog_tool.local.icons import as_pictured
from cog_tool.local.inventory import Column, Columns, Reading
from cog_tool.local.request import Request
from cog_tool.local.words import SMALL_WORDS, stem

_PARTS = ("whole", "head", "name", "rest")


def meaning(request: Request, reading: Reading, said: Column, visible: Column) -> Columns:
    """`said` is the share of each element's words that the request holds."""
    head = " ".join(
        word.written for word in request.words if word.kind in ("verb", "order", "colour", "name", "role")
    )
    name = " ".join(word.written for word in request.words if word.kind == "name")
    phrases = embed(
        [request.text, head or request.text, name or head or request.text, _rest(request, reading, said)]
    )
    known = known_labels()
    familiar = (known.vectors @ phrases.T).max(axis=0)
    columns = {"value_meaning": reading.value_vectors @ phrases[0]}
    columns["tooltip_meaning"] = (reading.tooltip_vectors @ phrases[:2].T).mean(axis=1)
    columns["window_button_meaning"] = (reading.window_button_vectors @ phrases.T).max(axis=1)
    icons, gists = pictured_fits(reading, phrases)
    labels = reading.label_vectors @ phrases.T
    for kind, fits in (("label", labels), ("icon", icons), ("gist", gists)):
        for part, fit in zip(_PARTS, fits.T, strict=True):
            columns[f"{kind}_{part}"] = fit
        mean = fits[:, :3].mean(axis=1)
        ranked = np.sort(mean[visible])
        # Against the best of the others, so that a clear leader stands out.
        rival = np.where(mean >= ranked[-1], ranked[-2:][0], ranked[-1])
        columns[f"{kind}_lead"] = np.where(fits.any(axis=1), np.clip(mean - rival, -0.3, 0.3), -0.3)
    wanted = {stem(word) for word in request.of("name")} - SMALL_WORDS
    columns["icon_named"] = reading.column(
        lambda each: _named_rank(each.picture.names, wanted) if each.picture else 0
    )
    return columns | {
        "ask_familiar": np.full(len(said), familiar[0]),
        "ask_familiar_name": np.full(len(said), familiar[2]),
    }


def pictured_fits(reading: Reading, phrases: Vector) -> tuple[Column, Column]:
    """Each phrase against each element's icon, and against that icon's names. Zero without an icon."""
    direct, by_name = np.zeros((2, len(reading.elements), len(phrases)), np.float32)
    indices, vectors, gists = reading.pictured
    if len(indices):
        direct[indices], by_name[indices] = vectors @ as_pictured(phrases).T, gists @ phrases.T
    return direct, by_name


def _named_rank(names: tuple[str, ...], wanted: set[str]) -> float:
    """From 1, where the words asked for are the icon's likeliest name, down to 0."""
    spelt = ({stem(word) for word in name.split()} - SMALL_WORDS for name in names)
    return next((1 - rank / (len(names) + 4) for rank, name in enumerate(spelt) if name == wanted), 0)


def _rest(request: Request, reading: Reading, said: Column) -> str:
    """Without the label that it quotes: "close the notes.txt tab" is about a cross, not about notes."""
    index = int(np.argmax(said + 0.01 * reading.facts["word_count"]))
    quoted = set(reading.elements[index].names[-1]) if said[index] >= 0.5 else set()
    kept = (
        word.written
        for word in request.words
        if word.text not in quoted and word.kind not in ("anchor", "context")
    )
    return " ".join(kept) or request.text
