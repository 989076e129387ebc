"""`cog-tool describe`."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING

from cog_tool.cli.arguments import add_chain_flags, chain_options, numbers

if TYPE_CHECKING:
    from cog_tool.cli.arguments import Commands


def add_arguments(commands: Commands) -> None:
    parser = commands["describe"]
    parser.set_defaults(run=_describe)
    place = parser.add_mutually_exclusive_group(required=True)
    place.add_argument("--box", metavar="X1,Y1,X2,Y2", type=numbers, help="the control's corners")
    place.add_argument("--point", metavar="X,Y", type=numbers, help="a point on the control")
    parser.add_argument("--image", metavar="FILE", help="use this file instead of the live screen")
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    add_chain_flags(parser)


def _describe(arguments: argparse.Namespace) -> int:
    import dataclasses

    from cog_tool.chain.chain import LIVE_SCREEN
    from cog_tool.chain.describing import describe

    image = LIVE_SCREEN if arguments.image is None else arguments.image
    description = describe(image, box=arguments.box, point=arguments.point, **chain_options(arguments))
    print(json.dumps(dataclasses.asdict(description)) if arguments.json else description.instruction)
    return 0
