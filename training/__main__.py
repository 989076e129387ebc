"""Rebuilds the weights in cog_tool/local/weights. Each network resumes from its checkpoint."""

from __future__ import annotations

import argparse
from pathlib import Path

from cog_tool.local.runtime import WEIGHTS


def encoder(build: Path) -> None:
    from training.encoder import tuned_encoder, write_encoder

    write_encoder(tuned_encoder(build), build, WEIGHTS)


def icons(build: Path) -> None:
    from training.encoder import tuned_encoder
    from training.icons.network import trained_icon_model, write_icon_model, write_known_labels

    sentences = tuned_encoder(build)
    write_known_labels(sentences, build, WEIGHTS)
    write_icon_model(trained_icon_model(sentences, build), build, WEIGHTS)


def detector(build: Path) -> None:
    from training.detector.network import trained_detector
    from training.detector.shipping import write_detector
    from training.text.finder import trained_text_branch

    model = trained_detector(build)
    write_detector(model, trained_text_branch(model, build), build, WEIGHTS)


def reader(build: Path) -> None:
    from training.text.reader import write_reader

    write_reader(build, WEIGHTS)


def ranker(build: Path) -> None:
    from training.ranker.calibrate import fit_ranker

    fit_ranker(build, WEIGHTS)


def main() -> None:
    stages = {stage.__name__: stage for stage in (encoder, icons, detector, reader, ranker)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder for packages, screens and checkpoints")
    parser.add_argument("stages", nargs="+", choices=stages)
    arguments = parser.parse_args()
    arguments.build.mkdir(parents=True, exist_ok=True)
    for stage in arguments.stages:
        stages[stage](arguments.build.resolve())


if __name__ == "__main__":
    main()
