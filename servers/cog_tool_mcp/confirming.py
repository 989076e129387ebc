"""Asks the user, through the client, before each action."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from cog_tool.errors import CogError
from cog_tool.tools.definitions import Reply, Tool
from cog_tool.tools.desktop import Desktop

_NO_FIELDS = {"type": "object", "properties": {}}
_STATELESS_REVISION = "2026-07-28"


async def ask_user(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams, tool: Tool, desktop: Desktop
) -> Reply | types.InputRequiredResult | None:
    """None once the user has agreed. The question comes before the search, so the screen is read afresh."""
    try:
        if tool.check(call.arguments or {})["dry_run"]:
            return None
    except CogError as error:
        return Reply(str(error), failed=True)
    capabilities = context.session.client_capabilities
    if capabilities is None or capabilities.elicitation is None:
        return Reply("nothing was done: --confirm is set, and this client cannot ask its user", failed=True)
    question = _question(tool, call.arguments or {}, desktop)
    answer: object
    if context.protocol_version < _STATELESS_REVISION:
        try:
            answer = await context.session.elicit_form(question, _NO_FIELDS, context.request_id)
        except MCPError as error:
            return Reply(f"nothing was done: the user could not be asked ({error})", failed=True)
    else:
        # The client calls again with the answer. Keyed by the question, it cannot stand for another action.
        key = hashlib.sha256(question.encode()).hexdigest()[:16]
        if (answer := (call.input_responses or {}).get(key)) is None:
            form = types.ElicitRequestFormParams(message=question, requested_schema=_NO_FIELDS)
            return types.InputRequiredResult(input_requests={key: types.ElicitRequest(params=form)})
    agreed = isinstance(answer, types.ElicitResult) and answer.action == "accept"
    return (
        None
        if agreed
        else Reply("nothing was done: the user declined; ask them what to do instead", failed=True)
    )


def _question(tool: Tool, given: dict[str, Any], desktop: Desktop) -> str:
    def shown(name: str, value: object) -> str:
        numbered = name.endswith("candidate")
        return desktop.candidate_label(value) if numbered else json.dumps(value, ensure_ascii=False)

    details = [f"{name}: {shown(name, value)}" for name, value in given.items() if value is not None]
    return "\n".join([f"Allow {tool.name}?", *details])
