"""cog_tool.tools as MCP tools."""

from __future__ import annotations

import asyncio
import base64
import itertools
import threading
from dataclasses import replace
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext

import cog_tool
from cog_tool.tools.definitions import INSTRUCTIONS, TOOLS, Reply, Tool, available_tools
from cog_tool.tools.desktop import Desktop
from cog_tool_mcp.confirming import ask_user

_PROGRESS_SECONDS = 1.0
_WARM_UP_DELAY = 0.05


def build_server(desktop: Desktop, allow_input: bool = False, confirm: bool = False) -> Server[Any]:
    desktop.read_ahead = True
    tools = {tool.name: tool for tool in available_tools(allow_input)}
    warm_up = threading.Timer(_WARM_UP_DELAY, desktop.chain.prepare)

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        if warm_up.ident is None:  # The models load once the client has its answer, before its first call.
            warm_up.start()
        return types.ListToolsResult(tools=[_describe(tool) for tool in tools.values()])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        tool = tools.get(call.name)
        if tool is None:
            off = f"{call.name} is off; the user must start the server with --allow-input"
            unknown = f"there is no tool {call.name!r}; use {', '.join(tools)}"
            return _result(
                Reply(off if any(each.name == call.name for each in TOOLS) else unknown, failed=True)
            )
        if confirm and tool.acts and (objection := await ask_user(context, call, tool, desktop)):
            return _result(objection) if isinstance(objection, Reply) else objection
        progress = asyncio.create_task(_report_progress(context, tool))
        try:
            reply = await tool.call(desktop, call.arguments or {})
            return _result(reply if tool.returns else replace(reply, data=None))
        finally:
            progress.cancel()

    return Server(
        "cog-tool",
        version=str(cog_tool.__version__),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _report_progress(context: ServerRequestContext[Any], tool: Tool) -> None:
    """Clients that restart their timeout on progress then wait for a slow model."""
    for count in itertools.count(1):
        await asyncio.sleep(_PROGRESS_SECONDS)
        await context.session.report_progress(count, message=f"{tool.name} is still at work")


def _result(reply: Reply) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=reply.text)]
    if picture := reply.picture:
        content.append(
            types.ImageContent(data=base64.b64encode(picture.data).decode(), mime_type=picture.mime_type)
        )
    return types.CallToolResult(content=content, structured_content=reply.data, is_error=reply.failed)


def _describe(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema(),
        output_schema=tool.output_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.acts,
            destructive_hint=tool.name in ("click", "type_text", "press_keys", "drag"),
            idempotent_hint=not tool.acts or tool.name in ("hover", "focus_window"),
            open_world_hint=True,
        ),
    )
