"""The `cog-tool` command. A command's module loads only when it is named, and the library once it runs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module

from cog_tool.cli.running import Parser, run_command

_COMMANDS = {
    "locate": ("find", "find a control in an image or on the live screen"),
    "click": ("find", "find a control on the live screen and click it"),
    "describe": ("describe", "write an instruction for the control at a box or point"),
    "eval": ("bench", "score a chain on a benchmark suite"),
    "score": ("bench", "recompute a log from its points and boxes"),
    "compare": ("bench", "compare two logs case by case"),
    "merge": ("bench", "join the logs of a run's shards"),
    "gelab": ("gelab", "a navigation simulator to test and train agents"),
    "doctor": ("doctor", "check the screen, input, accessibility, and each model's key and dialect"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="cog-tool",
        description="Find and click a described control on a screen.",
        epilog="Exit status: 0 found or done, 1 not found or ambiguous, "
        "2 bad input, 3 provider or desktop failure.",
    )
    listed = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    commands = {name: listed.add_parser(name, help=text) for name, (_, text) in _COMMANDS.items()}
    given = sys.argv[1:] if arguments is None else arguments
    if named := next((each for each in given if each in commands), None):
        import_module(f"{__name__}.{_COMMANDS[named][0]}").add_arguments(commands)
    return run_command(parser, given)
