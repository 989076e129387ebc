"""The model-written phrases in phrases/: for each control, its labels, icons, looks and purposes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_WRAPPERS = (
    "click {}", "click the {} button", "the {} button", "{} button", "click on {}", "I want to {}",
    "please {}", "the {} icon", "{} icon", "the option to {}", "press the button to {}", "I need to {} now",
    "open {}", "the control to {}", "select {}", "click to {}", "go to {}", "use the toolbar to {}",
    "the {} tool",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Concept:
    labels: tuple[str, ...]
    icons: tuple[str, ...]
    looks: tuple[str, ...]
    intents: tuple[str, ...]


def load_concepts() -> list[Concept]:
    """In the order written, which keeps siblings such as Zoom In and Zoom Out together."""
    concepts = []
    for path in sorted(Path(__file__).with_name("phrases").glob("*.txt")):
        for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
            columns = [re.split(r";\s", column.strip()) for column in line.split("|")]
            concepts.append(Concept(*(tuple(filter(None, map(str.strip, column))) for column in columns)))
    return [concept for concept in concepts if concept.labels and concept.intents]


def pick(rng: np.random.Generator, options):
    return options[rng.integers(len(options))]


def wrapped(rng: np.random.Generator, phrase: str) -> str:
    return pick(rng, _WRAPPERS).format(phrase)
