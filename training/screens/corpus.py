"""Reads the labelled screens that the capture scripts write."""

from __future__ import annotations

import functools
import json
import tomllib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np


@dataclass(frozen=True)
class Screen:
    path: Path
    labels: dict

    @property
    def name(self) -> str:
        return self.path.stem

    def pixels(self) -> np.ndarray:
        return cv2.imread(str(self.path), cv2.IMREAD_COLOR_RGB)


@functools.cache
def _calibration_applications() -> set[str]:
    def tables(table: dict):
        for name, entry in table.items():
            if isinstance(entry, dict):
                yield from [(name, entry)] if "group" in entry else tables(entry)

    listed = (
        Path(__file__).with_name(name).read_text("utf-8") for name in ("applications.toml", "sites.toml")
    )
    return {
        name
        for text in listed
        for name, entry in tables(tomllib.loads(text))
        if entry["group"] == "calibration"
    }


def load_screens(build: Path, group: str) -> list[Screen]:
    """`group` is "train" or "calibration"."""
    paths = sorted((build / "screens").glob("*/*.json"))
    screens = [Screen(path.with_suffix(".png"), json.loads(path.read_bytes())) for path in paths]
    calibrating = group == "calibration"
    return [
        each for each in screens if (each.labels["application"] in _calibration_applications()) == calibrating
    ]
