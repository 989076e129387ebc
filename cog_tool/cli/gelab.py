"""`cog-tool gelab`: the navigation simulator."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from cog_tool.cli.arguments import add_chain_flags, chain_options
from cog_tool.errors import InputError

if TYPE_CHECKING:
    from cog_tool.cli.arguments import Commands
    from cog_tool.gelab.policies import Policy
    from cog_tool.gelab.world import World

_TRAINING_FLAGS: dict[str, tuple[Callable[[str], object], str]] = {
    "lora_rank": (int, "train an adapter of this rank; 0, the default, trains the model itself"),
    "learning_rate": (float, "default: 1e-5 for sft, 1e-6 for RL"),
    "batch_size": (int, "sequences in one pass on one device (default: 8)"),
    "accumulation": (int, "passes for each update (default: 1)"),
    "epochs": (float, "default: 1"),
    "max_steps": (int, "stop after this many updates, whatever the epochs"),
    "save_steps": (int, "updates between checkpoints (default: 200)"),
    "generations": (int, "samples of each prompt or task in RL (default: 8)"),
    "temperature": (float, "of sampling in RL (default: 1.2)"),
    "max_turns": (int, "replies in an episode (default: 12)"),
    "seed": (int, "default: 0"),
}


def _whole_numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.strip("[]").split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("must be whole numbers, such as 5,3,2") from None


def _names(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def add_arguments(commands: Commands) -> None:
    group = commands["gelab"]
    own = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        run: Callable[[argparse.Namespace], int], text: str, output: str = ""
    ) -> argparse.ArgumentParser:
        parser = own.add_parser(run.__name__.strip("_"), help=text, description=text)
        parser.set_defaults(run=run)
        if output:
            parser.add_argument("--output", metavar=output, required=True)
        return parser

    generate = command(_generate, "make a world of pages and icons", "DIR")
    add = generate.add_argument
    add(
        "--branching",
        metavar="N,N,...",
        type=_whole_numbers,
        help="children at each depth (default: 5,3,2,2,1,1)",
    )
    add("--random-branching", action="store_true", help="give each page from one to that many children")
    add("--layout", metavar="NAME", help="paper (1179x2556, the default) or compact (256x320)")

    variant = command(
        _variant, "copy a world with its pictures, names or positions changed, or noise added", "DIR"
    )
    variant.add_argument("kind", choices=("image", "name", "position", "noise"))
    variant.add_argument(
        "--distractors", metavar="N", type=int, help="icons that noise adds to a page (default: 3)"
    )

    data = command(_data, "write training and test records, and a grounding suite", "DIR")
    data.add_argument(
        "--max-tasks", metavar="N", type=int, help="sample a larger set down to this (default: 20000)"
    )
    data.add_argument(
        "--per-icon", metavar="N", type=int, help="grounding and caption records (default: 10 each)"
    )

    evaluate = command(_eval, "test a policy step by step, and in the simulator")
    add = evaluate.add_argument
    add("--output", metavar="DIR", help="keep every reply here; a stopped run resumes from it")
    add("--parts", metavar="NAMES", type=_names, help="some of static, interactive and recovery")
    add(
        "--limit",
        metavar="N",
        type=int,
        help="a sample of N tasks (default: all, or 100 with a served model)",
    )
    add("--samples", metavar="N", type=int, help="attempts at each task (default: 5)")
    add("--temperature", metavar="T", type=float, help="of those attempts (default: 0.7)")
    add("--max-turns", metavar="N", type=int, help="replies in an episode (default: 12)")
    add("--pictures", metavar="N", type=int, help="draw N episodes into the output folder")

    predict = command(_predict, "answer a file of test records, and score the answers", "FILE")
    predict.add_argument("records", metavar="RECORDS")
    predict.add_argument("--limit", metavar="N", type=int, help="only the first N records")

    score = command(_score, "score a file of records with predictions")
    score.add_argument("predictions", metavar="FILE")

    train = command(_train, "train a vision-language model; the same command resumes", "DIR")
    _add_training_flags(train)

    experiment = command(_experiment, "train a tiny policy through all three stages, with controls", "DIR")
    experiment.add_argument("--seeds", metavar="N", type=int, help="default: 3")
    experiment.add_argument("--recipe", metavar="FILE", help="in place of the tiny recipe")
    experiment.add_argument("--quick", action="store_true", help="a few steps, to check the installation")

    for parser in (variant, data, evaluate, predict):
        parser.add_argument("--world", metavar="DIR", required=parser is not predict, help="or its JSON file")
        parser.add_argument("--pages", metavar="DIR", help="the world's images, if not in its pages folder")
    for parser in (generate, variant):
        parser.add_argument("--icons", metavar="DIR", help="your own pictures, in place of the built-in ones")
    for parser in (generate, variant, data, evaluate, predict):
        parser.add_argument("--seed", metavar="N", type=int, help="default: 0")
    for parser in (evaluate, predict, score, experiment):
        parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    for parser in (evaluate, predict):
        _add_policy_flags(parser)


def _add_policy_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("policy").add_argument
    kinds = ("oracle", "random", "checkpoint", "endpoint", "planner")
    add(
        "--policy",
        choices=kinds,
        required=True,
        help="endpoint takes --model and --base-url; planner, a chain",
    )
    add("--checkpoint", metavar="DIR", help="a trained model's folder or hub id")
    add("--planner-model", metavar="ID", help="a served model that plans, in place of the world's map")
    add("--system-prompt", metavar="TEXT", help="in place of the built-in one, or the checkpoint's")
    add("--concurrency", metavar="N", type=int, help="turns at once")
    add_chain_flags(parser)


def _add_training_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("stage", choices=("sft", "st-rl", "mt-rl"))
    add("--model", metavar="ID", help="a hub id, or the folder of the stage before")
    add("--data", metavar="DIR", help="the folder that `gelab data` wrote, or one file of records")
    add("--world", metavar="DIR", help="for mt-rl")
    add("--pages", metavar="DIR", help="that world's images, if not in its pages folder")
    add("--recipe", metavar="NAME", help="paper-7b, smolvlm or a TOML file; flags override it")
    add("--rewards", metavar="NAMES", type=_names, help="summed (default: the paper's)")
    add("--wandb", action="store_true", default=None, help="send the log to Weights & Biases")
    for name, (kind, text) in _TRAINING_FLAGS.items():
        add(f"--{name.replace('_', '-')}", metavar="N", type=kind, help=text)


def _given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _world(arguments: argparse.Namespace) -> World:
    from cog_tool.gelab import load_world

    if arguments.world is None:
        raise InputError(f"the {arguments.policy} policy reads the map, so it needs --world")
    return load_world(arguments.world, arguments.pages)


def _announce(world: World) -> int:
    transitions = sum(icon.target is not None for page in world.pages.values() for icon in page.icons)
    print(f"{len(world.pages)} pages and {transitions} transitions are in {world.pictures.parent}")
    return 0


def _generate(arguments: argparse.Namespace) -> int:
    from cog_tool.gelab import generate

    options = _given(arguments, "branching", "seed", "random_branching", "icons", "layout")
    return _announce(generate(arguments.output, **options))


def _variant(arguments: argparse.Namespace) -> int:
    from cog_tool.gelab import make_variant

    options = _given(arguments, "seed", "icons", "distractors")
    return _announce(make_variant(_world(arguments), arguments.kind, arguments.output, **options))


def _data(arguments: argparse.Namespace) -> int:
    from cog_tool.gelab import write_data

    counts = write_data(
        _world(arguments), arguments.output, **_given(arguments, "seed", "max_tasks", "per_icon")
    )
    for name, count in counts.items():
        print(f"{count:7} records in {arguments.output}/{name}")
    return 0


def _policy(arguments: argparse.Namespace, world: Callable[[], World]) -> Policy:
    from cog_tool.chain.chain import Chain
    from cog_tool.gelab import Endpoint, Grounded, Oracle, RandomClicks

    kind, prompt = arguments.policy, _given(arguments, "system_prompt")
    owners: dict[str, Sequence[str]] = {
        "checkpoint": ["checkpoint"],
        "planner_model": ["planner"],
        "model": ["endpoint", "planner"],
    }
    for name in _given(arguments, *owners):
        if kind not in owners[name]:
            raise InputError(f"--{name.replace('_', '-')} belongs to --policy {' or '.join(owners[name])}")
    if kind == "checkpoint":
        if not arguments.checkpoint:
            raise InputError("--policy checkpoint needs --checkpoint")
        from cog_tool.gelab.training.checkpoint import Checkpoint

        return Checkpoint(arguments.checkpoint, **prompt)
    served = prompt | _given(arguments, "base_url", "provider", "timeout")
    if kind == "endpoint":
        return Endpoint(arguments.model, **served)
    if kind == "planner":
        planner = Endpoint(arguments.planner_model, **served) if arguments.planner_model else Oracle(world())
        return Grounded(planner, Chain(**chain_options(arguments)), world() if arguments.world else None)
    return Oracle(world()) if kind == "oracle" else RandomClicks(world())


def _eval(arguments: argparse.Namespace) -> int:
    from cog_tool.gelab import evaluate
    from cog_tool.gelab.tables import report_text

    world = _world(arguments)
    names = ("parts", "limit", "samples", "temperature", "max_turns", "seed", "concurrency", "pictures")
    policy = _policy(arguments, lambda: world)
    report = evaluate(world, policy, arguments.output, progress=True, **_given(arguments, *names))
    print(json.dumps(report) if arguments.json else report_text(report))
    return 0


def _predict(arguments: argparse.Namespace) -> int:
    from cog_tool.gelab import predict

    policy = _policy(arguments, lambda: _world(arguments))
    options = _given(arguments, "limit", "seed", "concurrency")
    return _show_steps(
        predict(arguments.records, policy, arguments.output, progress=True, **options), arguments
    )


def _score(arguments: argparse.Namespace) -> int:
    from cog_tool.gelab import score

    return _show_steps(score(arguments.predictions), arguments)


def _show_steps(metrics: dict[str, Any], arguments: argparse.Namespace) -> int:
    from cog_tool.gelab.tables import steps_text

    print(json.dumps(metrics) if arguments.json else steps_text(metrics))
    return 0


def _train(arguments: argparse.Namespace) -> int:
    from cog_tool.gelab.training.settings import train_settings

    options = _given(
        arguments, "model", "data", "world", "pages", "output", "rewards", "wandb", *_TRAINING_FLAGS
    )
    settings = train_settings(arguments.stage, arguments.recipe, **options)
    from cog_tool.gelab.training.stages import train  # Slow to load, so the settings are checked first.

    train(settings)
    print(f"cog-tool: the model and its log.json are in {settings.output}", file=sys.stderr)
    return 0


def _experiment(arguments: argparse.Namespace) -> int:
    from cog_tool.gelab.training.experiment import run_experiment
    from cog_tool.gelab.training.findings import findings_text

    findings = run_experiment(
        arguments.output, progress=True, **_given(arguments, "seeds", "recipe", "quick")
    )
    print(json.dumps(findings) if arguments.json else findings_text(findings))
    print(f"cog-tool: the plot is {arguments.output}/findings.png", file=sys.stderr)
    return 0
