"""What the experiment's seeds add up to: as data, text and a plot."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cog_tool.bench.statistics import mean_with_interval
from cog_tool.bench.tables import aligned
from cog_tool.gelab.scoring import Metrics
from cog_tool.gelab.tables import percent

Seeds = Sequence[Mapping[str, Metrics]]
ARMS = {
    "random": "random clicks",
    "sft": "SFT",
    "more_sft": "control: more SFT",
    "st_rl": "ST-RL",
    "more_st_rl": "control: more ST-RL",
    "mt_rl": "MT-RL",
    "oracle": "oracle",
}
_COLOURS = dict(
    zip(ARMS, ("#999999", "#0072b2", "#8fc4e3", "#d55e00", "#f0b78d", "#009e73", "#444444"), strict=True)
)
_COLUMNS: dict[str, Callable[[Metrics], Metrics]] = {
    "ID steps": lambda arm: arm["static"]["id_sft"]["overall"],
    "RL-tree steps": lambda arm: arm["static"]["id_rl"]["overall"],
    "OOD steps": lambda arm: arm["static"]["ood"]["overall"],
    "pass@1": lambda arm: arm["interactive"]["pass@1"],
    "pass@5": lambda arm: arm["interactive"]["pass@5"],
    "efficiency": lambda arm: arm["interactive"]["efficiency"],
    "recovery": lambda arm: arm["recovery"],
}
_STARTS = {"st_rl": "sft", "mt_rl": "st_rl"}
_RIVALS = (("st_rl", "sft"), ("st_rl", "more_sft"), ("mt_rl", "st_rl"), ("mt_rl", "more_st_rl"))


def _over_seeds(values: Sequence[Sequence[float]]) -> Metrics:
    """`values` holds each seed's score on each item. The interval resamples items, and not seeds."""
    return mean_with_interval(np.mean(values, axis=0).tolist()) | {"seeds": [fmean(own) for own in values]}


def _gain(seeds: Seeds, arm: str, rival: str, scores: Callable[[Metrics], Sequence[float]]) -> Metrics:
    """A difference is clear only if its interval excludes zero and every seed agrees."""
    gain = _over_seeds([np.subtract(scores(seed[arm]), scores(seed[rival])).tolist() for seed in seeds])
    signs = {np.sign(value) for value in (*gain["ci95"], *gain["seeds"])}
    return {"arm": arm, "rival": rival, "clear": signs in ({1}, {-1}), **gain}


def findings_of(seeds: Seeds) -> Metrics:
    """The primary measure, fixed beforehand, is pass@1 on the test subtree."""
    arms = {
        arm: {name: [column(seed[arm])["rate"] for seed in seeds] for name, column in _COLUMNS.items()}
        | {"replies": [seed[arm]["replies"] for seed in seeds]}
        for arm in ARMS
    }
    rewards = {
        stage: _gain(seeds, stage, start, lambda arm, stage=stage: arm["rewards"][stage])  # type: ignore[misc]
        | {"before": fmean(fmean(seed[start]["rewards"][stage]) for seed in seeds)}
        for stage, start in _STARTS.items()
    }
    return {
        "arms": arms,
        "pass@1": {arm: _over_seeds([seed[arm]["by_task"] for seed in seeds]) for arm in ARMS},
        "pass@1_gains": [_gain(seeds, *pair, lambda arm: arm["by_task"]) for pair in _RIVALS],
        "own_reward_gains": rewards,
    }


def findings_text(findings: Metrics) -> str:
    def mean(values: Sequence[float | None]) -> str:
        known = [value for value in values if value is not None]
        return f"{100 * fmean(known):.1f}" if known else "-"

    arms = [
        [ARMS[arm], f"{fmean(own['replies']):.0f}"]
        + [percent(findings["pass@1"][arm]) if name == "pass@1" else mean(own[name]) for name in _COLUMNS]
        for arm, own in findings["arms"].items()
    ]
    gains = [
        [f"{ARMS[gain['arm']]} minus {ARMS[gain['rival']]}", *_gain_cells(gain, 100, 1)]
        for gain in findings["pass@1_gains"]
    ]
    rewards = [
        [f"{ARMS[stage]}, from {gain['before']:.2f}", *_gain_cells(gain, 1, 2)]
        for stage, gain in findings["own_reward_gains"].items()
    ]
    heads = ["gain (95% interval)", "by seed", "clear"]
    tables = (
        [["mean over seeds, %", "replies", *_COLUMNS], *arms],
        [["OOD pass@1, points", *heads], *gains],
        [["own reward", *heads], *rewards],
    )
    return "\n\n".join(map(aligned, tables))


def _gain_cells(gain: Metrics, scale: float, digits: int) -> list[str]:
    mean, low, high, *seeds = (
        f"{scale * n:+.{digits}f}" for n in (gain["rate"], *gain["ci95"], *gain["seeds"])
    )
    return [f"{mean} ({low} to {high})", " ".join(seeds), "yes" if gain["clear"] else "no"]


def draw_findings(findings: Metrics, seeds: Seeds, path: Path) -> None:
    figure = Figure((13, 7.5), layout="constrained")
    curves, results = figure.subplots(2, 3)
    for axes, (stage, key) in zip(
        curves, (("sft", "loss"), ("st_rl", "reward"), ("mt_rl", "reward")), strict=True
    ):
        for seed in seeds:
            rows = np.array([(row["step"], row[key]) for row in seed[stage]["log"] if key in row])
            smoothed = np.array([part.mean(axis=0) for part in np.array_split(rows, min(20, len(rows)))])
            axes.plot(*smoothed.T, color=_COLOURS[stage], alpha=0.8)
        axes.set(title=f"{ARMS[stage]}: training {key} by seed", xlabel="step")
    _bars(
        results[0], "OOD step accuracy, %", {arm: own["OOD steps"] for arm, own in findings["arms"].items()}
    )
    _bars(
        results[1],
        "OOD pass@1, %, with 95% intervals",
        {arm: own["pass@1"] for arm, own in findings["arms"].items()},
    )
    for row, measure in enumerate(findings["pass@1"].values()):
        results[1].plot(100 * np.array(measure["ci95"]), [row + 0.25] * 2, color="black")
    for arm in list(ARMS)[:-1]:
        lengths = [seed[arm]["interactive"]["by_length"] for seed in seeds]
        rates = [100 * fmean(own[length]["pass@1"]["rate"] for own in lengths) for length in lengths[0]]
        results[2].plot(list(lengths[0]), rates, "o-", color=_COLOURS[arm], label=ARMS[arm])
    results[2].set(title="OOD pass@1 by path length, %", xlabel="clicks needed", ylim=(0, 105))
    results[2].legend(fontsize="small")
    figure.savefig(path, dpi=100)


def _bars(axes: Axes, title: str, values: Mapping[str, Sequence[float]]) -> None:
    for row, (arm, own) in enumerate(values.items()):
        axes.barh(ARMS[arm], 100 * fmean(own), color=_COLOURS[arm])
        axes.plot(
            100 * np.array(own),
            [row - 0.1] * len(own),
            "o",
            color="white",
            markeredgecolor="black",
            markersize=4,
        )
    axes.set(title=title, xlabel="a dot for each seed", xlim=(0, 102))
    axes.invert_yaxis()
