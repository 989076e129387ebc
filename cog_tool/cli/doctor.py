"""`cog-tool doctor`: what works on this machine, and what to do about the rest."""

from __future__ import annotations

import argparse
import functools
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from cog_tool.cli.arguments import add_chain_flags, chain_options
from cog_tool.errors import CogError, DesktopError

if TYPE_CHECKING:
    from cog_tool.cli.arguments import Commands
    from cog_tool.grounder import Grounder


class _OptionalError(Exception):
    """Something that helps is missing, which is no failure."""


def add_arguments(commands: Commands) -> None:
    parser = commands["doctor"]
    parser.set_defaults(run=_doctor)
    add_chain_flags(parser)


def _doctor(arguments: argparse.Namespace) -> int:
    from cog_tool.chain.chain import Chain

    chain = Chain(**chain_options(arguments))
    checks: list[tuple[str, Callable[[], str]]] = [
        ("display", _check_display),
        ("capture", _check_capture),
        ("input", _check_input),
        ("accessibility", _check_accessibility),
    ]
    for grounder in {id(link.grounder): link.grounder for link in chain.links}.values():
        checks.append((grounder.name, functools.partial(_check_grounder, grounder, chain.settings.timeout)))
    status = 0
    for name, check in checks:
        try:
            print(f"ok      {name}: {check()}")
        except _OptionalError as error:
            print(f"absent  {name}: {error}")
        except CogError as error:
            print(f"FAILED  {name}: {error}")
            status = 3
    return status


def _check_display() -> str:
    from cog_tool.desktop.capture import check_display, monitors

    check_display()
    return ", ".join("{}x{} at ({}, {})".format(*each.size, *each.whole[:2]) for each in monitors()[1:])


def _check_capture() -> str:
    from cog_tool.desktop.capture import capture

    seen = capture()
    width, height = seen.shot.image.size
    if seen.shown and seen.shot.image.getbbox() is None:
        raise DesktopError("the capture is all black although windows are open; the screen may be locked")
    return f"{width}x{height} pixels, {len(seen.stack.windows)} window(s)"


def _check_input() -> str:
    from cog_tool.desktop.guards import Permit, guarded

    with guarded(Permit(time.monotonic() + 10)) as guard, guard.system.keyboard():
        x, y = guard.pyautogui.position()
    return f"the keyboard is ready, and the pointer is at ({x}, {y})"


def _check_accessibility() -> str:
    from cog_tool.desktop.capture import capture

    if sys.platform != "linux":
        raise _OptionalError("trees are read on Linux only; pixels alone are used")
    if nodes := capture().with_tree().shot.nodes():
        return f"{len(nodes)} controls are described by their applications"
    raise _OptionalError(
        "no open window has a tree, so pixels alone are used. Install at-spi2-core; start Qt programs with "
        "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1, and Chromium with "
        "ACCESSIBILITY_ENABLED=1 and --force-renderer-accessibility"
    )


def _check_grounder(grounder: Grounder, timeout: float) -> str:
    from cog_tool.chain.dialect_check import check_dialect
    from cog_tool.loop import run_sync
    from cog_tool.models.grounder import ModelGrounder

    grounder.prepare()
    if not isinstance(grounder, ModelGrounder):
        return "the on-device models load"
    run_sync(check_dialect(grounder, timeout))
    return f"found a known target at {grounder.destination} in dialect {grounder.dialect.name}"
