import os
import subprocess
import sys
from importlib import resources
from pathlib import Path

import pytest
from hypothesis import settings

from cog_tool import Chain
from cog_tool.models import client
from tests.desktop.xvfb import Screen
from tests.model_server import QWEN, ModelServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SAMPLE = Path(str(resources.files("cog_tool.bench"))) / "sample"
BIN = Path(sys.executable).parent


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory):
    """No test sees the developer's settings, keys or screen."""
    for name in list(os.environ):
        ours = name.startswith("COG_")
        if ours or name.endswith("_API_KEY") or name in ("DISPLAY", "WAYLAND_DISPLAY", "WINDOWID"):
            monkeypatch.delenv(name)
    empty = tmp_path_factory.getbasetemp() / "empty.toml"
    empty.touch()
    monkeypatch.setenv("COG_CONFIG", str(empty))


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def chain(server):
    """Makes chains that talk to the loopback server."""
    return lambda mode="single", model=QWEN, **options: Chain(model, mode, base_url=server.url, **options)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(client, "FIRST_BACKOFF", 0.01)


@pytest.fixture
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public benchmark files are not beside the checkout")
    return folder


@pytest.fixture
def x11(monkeypatch, tmp_path):
    with Screen(tmp_path) as screen:
        monkeypatch.setenv("DISPLAY", screen.display)
        yield screen


def cog_tool(*arguments, **options):
    command = [BIN / "cog-tool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
