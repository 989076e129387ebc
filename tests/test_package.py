import json
import os
import subprocess
import sys
import zipfile

import cog_tool
from tests.conftest import ROOT


def test_every_public_name_resolves():
    assert all(hasattr(cog_tool, name) for name in cog_tool.__all__)


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    code = """
import json, cog_tool, cog_tool_mcp, cog_tool_langchain
image = cog_tool.__path__[0] + "/bench/sample/images/mousepad_dark.png"
cog_tool.Chain("qwen3-vl", provider="vllm")
files = [module.__file__ for module in (cog_tool, cog_tool_mcp, cog_tool_langchain)]
print(json.dumps([cog_tool.locate("the Help menu", image).status, files]))
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    status, files = json.loads(
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    )
    assert status == "found"
    assert all(file.startswith(str(tmp_path)) for file in files)


def test_the_weights_stay_under_40_megabytes():
    assert sum(path.stat().st_size for path in (ROOT / "cog_tool/local/weights").iterdir()) <= 40e6
