import os

import pytest

from cog_tool import Chain, InputError
from cog_tool.config import load_settings
from tests.model_server import QWEN, screen


@pytest.fixture
def config(monkeypatch, tmp_path):
    monkeypatch.setenv("COG_CONFIG", str(tmp_path / "config.toml"))
    return lambda text: (tmp_path / "config.toml").write_bytes(text.encode())


def test_options_beat_variables_which_beat_the_file(config, monkeypatch):
    config('\ufefftimeout = 1\r\nhint = "file"\r\nmode = "dual"\r\nmodel1 = "old"\r\n')
    monkeypatch.setenv("COG_TIMEOUT", "2")
    monkeypatch.setenv("COG_HINT", "variable")
    monkeypatch.setenv("COG_MODE", "")
    settings = load_settings(timeout=3, model="new")
    assert (settings.timeout, settings.hint, settings.mode, settings.model1) == (3, "variable", "dual", None)


def test_a_stored_key_stays_with_its_server(config):
    config('base_url = "http://localhost:1/v1"\napi_key = "for-port-1"')
    assert load_settings().api_key.get_secret_value() == "for-port-1"
    assert load_settings(base_url="http://localhost:2/v1").api_key is None


def test_the_file_defines_chains_and_dialects(config, server):
    config("""
        mode = "twice"
        extra_body = { enable_thinking = false }
        [chains.twice]
        steps = [{}, { view = "zoom" }]
        [dialects.mine]
        base = "qwen3-vl"
        match = ["^my-tune"]
        space = "norm1"
    """)
    server.play("[0.5, 0.5]")
    steps = Chain("my-tune", base_url=server.url).locate("x", screen()).steps
    assert [step.point for step in steps] == [(960, 540), steps[1].view.centre]
    assert [request.body["enable_thinking"] for request in server.requests] == [False, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("modle = 'x'", "modle"), ("model = ", "line 1|end of document"), ("api_key = 12345678", "api_key")],
)
def test_a_mistake_names_the_file_and_the_cause(config, text, cause):
    config(text)
    with pytest.raises(InputError, match=rf"config\.toml.*({cause})") as caught:
        Chain(QWEN)
    assert "12345678" not in str(caught.value)


def test_a_file_that_names_an_encoder_folder_still_opens(config):
    config('encoder_dir = "~/minilm"\ntimeout = 7')
    assert load_settings().timeout == 7


def test_lists_in_variables_are_split_like_paths(monkeypatch):
    monkeypatch.setenv("COG_ALLOW_WINDOWS", os.pathsep.join(["Mousepad", "* - Notes"]))
    assert load_settings().allow_windows == ("Mousepad", "* - Notes")
