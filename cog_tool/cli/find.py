"""`cog-tool locate` and `cog-tool click`."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING

from cog_tool.cli.arguments import add_chain_flags, add_screen_flags, chain_options, numbers
from cog_tool.errors import InputError, NotActedError

if TYPE_CHECKING:
    from cog_tool.chain.chain import Search
    from cog_tool.cli.arguments import Commands


def add_arguments(commands: Commands) -> None:
    locate = commands["locate"]
    click = commands["click"]
    for parser, run in ((locate, _locate), (click, _click)):
        parser.set_defaults(run=run)
        parser.add_argument("text", metavar="TEXT", nargs="?", help='the control, such as "the Save button"')
        parser.add_argument("--instruction", metavar="TEXT", help="the same as TEXT")
        source = parser.add_mutually_exclusive_group()
        if parser is locate:
            source.add_argument("--image", metavar="FILE", help="search this file instead of the live screen")
        source.add_argument("--monitor", metavar="N", type=int, help="search one monitor, counted from 1")
        source.add_argument("--window", metavar="TITLE", help="search one window, by title or application")
        parser.add_argument("--region", metavar="X,Y,W,H", type=numbers, help="search only this area")
        parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
        parser.add_argument("--save", metavar="PICTURE", help="draw the result and each step's view")
        add_chain_flags(parser)
        add_screen_flags(parser)
    locate.add_argument("--output", metavar="FILE", help="also write the JSON to this file")
    click.add_argument("--dry-run", action="store_true", help="check that it would click, without clicking")


def _target(arguments: argparse.Namespace) -> str:
    given: list[str] = [text for text in (arguments.text, arguments.instruction) if text is not None]
    if len(given) != 1:
        raise InputError('give one instruction, as TEXT or with --instruction, such as "the Save button"')
    return given[0]


def _search(arguments: argparse.Namespace) -> Search:
    return {
        "monitor": arguments.monitor,
        "window": arguments.window,
        "region": arguments.region,
        "save": arguments.save,
    }


def _locate(arguments: argparse.Namespace) -> int:
    from cog_tool.chain.chain import LIVE_SCREEN, Chain
    from cog_tool.files import check_output_path, write_text

    output = None if arguments.output is None else check_output_path(arguments.output, arguments.image)
    image = LIVE_SCREEN if arguments.image is None else arguments.image
    result = Chain(**chain_options(arguments)).locate(_target(arguments), image, **_search(arguments))
    as_json = json.dumps(result.to_dict())
    print(as_json if arguments.json else result.summary())
    if output:
        write_text(output, as_json + "\n")
    return 3 if result.degraded else 0 if result.status == "found" else 1


def _click(arguments: argparse.Namespace) -> int:
    from cog_tool.tools.desktop import Desktop

    desktop = Desktop(**chain_options(arguments))
    try:
        result = desktop.click(_target(arguments), dry_run=arguments.dry_run, **_search(arguments))
    except NotActedError as refusal:
        print(json.dumps(refusal.result.to_dict() | {"clicked": False}) if arguments.json else refusal)
        return refusal.exit_status
    as_json = json.dumps(result.to_dict() | {"clicked": result.changed is not None})
    print(as_json if arguments.json else result.summary())
    return 0
