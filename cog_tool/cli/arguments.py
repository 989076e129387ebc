"""What the commands share: the chain's flags, and how errors end the process."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import cog_tool
from cog_tool.errors import CogError, InputError

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction["Parser"]


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


_CHAIN_FLAGS: dict[str, tuple[str, Callable[[str], object], str]] = {
    "mode": (
        "MODE",
        str,
        "local, single, dual, triple, adaptive or your own; default: local, or adaptive with a model",
    ),
    "model": ("ID", str, "the model for every step; naming one sends screenshots to it"),
    "model1": ("ID", str, "the model for the first call"),
    "model2": ("ID", str, "the model for the second call"),
    "model3": ("ID", str, "the model for later calls"),
    "base_url": ("URL", str, "an OpenAI-compatible server; its key goes in COG_API_KEY"),
    "provider": (
        "NAME",
        str,
        "openrouter, dashscope, dashscope-intl, openai, gemini, anthropic, ollama, ...",
    ),
    "dialect": ("NAME", str, "the coordinate dialect, for a model id that is not recognised"),
    "feedback": ("NAME", str, "how later steps see earlier answers: large_disc, small_discs, text_1000, ..."),
    "hint": ("TEXT", str, "a note for the model, such as where to look"),
    "answer": ("KIND", str, "ask the model for a point (the default) or a box"),
    "timeout": ("SECONDS", float, "one deadline for the whole chain (default: 120)"),
    "min_confidence": ("P", float, "the confidence needed to click (default: 0.8)"),
    "local_confidence": ("P", float, "adaptive calls no model when this sure on the device (default: 0.97)"),
    "max_pixels": ("N", int, "the largest picture sent to a model (default: 2116800)"),
    "price": ("IN,OUT", numbers, "USD per million tokens, where the provider reports no cost"),
    "calibration": ("LOG", str, "take confidence values from this eval log of adaptive"),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> NoReturn:
        print(f"{parser.prog} {cog_tool.__version__}")
        parser.exit()


def add_chain_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("chain")
    for name, (metavar, kind, text) in _CHAIN_FLAGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, type=kind, help=text)


def add_screen_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("live screen")
    group.add_argument(
        "--allow-window",
        dest="allow_windows",
        metavar="NAME",
        action="append",
        help="see and touch only this application or whole title; * is a wildcard; repeatable",
    )
    group.add_argument(
        "--audit-log", metavar="FILE", help="append a line for each action, without typed text"
    )
    group.add_argument(
        "--no-accessibility",
        dest="accessibility",
        action="store_false",
        default=None,
        help="use pixels alone",
    )


def chain_options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = (*_CHAIN_FLAGS, "allow_windows", "audit_log", "accessibility")
    return {name: getattr(arguments, name, None) for name in names}


def _terminate(number: int, _: object) -> None:
    from cog_tool.desktop.system import stop_input

    stop_input()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def run_command(parser: Parser, arguments: Sequence[str] | None) -> int:
    """Parse, and call the `run` that the parser sets. Errors become one line and an exit status."""
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label in any script, on any console.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, _terminate)
    try:
        parsed = parser.parse_args(_normalised(sys.argv[1:] if arguments is None else arguments))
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
