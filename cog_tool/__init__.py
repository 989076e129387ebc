"""Describe a control in words and get the point to click, or an honest "not there"."""

from importlib import import_module

from cog_tool.errors import (
    AccessError,
    CogError,
    DeadlineError,
    DesktopError,
    InputError,
    NotActedError,
    ProviderError,
    RateLimitError,
    ReplyError,
)

TYPE_CHECKING = False  # Importing typing would slow `--help` down.
if TYPE_CHECKING:
    from cog_tool.bench import evaluate, score
    from cog_tool.chain.chain import Chain, locate
    from cog_tool.chain.describing import describe
    from cog_tool.result import Candidate, Result
    from cog_tool.tools.desktop import Desktop

__all__ = [
    "AccessError",
    "Candidate",
    "Chain",
    "CogError",
    "DeadlineError",
    "Desktop",
    "DesktopError",
    "InputError",
    "NotActedError",
    "ProviderError",
    "RateLimitError",
    "ReplyError",
    "Result",
    "describe",
    "evaluate",
    "locate",
    "score",
]

# Loaded on first use, so that importing the package and `--help` stay quick.
_HOMES = {
    "Candidate": "result",
    "Chain": "chain.chain",
    "Desktop": "tools.desktop",
    "Result": "result",
    "describe": "chain.describing",
    "evaluate": "bench",
    "locate": "chain.chain",
    "score": "bench",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("cog-tool")
    if name not in _HOMES:
        raise AttributeError(f"module 'cog_tool' has no attribute {name!r}")
    return getattr(import_module(f"cog_tool.{_HOMES[name]}"), name)
