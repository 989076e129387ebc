"""An agent that works the desktop: python examples/langchain_agent.py PROVIDER:MODEL "the job"

It needs `pip install langchain` and the provider's package. The model is sent what the tools return.
"""

from __future__ import annotations

import sys

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel

from cog_tool_langchain import INSTRUCTIONS, ChainOfGroundToolkit


def run_agent(model: str | BaseChatModel, job: str) -> str:
    tools = ChainOfGroundToolkit(allow_input=True).get_tools()
    agent = create_agent(model, tools, system_prompt=f"{INSTRUCTIONS} Make one call at a time.")
    return agent.invoke({"messages": [{"role": "user", "content": job}]})["messages"][-1].text


if __name__ == "__main__":
    print(run_agent(*sys.argv[1:3]))
