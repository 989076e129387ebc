"""Parses a command line, and turns errors into an exit status. `--help` waits for whatever this imports."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence

import cog_tool
from cog_tool.errors import CogError, InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> NoReturn:
        print(f"{parser.prog} {cog_tool.__version__}")
        parser.exit()


def _stop_input_when_terminated() -> None:
    import signal
    import threading

    def terminate(number: int, _: object) -> None:
        from cog_tool.desktop.system import stop_input

        stop_input()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, terminate)


def run_command(parser: Parser, arguments: Sequence[str] | None) -> int:
    """Parse, and call the `run` that the parser sets. Errors become one line and an exit status."""
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label in any script, on any console.
    try:
        parsed = parser.parse_args(_normalised(sys.argv[1:] if arguments is None else arguments))
        _stop_input_when_terminated()
        status: int = parsed.run(parsed)
    except CogError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:  # As in `cog-tool ... | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted", file=sys.stderr)
        return 130
    return status


def _normalised(arguments: Sequence[str]) -> list[str]:
    """Long flags take - or _, and coordinates may start with a minus sign."""
    tidy: list[str] = []
    for index, argument in enumerate(arguments):
        if argument == "--":
            return [*tidy, *arguments[index:]]
        if tidy[-1:] in (["--region"], ["--box"], ["--point"]):
            tidy[-1] += f"={argument}"
            continue
        name, equals, value = argument.partition("=")
        tidy.append(name.replace("_", "-") + equals + value if name.startswith("--") else argument)
    return tidy
