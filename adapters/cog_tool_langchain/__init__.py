"""cog_tool.tools as LangChain tools."""

from __future__ import annotations

import base64
from typing import Any

from cog_tool.loop import run_sync
from cog_tool.tools.definitions import INSTRUCTIONS, LOCATE, Tool, available_tools
from cog_tool.tools.desktop import Desktop

try:
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import BaseTool, BaseToolkit, ToolException
except ModuleNotFoundError as missing:
    raise ImportError("cog_tool_langchain needs the langchain extra: pip install '.[langchain]'") from missing

__all__ = ["INSTRUCTIONS", "ChainOfGroundToolkit", "LocateTool"]


Content = str | list[dict[str, Any]]


class _Refusal(dict[str, Any]):
    """The artifact of a call that failed. LangChain's own way to fail would drop it."""


def _marked(output: Any) -> Any:
    if isinstance(output, ToolMessage) and isinstance(output.artifact, _Refusal):
        output.status, output.artifact = "error", dict(output.artifact)
    return output


def _without_values(error: Any) -> str:
    """One of them may be a password."""
    return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())


class _CogTool(BaseTool):
    _definition: Tool
    _desktop: Desktop

    def __init__(self, definition: Tool, desktop: Desktop) -> None:
        super().__init__(
            name=definition.name,
            description=definition.description,
            args_schema=definition.arguments,
            response_format="content_and_artifact",
            handle_tool_error=True,
            handle_validation_error=_without_values,
        )
        self._definition, self._desktop = definition, desktop

    def run(self, *arguments: Any, **options: Any) -> Any:
        return _marked(super().run(*arguments, **options))

    async def arun(self, *arguments: Any, **options: Any) -> Any:
        return _marked(await super().arun(*arguments, **options))

    def _run(self, *target: str, **arguments: Any) -> tuple[Content, dict[str, Any] | None]:
        return run_sync(self._arun(*target, **arguments))

    async def _arun(self, *target: str, **arguments: Any) -> tuple[Content, dict[str, Any] | None]:
        """A bare string as the input is the target."""
        reply = await self._definition.call(
            self._desktop, dict(zip(["target"], target, strict=False)) | arguments
        )
        if reply.failed and reply.data is None:
            raise ToolException(reply.text)
        data = _Refusal(reply.data or {}) if reply.failed else reply.data
        if reply.picture is None:
            return reply.text, data
        image = {
            "base64": base64.b64encode(reply.picture.data).decode(),
            "mime_type": reply.picture.mime_type,
        }
        return [{"type": "text", "text": reply.text}, {"type": "image", **image}], data


class LocateTool(_CogTool):
    """`locate` alone. Takes a `chain`, or the options of one."""

    def __init__(self, **options: Any) -> None:
        super().__init__(LOCATE, Desktop(**options))


class ChainOfGroundToolkit(BaseToolkit):
    """Takes a `chain`, or the options of one. Tools that act come only with `allow_input=True`."""

    allow_input: bool = False
    _desktop: Desktop

    def __init__(self, allow_input: bool = False, **options: Any) -> None:
        super().__init__(allow_input=allow_input)  # type: ignore[call-arg]
        self._desktop = Desktop(**options)
        self._desktop.read_ahead = True

    def get_tools(self) -> list[BaseTool]:
        return [_CogTool(definition, self._desktop) for definition in available_tools(self.allow_input)]
