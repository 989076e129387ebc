"""Cases as the product sees them. Reading a screen is the slow part, so readings are kept on disk."""

from __future__ import annotations

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cog_tool.images import load_image
from cog_tool.local.features import Evidence, gather
from cog_tool.local.inventory import Reading
from cog_tool.local.ranker import target_box
from cog_tool.local.reading import read_screen
from cog_tool.local.request import parse_request
from cog_tool.local.tree import with_tree
from training.ranker.cases import Case


@dataclass(frozen=True)
class Example:
    names: tuple[str, ...]
    table: np.ndarray
    sentence: np.ndarray
    right: np.ndarray
    """For each element, then for "none of them", which is also right when the target was overlooked."""
    weight: float

    @classmethod
    def of(cls, case: Case, evidence: Evidence) -> Example:
        hits = [case.is_hit(target_box(evidence, index)) for index in range(len(evidence.elements))]
        names = tuple(evidence.columns)
        weight = 0.5 if case.phrasing.startswith("generated") else 1
        table = evidence.table(names).astype(np.float16)
        return cls(names, table, evidence.sentence, np.array([*hits, not any(hits)]), weight)


def reading_of(image: Path, build: Path) -> Reading:
    kept = build / "readings" / f"{hashlib.sha256(image.read_bytes()).hexdigest()[:16]}.pickle"
    if kept.exists():
        return pickle.loads(kept.read_bytes())
    reading = read_screen(load_image(image))
    _ = reading.label_vectors, reading.value_vectors
    kept.parent.mkdir(exist_ok=True)
    kept.write_bytes(pickle.dumps(reading))
    return reading


def with_evidence(cases: Iterable[Case], build: Path) -> Iterator[tuple[Case, Evidence]]:
    by_image = defaultdict(list)
    for case in cases:
        by_image[case.image, id(case.tree)].append(case)
    for own in by_image.values():
        reading = with_tree(reading_of(own[0].image, build), own[0].tree)
        for case in own:
            if evidence := gather(parse_request(case.request), reading):
                yield case, evidence
