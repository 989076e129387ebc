import asyncio
import base64
import json
import os
import re
import subprocess
import tomllib

import httpx
import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from cog_tool import locate
from tests.conftest import BIN, SAMPLE
from tests.desktop.test_click import confirming, pointing_at, untouched
from tests.model_server import QWEN, completion

SEEING = ["locate", "look", "read_screen", "list_windows", "wait_for"]


def talk(conversation, *flags, mode="auto", **options):
    async def run():
        command = StdioServerParameters(
            command=str(BIN / "cog-tool-mcp"), args=list(flags), env=dict(os.environ)
        )
        async with Client(command, mode=mode, **options) as client:
            return await conversation(client)

    return asyncio.run(run())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_opens_the_file_menu_of_a_real_editor(x11, mode):
    x11.open("Mousepad", "mousepad", "--disable-server")

    async def conversation(client):
        closed = await client.call_tool("locate", {"target": "Save As"})
        clicked = await client.call_tool("click", {"target": "the File menu"})
        return closed, clicked, await client.call_tool("locate", {"target": "File > Save As"})

    closed, clicked, opened = talk(conversation, "--allow-input", mode=mode)
    assert (closed.is_error, closed.structured_content["status"]) == (False, "not_found")
    assert clicked.content[0].text.startswith('clicked "File" at')
    assert opened.structured_content["status"] == "found"


def test_without_a_display_or_permission_it_starts_and_explains():
    async def conversation(client):
        tools = (await client.list_tools()).tools
        calls = [
            ("locate", {"target": "Save"}),
            ("click", {"target": "Save"}),
            ("locate", {"target": "a", "x": 1}),
        ]
        return tools, [await client.call_tool(*call) for call in calls]

    tools, replies = talk(conversation)
    assert [(tool.name, tool.annotations.read_only_hint) for tool in tools] == [
        (name, True) for name in SEEING
    ]
    for reply, cause in zip(replies, ("DISPLAY", "--allow-input", "x: Extra inputs"), strict=True):
        assert reply.is_error
        assert cause in reply.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_no_click_follows_a_clients_timeout(x11, server, mode):
    dialog = x11.question()
    save = locate("Save").point
    server.play(pointing_at(save), completion(confirming(save), delay=5))

    async def conversation(client):
        with pytest.raises(MCPError):
            await client.call_tool("click", {"target": "keep it"}, read_timeout_seconds=4)
        await asyncio.sleep(6)

    talk(
        conversation,
        "--allow-input",
        "--mode",
        "single",
        "--model",
        QWEN,
        "--base-url",
        server.url,
        mode=mode,
    )
    assert server.requests
    assert untouched(dialog)


def test_http_needs_the_token_and_a_local_origin():
    command = [BIN / "cog-tool-mcp", "--http", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url, token = re.search(r"serving (\S+);.*Bearer (\S+)", process.stderr.readline()).groups()
            headers = {"Authorization": f"Bearer {token}"}

            async def names():
                async with (
                    httpx2.AsyncClient(headers=headers) as http,
                    Client(streamable_http_client(url, http_client=http)) as client,
                ):
                    return [tool.name for tool in (await client.list_tools()).tools]

            assert asyncio.run(names()) == SEEING
            assert httpx.post(url, json={}).status_code == 401
            assert (
                httpx.post(url, json={}, headers=headers | {"Origin": "http://other.example"}).status_code
                == 403
            )
            assert httpx.post(url, json={}, headers=headers | {"Host": "other.example"}).status_code == 421
        finally:
            process.terminate()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_ambiguity_comes_with_a_close_up_and_a_look_without_data(x11, mode):
    dialogs = x11.question("Draft", at=(100, 100)), x11.question("Final")
    calls = [
        ("list_windows", {}),
        ("read_screen", {"filter": "save"}),
        ("look", {}),
        ("click", {"target": "Save"}),
    ]

    async def conversation(client):
        return [await client.call_tool(*call) for call in (*calls, ("click", {"candidate": 1}))]

    windows, listing, look, unsure, picked = talk(conversation, "--allow-input", mode=mode)
    assert [each["title"] for each in windows.structured_content["windows"]] == ["Final", "Draft"]
    assert len(listing.structured_content["controls"]) == 2
    assert ([each.type for each in look.content], look.structured_content) == (["text", "image"], None)
    assert (unsure.is_error, unsure.content[1].type) == (True, "image")
    assert "candidate=N" in unsure.content[0].text
    assert picked.structured_content["changed"].endswith("closed")
    assert {dialog.poll() for dialog in dialogs} == {0, None}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_with_confirm_only_the_users_yes_acts(x11, mode):
    dialog, answers, questions = x11.question(), ["decline", "accept"], []

    async def user(_, request):
        questions.append(request.message)
        return types.ElicitResult(action=answers.pop(0), content={})

    async def once(client):
        return await client.call_tool("click", {"target": "Save"})

    async def twice(client):
        return await once(client), untouched(dialog), await once(client)

    assert "cannot ask" in talk(once, "--allow-input", "--confirm", mode=mode).content[0].text
    declined, waited, accepted = talk(
        twice, "--allow-input", "--confirm", mode=mode, elicitation_callback=user
    )
    assert (declined.is_error, waited, accepted.is_error, dialog.wait(10)) == (True, True, False, 0)
    assert questions == ['Allow click?\ntarget: "Save"'] * 2


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_slow_call_reports_progress(x11, mode):
    reports = []

    async def note(progress, total, message):
        reports.append(progress)

    async def conversation(client):
        return await client.call_tool("wait_for", {"target": "Save", "timeout": 2.5}, progress_callback=note)

    assert talk(conversation, mode=mode).is_error
    assert reports[:2] == [1, 2]


def test_images_come_as_data_or_from_allowed_folders_only(tmp_path):
    shot = SAMPLE / "images" / "mousepad_dark.png"
    (tmp_path / "copy.png").write_bytes(shot.read_bytes())
    (tmp_path / "link.png").symlink_to(shot)
    data = base64.b64encode(shot.read_bytes()).decode()
    images = [data, f"data:image/png;base64,{data}", tmp_path / "copy.png", shot, tmp_path / "link.png", ""]

    async def conversation(client):
        return [
            await client.call_tool("locate", {"target": "File menu", "image": str(each)}) for each in images
        ]

    replies = talk(conversation, "--allow-folder", str(tmp_path))
    assert [reply.is_error for reply in replies] == [False] * 3 + [True] * 3
    assert "empty" in replies[-1].content[0].text


def test_nothing_but_protocol_reaches_stdout(x11, tmp_path):
    (tmp_path / "authority").touch()  # Xlib prints a warning about an empty one.
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "hover", "arguments": {"point": [50, 50]}}},
    ]
    environment = os.environ | {"XAUTHORITY": str(tmp_path / "authority")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BIN / "cog-tool-mcp", "--allow-input"], env=environment, **pipes) as process:
        print(
            *(json.dumps({"jsonrpc": "2.0", **each}) for each in messages),
            sep="\n",
            file=process.stdin,
            flush=True,
        )
        replies = [json.loads(process.stdout.readline()) for _ in range(2)]
        assert process.communicate()[0] == ""
    assert replies[1]["result"]["isError"] is False


@pytest.mark.parametrize(
    ("client", "read", "key"),
    [
        ("cursor", json.loads, "mcpServers"),
        ("vscode", json.loads, "servers"),
        ("codex", tomllib.loads, "mcp_servers"),
    ],
)
def test_the_printed_configuration_starts_a_server_that_sees_the_screen(x11, client, read, key):
    printed = subprocess.check_output(
        [BIN / "cog-tool-mcp", "--print-config", client, "--allow-input"], text=True
    )
    entry = read(printed)[key]["cog-tool"]

    async def run():
        async with Client(
            StdioServerParameters(**{name: entry[name] for name in ("command", "args", "env")})
        ) as mcp:
            return len((await mcp.list_tools()).tools), (await mcp.call_tool("list_windows", {})).is_error

    assert asyncio.run(run()) == (12, False)
