"""Ready configuration for MCP clients, with the parts of the environment that they would strip."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence

CLIENTS = {
    "claude-desktop": "claude_desktop_config.json (Settings > Developer > Edit Config)",
    "claude-code": "a shell",
    "cursor": "~/.cursor/mcp.json",
    "vscode": ".vscode/mcp.json",
    "gemini": "~/.gemini/settings.json",
    "codex": "~/.codex/config.toml",
}
# Never a key: configuration files get shared.
_PASSED_ON = ("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "COG_CONFIG")


def configuration(client: str, flags: Sequence[str]) -> str:
    command, arguments = sys.executable, ["-m", "cog_tool_mcp", *flags]
    environment = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    entry = {"command": command, "args": arguments, "env": environment}
    if client == "claude-code":
        return shlex.join(["claude", "mcp", "add-json", "cog-tool", json.dumps({"type": "stdio", **entry})])
    if client == "codex":
        tables: dict[str, Mapping[str, object]] = {
            "": {"command": command, "args": arguments},
            ".env": environment,
        }
        return "\n".join(
            line
            for suffix, table in tables.items()
            for line in (
                f"[mcp_servers.cog-tool{suffix}]",
                *(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in table.items()),
            )
        )
    if client == "vscode":
        return json.dumps({"servers": {"cog-tool": {"type": "stdio", **entry}}}, indent=2)
    return json.dumps({"mcpServers": {"cog-tool": entry}}, indent=2)
