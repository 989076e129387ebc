"""The `cog-tool-mcp` command: cog-tool's tools over the Model Context Protocol."""

from __future__ import annotations

import argparse
import asyncio
import re
import sys
from collections.abc import Sequence

from cog_tool.cli.arguments import add_chain_flags, add_screen_flags, chain_options
from cog_tool.cli.running import Parser, run_command
from cog_tool_mcp.clients import CLIENTS, configuration


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="cog-tool-mcp", description="An MCP server that finds and clicks described controls."
    )
    parser.add_argument("--allow-input", action="store_true", help="also offer the tools that click and type")
    parser.add_argument(
        "--confirm", action="store_true", help="ask the user, through the client, before each action"
    )
    parser.add_argument("--dry-run", action="store_true", default=None, help="make every action a dry run")
    parser.add_argument(
        "--allow-folder", metavar="DIR", action="append", help="let locate read images here; repeatable"
    )
    parser.add_argument(
        "--print-config",
        metavar="CLIENT",
        choices=CLIENTS,
        help=f"print these flags as configuration for {', '.join(CLIENTS)}",
    )
    parser.add_argument(
        "--http", action="store_true", help="serve Streamable HTTP on 127.0.0.1 instead of stdio"
    )
    parser.add_argument("--port", type=int, default=8765, help="the port for --http (default: %(default)s)")
    add_chain_flags(parser)
    add_screen_flags(parser)
    parser.set_defaults(run=_serve, given=sys.argv[1:] if arguments is None else arguments)
    return run_command(parser, arguments)


def _serve(arguments: argparse.Namespace) -> int:
    from cog_tool.tools.desktop import Desktop
    from cog_tool_mcp.server import build_server
    from cog_tool_mcp.transports import serve_http, serve_stdio

    desktop = Desktop(
        **chain_options(arguments), dry_run=arguments.dry_run, allow_folders=arguments.allow_folder
    )
    if arguments.print_config:
        return _print_config(arguments)
    server = build_server(desktop, arguments.allow_input, arguments.confirm)
    if arguments.http:
        serve_http(server, arguments.port)
    else:
        asyncio.run(serve_stdio(server))
    return 0


def _print_config(arguments: argparse.Namespace) -> int:
    flags = list(arguments.given)
    at = next(index for index, flag in enumerate(flags) if re.match("--print[-_]config", flag))
    del flags[at : at + (1 if "=" in flags[at] else 2)]
    print(f"cog-tool-mcp: put this in {CLIENTS[arguments.print_config]}", file=sys.stderr)
    print(configuration(arguments.print_config, flags))
    return 0
