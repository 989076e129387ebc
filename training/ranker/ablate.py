"""Retrains the ranker without each part of the evidence in turn, and scores it on the suites named."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

import numpy as np

from cog_tool.local.ranker import answer
from training.ranker.calibrate import (
    Judged,
    calibration,
    calibration_cases,
    feature_names,
    judged,
    training_examples,
)
from training.ranker.cases import suite_cases
from training.ranker.examples import with_evidence
from training.ranker.network import trained_committee

PARTS = {
    "nothing": "$^",
    "icon meaning": "icon_(whole|head|name|rest|lead)|gist_|peer",
    "label meaning": "label_(whole|head|name|rest|lead)|(value|button|tooltip)_meaning|familiar|peer",
    "wording": "exact|verbatim|misspelt|mention(?!ed_place)|label_said|covered|_words|sibling"
    "|sequence|words_|other_|_said|anywhere|phrase_|takes_",
    "detector roles": "^seen_|role_fit|action_fit|interactive|of_its_role|nth_",
    "layout and colour": "anchor|context|place|order|nth_|said_(to|in|above|below)|of_its_role"
    "|singled|passed|colour|across|down|near_top",
}


def figures(choices: Judged, lines: dict) -> str:
    kinds = np.array([case.kind for case, _, _ in choices])
    answers = [answer(evidence, choice, lines) for _, evidence, choice in choices]
    right = np.array(
        [each[0].is_hit(said.candidates[0].box) for each, said in zip(choices, answers, strict=True)]
    )
    found = np.array([said.status == "found" for said in answers])
    shares = {
        "all": right[kinds != "absent"],
        "text": right[kinds == "text"],
        "icon": right[kinds == "icon"],
        "finds right": right[found],
        "found and right": (right & found)[kinds != "absent"],
    }
    return "  ".join(f"{name} {outcomes.mean():.1%}" for name, outcomes in shares.items() if len(outcomes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("suites", type=Path, nargs="+")
    arguments = parser.parse_args()
    examples, third_group = training_examples(arguments.build), calibration_cases(arguments.build)
    suites = {
        suite.name: list(with_evidence(suite_cases(suite), arguments.build)) for suite in arguments.suites
    }
    for part, pattern in PARTS.items():
        names = [name for name in feature_names(examples) if not re.search(pattern, name)]
        committee = trained_committee(examples, names, 1)
        lines = calibration(judged(committee, names, third_group))
        for name, cases in {"calibration": third_group, **suites}.items():
            print(f"without {part:18}{name:12}{figures(judged(committee, names, cases), lines)}", flush=True)


if __name__ == "__main__":
    main()
