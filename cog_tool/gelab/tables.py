"""GE-Lab's metrics as text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cog_tool.bench.tables import Table, aligned
from cog_tool.gelab.scoring import Metrics

_SETS = {"id_sft": "ID, SFT subtrees", "id_rl": "ID, RL subtrees", "ood": "OOD, test subtree"}


def percent(measure: Mapping[str, Any], interval: bool = True) -> str:
    if measure["rate"] is None:
        return "-"
    low, high = measure["ci95"]
    return f"{100 * measure['rate']:.1f}" + f" ({100 * low:.1f} to {100 * high:.1f})" * interval


def steps_text(metrics: Metrics) -> str:
    kinds = [[name, percent(each), str(each["total"])] for name, each in metrics.items() if _counted(each)]
    lengths = [
        [n, percent(each["steps"]), percent(each["tasks"])] for n, each in metrics["by_length"].items()
    ]
    blocks = [aligned([["steps", "right, % (95% interval)", "count"], *kinds])]
    blocks += [aligned([["path length", "steps right", "tasks wholly right"], *lengths])] if lengths else []
    if metrics.get("unanswered"):
        blocks.append(f"{metrics['unanswered']} record(s) have no prediction, and count as wrong.")
    return "\n\n".join(blocks)


def _counted(measure: object) -> bool:
    return isinstance(measure, dict) and bool(measure.get("total"))


def report_text(report: Metrics) -> str:
    tables: list[Table] = []
    if static := report.get("static"):
        kinds = ("edge", "path", "complete", "overall")
        rows = [
            [_SETS[name], *(percent(each[kind], kind == "overall") for kind in kinds)]
            for name, each in static.items()
        ]
        tables.append([["step accuracy", *kinds], *rows])
    if played := report.get("interactive"):
        names = [name for name in played if name != "by_length"]
        rows = [
            [
                length,
                str(each["pass@1"]["total"]),
                *(percent(each[name], name.startswith("pass")) for name in names),
            ]
            for length, each in {**played["by_length"], "all": played}.items()
        ]
        tables.append([["path length", "tasks", *names], *rows])
    if recovery := report.get("recovery"):
        tables.append([["success after a forced wrong click", percent(recovery)]])
    heading = f"{report['policy'].get('policy')}, {report['tasks']} test tasks: percentages (95% intervals)"
    return "\n\n".join([heading, *map(aligned, tables)])
