import asyncio
import base64

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from cog_tool_langchain import ChainOfGroundToolkit, LocateTool
from examples.langchain_agent import run_agent
from tests.desktop.test_click import untouched
from tests.interfaces.test_mcp import SEEING


def tools():
    return {tool.name: tool for tool in ChainOfGroundToolkit(allow_input=True).get_tools()}


def call(tool, **arguments):
    return {"type": "tool_call", "id": "1", "name": tool.name, "args": arguments}


def test_acting_is_off_until_switched_on():
    assert [tool.name for tool in ChainOfGroundToolkit().get_tools()] == SEEING


def test_tools_locate_and_click_sync_and_async(x11):
    dialog = x11.question()
    locate, click = tools()["locate"], tools()["click"]
    message = locate.invoke(call(locate, target="Save"))
    assert message.content.startswith('found "Save"')
    assert message.artifact["candidates"][0]["point"] == message.artifact["point"]
    assert click.invoke({"target": "Publish"}).startswith("nothing was clicked")
    refused = click.invoke(call(click, target="Publish"))
    assert (refused.status, refused.artifact["status"]) == ("error", "not_found")
    assert click.invoke(call(click, target="Save", dryrun=True)).status == "error"
    assert untouched(dialog)
    assert asyncio.run(click.ainvoke(call(click, target="Save"))).artifact["status"] == "found"
    assert dialog.wait(10) == 0


def test_a_failure_is_an_error_message_for_the_agent():
    tool = LocateTool()
    message = tool.invoke(call(tool, target="Save"))
    assert message.status == "error"
    assert "DISPLAY" in message.content


def test_a_picture_is_a_standard_content_block(x11):
    look = tools()["look"]
    text, image = look.invoke(call(look)).content_blocks
    assert (text["type"], image["type"], image["mime_type"]) == ("text", "image", "image/png")
    assert base64.b64decode(image["base64"]).startswith(b"\x89PNG")


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def test_the_example_agent_fills_in_a_dialog(x11):
    dialog = x11.entry()
    steps = [("type_text", {"text": "Zoë", "target": "the Name field"}), ("click", {"target": "OK"})]
    replies = [AIMessage("", tool_calls=[{"id": name, "name": name, "args": args}]) for name, args in steps]
    assert run_agent(ScriptedModel(messages=iter([*replies, "Done."])), "Enter the name Zoë") == "Done."
    assert (dialog.wait(10), dialog.stdout.read().decode()) == (0, "Zoë\n")


class Standard:
    """LangChain's own tests, on a tool that needs arguments, one that gives a picture and one that acts."""

    @pytest.fixture(params=["locate", "look", "press_keys"])
    def tool(self, request):
        self._name = request.param
        return tools()[request.param]

    @property
    def tool_constructor(self):
        return LocateTool

    @property
    def tool_invoke_params_example(self):
        return {"locate": {"target": "Save"}, "look": {"monitor": 1}, "press_keys": {"keys": "escape"}}[
            self._name
        ]


class TestUnit(Standard, ToolsUnitTests):
    pass


@pytest.mark.usefixtures("x11")
class TestIntegration(Standard, ToolsIntegrationTests):
    pass
