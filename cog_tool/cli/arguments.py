"""The flags that commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping
from typing import Any

Commands = Mapping[str, argparse.ArgumentParser]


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
