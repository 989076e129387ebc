"""Every failure raises one of these. "Not found" is a result, never an error.

CogError
├── InputError            bad usage, settings or image (exit status 2)
├── ProviderError         a model gave no usable answer (3)
│   ├── AccessError       key, credit or model id: every further call would fail too
│   ├── RateLimitError
│   ├── DeadlineError
│   └── ReplyError        the reply is neither a point nor a refusal
├── DesktopError          capture or input failed, or the screen changed (3)
└── NotActedError         the result was not good enough to act on (1)
"""

from __future__ import annotations

TYPE_CHECKING = False  # Importing typing would slow `--help` down.
if TYPE_CHECKING:
    from cog_tool.result import Result


class CogError(Exception):
    exit_status = 3


class InputError(CogError, ValueError):
    exit_status = 2


class ProviderError(CogError):
    pass


class AccessError(ProviderError):
    pass


class RateLimitError(ProviderError):
    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class DeadlineError(ProviderError):
    pass


class ReplyError(ProviderError):
    def __init__(self, message: str, reply: str | None = None) -> None:
        """`reply` is what the model said; None if the provider delivered nothing."""
        super().__init__(message)
        self.reply = reply


class DesktopError(CogError):
    pass


class NotActedError(CogError):
    """Nothing was done; `result` holds what was seen."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result
        self.exit_status = 3 if result.degraded else 1
