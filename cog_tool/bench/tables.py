"""A report as a few tables, shown alike in the terminal and on the web page."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cog_tool.bench.logs import Report
from cog_tool.bench.metrics import Metrics

Table = list[list[str]]
_MOST_GROUPS = 30
_FOUND = {
    "found": "status was found",
    "right_when_found": "found was right",
    "positives_found_and_right": "positives found and right",
    "false_finds": "false finds on negatives",
    "negatives_not_found": "negatives answered not_found",
}


def headline(report: Report) -> list[str]:
    settings, lines = report.settings, []
    if chain := settings.get("chain"):
        models = dict.fromkeys(step["grounder"] for step in chain["steps"] if step["grounder"] != "local")
        suite = f"{len(report.outcomes)} cases of {settings['source']['name']}"
        distortion = [f"{name} {value:g}" for name, value in (settings["distortion"] or {}).items()]
        lines.append(", ".join([f"Mode {chain['mode']}", *models, suite, *distortion]))
    if errors := sum(report.metrics["errors"].values()):
        lines.append(f"{errors} case(s) are errors, which count as misses.")
    if repeated := len(report.outcomes) - len({o.id for o in report.outcomes}):
        lines.append(f"WARNING: {repeated} row(s) repeat an earlier case, and are counted again.")
    if sum(o.fractional for o in report.outcomes) > len(report.outcomes) / 2:
        lines.append("WARNING: most points lie between 0 and 1, but pred must be in pixels.")
    if not report.complete:
        lines.append(f"INCOMPLETE: {len(report.outcomes)} of {report.expected} cases")
    if shard := settings.get("shard"):
        lines.append(f"This is shard {shard} alone; join the shards with cog-tool merge.")
    if settings.get("scored") == "found":
        lines.append("The suite has negatives, so accuracy counts only found answers as clicks.")
    if report.protocol != "reg":
        changed = sum(o.logged_correctness not in (None, o.correctness) for o in report.outcomes)
        lines += [f"{changed} of the log's own verdicts differ from these."] if changed else []
    return lines


def tables(report: Report) -> list[Table]:
    metrics = report.metrics
    found = [_accuracy(metrics), _trust(metrics)] if "overall" in metrics else []
    found += [_slices(metrics[name]) for name in ("rec", "reg") if metrics.get(name)]
    return [*found, [["cost and errors", ""], *_spending(metrics)]]


def as_text(report: Report) -> str:
    blocks = ["\n".join(map(_printable, headline(report))), *map(aligned, tables(report))]
    return "\n\n".join(filter(None, blocks))


def comparison_text(comparison: Mapping[str, Any]) -> str:
    low, high = comparison["difference_ci95"]
    table = [
        ["", "share", "95% interval", "cases"],
        *(_rate(name, comparison[name]) for name in ("first", "second")),
    ]
    lines = [
        f"scored {comparison['scored']}",
        f"second - first: {comparison['difference']:+.1%} ({low:+.1%} to {high:+.1%}), "
        f"McNemar's exact p = {comparison['p_value']:.3g}",
    ]
    for run in ("first", "second"):
        ids = comparison[f"only_{run}_right"]
        lines.append(f"right only in the {run}: {len(ids)}  {', '.join(ids[:5])}{', ...' if ids[5:] else ''}")
    lines.append(
        f"cases in one log only: {comparison['unpaired']}; pairs with an error: {comparison['with_errors']}"
    )
    return "\n".join([aligned(table), "", *map(_printable, lines)])


def _interval(edges: Sequence[float] | None) -> str:
    return f"{edges[0]:.1%} to {edges[1]:.1%}" if edges else ""


def _share(count: int, total: int) -> str:
    return f"{count / total:.1%} ({count}/{total})" if total else "-"


def _accuracy(metrics: Metrics) -> Table:
    groupings = (
        metrics["leaderboard_simple_style"],
        metrics["leaderboard_detailed_style"],
        metrics["seeclick_style"],
    )
    groups: Metrics = next((each for each in groupings if 1 < len(each) <= _MOST_GROUPS), {})
    table = [["accuracy", "all", "95% interval", "text", "icon", "errors"]]
    for name, row in {**groups, "overall": metrics["overall"]}.items():
        text, icon = (_share(row[f"num_correct_{kind}"], row[f"num_{kind}"]) for kind in ("text", "icon"))
        overall = _share(row["num_correct_action"], row["num_total"])
        table.append([name, overall, _interval(row["action_acc_ci95"]), text, icon, str(row["num_errors"])])
    return table


def _rate(name: str, rate: Mapping[str, Any]) -> list[str]:
    share = "-" if rate["rate"] is None else f"{rate['rate']:.1%}"
    return [name, share, _interval(rate["ci95"]), f"{rate['count']}/{rate['total']}"]


def _trust(metrics: Metrics) -> Table:
    table = [["", "share", "95% interval", "cases"]]
    table += [
        _rate(f"best guess right, {kind}", rate)
        for kind, rate in metrics["best_guess"].items()
        if rate["total"]
    ]
    table += [_rate(label, metrics["found"][key]) for key, label in _FOUND.items() if metrics["found"]]
    if len(metrics["by_step"]) > 1:
        table += [_rate(f"right after step {step['step']}", step) for step in metrics["by_step"]]
    for name, share in (metrics["controls"] or {}).items():
        table.append([f"control: {name.replace('_', ' ')}", f"{share:.2%}", "", ""])
    calibration = metrics["calibration"]
    error = f"{calibration['expected_error']:.3f}" if calibration else "no confidences"
    return [*table, ["expected calibration error", error, "", ""]]


def _slices(slices: Metrics) -> Table:
    names = [name for name in slices["overall"] if name != "num_total"]
    header = ["", "cases", *(name.removeprefix("screenspot_") for name in names)]
    return [
        header,
        *([key, str(row["num_total"]), *(f"{row[n]:.3f}" for n in names)] for key, row in slices.items()),
    ]


def _spending(metrics: Metrics) -> Iterator[list[str]]:
    yield [
        "errors (no credit)",
        ", ".join(f"{count} {kind}" for kind, count in metrics["errors"].items()) or "0",
    ]
    if usage := metrics["usage"]:
        total, each, seconds = usage["total"], usage["per_case"], usage["seconds"]
        yield ["model calls", f"{total['calls']} ({each['calls']:.2f} a case)"]
        yield ["megapixels sent", f"{total['pixels'] / 1e6:.1f} ({each['pixels'] / 1e6:.2f} a case)"]
        yield ["tokens", f"{total['input_tokens']} in, {total['output_tokens']} out"]
        unknown = "not reported" if total["calls"] else "none"
        rest = f" and {total['unpriced_calls']} calls of unknown cost" if total["unpriced_calls"] else ""
        yield ["cost", unknown if total["cost"] is None else f"${total['cost']:.4f}{rest}"]
        yield ["seconds a case", f"median {seconds['median']:.2f}, 95th percentile {seconds['p95']:.2f}"]


def _printable(text: str) -> str:
    """Names come from files, and must not steer the terminal."""
    return "".join(
        "?" if unicodedata.category(character) in ("Cc", "Cs") else character for character in text
    )


def aligned(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = (
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in table
    )
    return "\n".join(map(_printable, lines))
