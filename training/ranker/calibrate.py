"""Trains the ranker on one group of applications and calibrates it on another."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import torch
from torch.nn import functional

from cog_tool.local.certainty import Grounds
from cog_tool.local.features import Evidence
from cog_tool.local.ranker import Calibration, Choice, choose, log_odds, target_box
from training.ranker.cases import TRAINING, Case, suite_cases, with_trees, written_cases
from training.ranker.examples import Example, with_evidence
from training.ranker.generated import generated_cases
from training.ranker.network import Committee, trained_committee
from training.screens.corpus import load_screens

COMMITTEE = 4

Judged = list[tuple[Case, Evidence, Choice]]


def training_examples(build: Path) -> list[Example]:
    screens = load_screens(build, "train")
    cases = written_cases(screens)
    described = {case.image for case in cases}
    cases += [case for screen in screens if screen.path in described for case in generated_cases(screen)]
    cases += with_trees(cases[::2], screens)
    return [Example.of(*pair) for pair in with_evidence(cases, build)]


def calibration_cases(build: Path) -> list[tuple[Case, Evidence]]:
    screens = load_screens(build, "calibration")
    cases = written_cases(screens)
    cases += with_trees(cases[::2], screens) + suite_cases(TRAINING / "calibration")
    return list(with_evidence(cases, build))


def feature_names(examples: Sequence[Example]) -> list[str]:
    return sorted({name for example in examples for name in example.names})


def judged(committee: Committee, names: Sequence[str], cases: Sequence[tuple[Case, Evidence]]) -> Judged:
    return [
        (case, evidence, choose(evidence, committee.chances(evidence.table(names), evidence.sentence)))
        for case, evidence in cases
    ]


def calibration(choices: Judged) -> Calibration:
    """Platt scaling for each kind of grounds, drawn gently towards no change."""
    fitted = {}
    for grounds in get_args(Grounds):
        own = [
            (case, evidence, *choice.places[0])
            for case, evidence, choice in choices
            if choice.grounds == grounds
        ]
        odds = torch.tensor([[log_odds(chance), 1] for *_, chance in own]).reshape(-1, 2)
        right = torch.tensor(
            [float(case.is_hit(target_box(evidence, best))) for case, evidence, best, _ in own]
        )
        line = unchanged = torch.tensor([1.0, 0.0])
        for _ in range(25):  # Newton steps, damped.
            chances = functional.sigmoid(odds @ line)
            curvature = (odds.T * chances * (1 - chances)) @ odds + torch.eye(2)
            line = line - torch.linalg.solve(curvature, odds.T @ (chances - right) + line - unchanged) / 2
        fitted[grounds] = [round(value, 4) for value in line.tolist()]
    return fitted


def fit_ranker(build: Path, weights: Path) -> None:
    examples = training_examples(build)
    names = feature_names(examples)
    committee = trained_committee(examples, names, COMMITTEE)
    settings = {
        "calibration": calibration(judged(committee, names, calibration_cases(build))),
        "features": names,
    }
    committee.write(weights / "ranker.onnx")
    (weights / "ranker.json").write_text(json.dumps(settings, indent=1) + "\n", encoding="utf-8")
