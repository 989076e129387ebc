"""`cog-tool eval`, `score`, `compare` and `merge`."""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cog_tool.cli.arguments import add_chain_flags, chain_options
from cog_tool.errors import InputError

if TYPE_CHECKING:
    from cog_tool.bench import Report
    from cog_tool.cli.arguments import Commands

_BBOX_HELP = "override the declared convention: xyxy, xywh, xyxy_normalized or xywh_normalized"
_SUITE_FLAGS = (
    "screens_dir",
    "tests_dir",
    "dataset_type",
    "bbox_format",
    "task",
    "inst_style",
    "language",
    "gt_type",
)
_RUN_FLAGS = (
    "protocol",
    "limit",
    "shard",
    "concurrency",
    "max_cost",
    "blur",
    "mask",
    "seed",
    "overwrite",
)


def add_arguments(commands: Commands) -> None:
    run = commands["eval"]
    run.set_defaults(run=_eval)
    run.add_argument(
        "dataset", metavar="DATASET", nargs="?", help="a folder, file or hub id (default: the sample)"
    )
    _add_suite_flags(run.add_argument_group("suite"))
    _add_run_flags(run.add_argument_group("run"))
    add_chain_flags(run)

    score = commands["score"]
    score.set_defaults(run=_score)
    score.add_argument("log", metavar="LOG")
    score.add_argument("--bbox-format", metavar="NAME", default="xyxy", help=_BBOX_HELP)

    compare = commands["compare"]
    compare.set_defaults(run=_compare)
    compare.add_argument("logs", metavar="LOG", nargs=2)

    merge = commands["merge"]
    merge.set_defaults(run=_merge)
    merge.add_argument("logs", metavar="LOG", nargs="+")
    merge.add_argument("--output", metavar="LOG", required=True, help="the merged log")

    for parser in (run, score, compare, merge):
        parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    for parser in (run, score, merge):
        parser.add_argument("--html", metavar="FILE", type=_page, help="write a page for browsing the misses")
        parser.add_argument("--pictures", metavar="N", type=_count, default=0, help="draw the first N cases")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(text)


def _page(name: str) -> str:
    from cog_tool.bench.webpage import check_page_path

    try:
        return str(check_page_path(name))
    except InputError as error:
        raise argparse.ArgumentTypeError(error) from None


def _add_suite_flags(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--screens-dir", "--screenspot-imgs", metavar="DIR", help="the images")
    add("--tests-dir", "--screenspot-test", metavar="DIR", help="the annotation files")
    add(
        "--dataset-type",
        metavar="NAME",
        help="sspro, tpanelui, screenspot, screenspot_v2, osworld_g or custom",
    )
    add("--bbox-format", metavar="NAME", help=_BBOX_HELP)
    add("--task", metavar="NAMES", help="only these annotation files, without their suffix")
    add("--inst-style", metavar="NAMES", help="only these instruction styles")
    add("--language", metavar="NAME", help="en or cn")
    add("--gt-type", metavar="NAME", help="positive or negative; positives alone score the best guess")


def _add_run_flags(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--output", "--log-path", metavar="LOG", help="the log; a stopped run resumes from it")
    add("--overwrite", action="store_true", help="start afresh, whatever the log holds")
    add("--model-type", metavar="NAME", help="one of the paper's chains, such as qwen3vl_235b_triple")
    add("--model-name-or-path", metavar="ID", help="the same as --model")
    add("--protocol", metavar="NAME", help="point (the default), rec (boxes) or reg (generated instructions)")
    add("--limit", metavar="N", type=int, help="only the first N cases")
    add("--shard", metavar="K/N", help="only every Nth case, starting with the Kth")
    add(
        "--concurrency",
        metavar="N",
        type=int,
        help="cases at once (default: up to 12, by image size)",
    )
    add("--max-cost", metavar="USD", type=float, help="stop when another case could pass this")
    add("--blur", metavar="RADIUS", type=float, help="blur each image by about this many pixels")
    add("--mask", metavar="SHARE", type=float, help="cover this share of each image, from 0 to 0.9")
    add("--seed", metavar="N", type=int, help="for the distortions (default: 0)")
    add("--batch", action="store_true", help=argparse.SUPPRESS)  # The original's way to ask for `eval`.


def _given(arguments: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}


def _eval(arguments: argparse.Namespace) -> int:
    from cog_tool.bench import evaluate, load_suite, preset_chain
    from cog_tool.chain.chain import Chain

    options = chain_options(arguments) | {"model": arguments.model_name_or_path or arguments.model}
    chain = (
        Chain(**options) if arguments.model_type is None else preset_chain(arguments.model_type, **options)
    )
    suite = load_suite(arguments.dataset, **_given(arguments, _SUITE_FLAGS))
    name = re.sub(r"[^\w-]+", "-", f"eval-{suite.name}-{chain.mode}")
    output = f"{name}-{{digest}}.json" if arguments.output is None else arguments.output
    try:
        report = evaluate(suite, chain, output, progress=True, **_given(arguments, _RUN_FLAGS))
    except KeyboardInterrupt:
        _say("the results so far are saved; the same command resumes")
        raise
    _show(report, arguments)
    if report.path:
        _say(f"the log is {report.path}")
    failures = report.metrics["errors"].get("provider")
    if report.stopped or failures:
        reason = report.stopped or f"{failures} case(s) met provider errors"
        _say(f"{reason}; the same command{', without --overwrite,' if arguments.overwrite else ''} resumes")
        return 3
    return 0


def _score(arguments: argparse.Namespace) -> int:
    from cog_tool.bench import score

    _show(score(arguments.log, arguments.bbox_format), arguments)
    return 0


def _merge(arguments: argparse.Namespace) -> int:
    from cog_tool.bench import merge

    _show(merge(arguments.logs, arguments.output), arguments)
    return 0


def _compare(arguments: argparse.Namespace) -> int:
    from cog_tool.bench import compare
    from cog_tool.bench.tables import comparison_text

    comparison = compare(*arguments.logs)
    print(json.dumps(comparison) if arguments.json else comparison_text(comparison))
    return 0


def _show(report: Report, arguments: argparse.Namespace) -> None:
    from cog_tool.bench import save_html, save_pictures
    from cog_tool.bench.tables import as_text

    print(json.dumps(report.header()) if arguments.json else as_text(report), flush=True)
    if arguments.pictures and report.path:
        folder = Path(f"{report.path.with_suffix('')}_pictures")
        saved = save_pictures(report, folder, arguments.pictures)
        if not saved:
            raise InputError("no picture could be drawn: the images that the log names cannot be read")
        _say(f"{len(saved)} picture(s) are in {folder}")
    if arguments.html is not None:
        save_html(report, arguments.html)
        _say(f"the page is {arguments.html}")


def _say(message: str) -> None:
    print(f"cog-tool: {message}", file=sys.stderr)
