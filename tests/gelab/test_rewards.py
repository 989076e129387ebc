import json
import math
import runpy
import sys
import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cog_tool import InputError, gelab
from cog_tool.gelab import grammar
from cog_tool.gelab.rewards import STEP_REWARDS
from cog_tool.geometry import Point

BOX = [402, 492, 572, 570]
CLICK = grammar.click_reply("Sports_73", "page_3", Point(472, 513))


def rewards(reply, solution=CLICK, box=BOX):
    return [gelab.reward(name)([reply], solution=[solution], bbox_norm=[box])[0] for name in STEP_REWARDS]


# Action, near the point, in the box, intent, format.
@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        (CLICK, [1, 1, 1, 1, 1]),
        (CLICK.replace("Explain", "explain").replace(",", ", "), [1, 1, 1, 1, 1]),
        ("<think>not (1,1)</think>" + CLICK, [1, 1, 1, 1, 1]),
        (CLICK.replace("472,513", "572,570"), [1, 0, 1, 1, 1]),
        (CLICK.replace("472,513", "472,491"), [1, 1, 0, 1, 1]),
        (CLICK.replace("Sports_73", "Sports_7"), [1, 1, 1, 0, 1]),
        (CLICK + " Done!", [1, 1, 1, 1, 0]),
        (CLICK.replace("Action: click", "Action: Click"), [0, 0, 0, 0, 0]),
        (grammar.COMPLETE, [0, 0, 0, 0, 1]),
        ("", [0, 0, 0, 0, 0]),
    ],
)
def test_step_rewards_of_a_click(reply, wanted):
    assert rewards(reply) == wanted
    assert rewards([{"role": "assistant", "content": reply}]) == wanted


def test_step_rewards_of_a_complete():
    assert rewards(grammar.COMPLETE, grammar.COMPLETE, []) == [1, 1, 1, 1, 1]
    assert rewards(CLICK, grammar.COMPLETE, []) == [0, 0, 1, 0, 1]


def test_published_solutions_earn_every_reward(published):
    for name in ("st_rl", "mt_rl"):
        for row in json.loads((published / "datas" / f"{name}.json").read_bytes()):
            assert rewards(row["solution"], row["solution"], row["bbox_norm"]) == [1] * 5


@given(st.from_regex(r"[\w-]{1,30}", fullmatch=True), st.integers(0, 1000), st.integers(0, 1000))
def test_a_written_click_reads_back(name, x, y):
    written = grammar.click_reply(name, "page_3", Point(x, y))
    reply = grammar.read_reply(written)
    assert (reply.icon, reply.click, grammar.is_well_formed(written)) == (name, (x, y), True)


@given(
    st.lists(st.sampled_from([*CLICK.split(" "), "\t", "(", "9" * 5000, "</think>", "Action:"]) | st.text())
)
def test_any_reply_can_be_judged(pieces):
    assert set(rewards("".join(pieces))) <= {0, 1}


def test_success_is_judged_by_the_simulator_and_not_by_claims(world):
    icon = world.pages["page_0"].icons[0]
    honest = grammar.click_reply("Anything", "page_9", world.scaled(icon.box).centre)
    claimed = grammar.click_reply(icon.name, "page_0", Point(500, 5))
    episodes = [[honest, grammar.COMPLETE], [claimed, grammar.COMPLETE], [honest], ["nonsense"]]
    completions = [[{"role": "assistant", "content": reply} for reply in each] for each in episodes]
    judged = {
        name: gelab.reward(name, world)(completions, task=["From page_0 to page_1"] * 4)
        for name in ("a2b", "a2b_wo", "soft_a2b")
    }
    assert judged == {"a2b": [1, 0, 0, 0], "a2b_wo": [1, 0, 1, 0], "soft_a2b": [1, math.exp(-1), 1, 0]}
    with pytest.raises(InputError, match="needs a world"):
        gelab.reward("a2b")


def test_the_swift_plugin_registers_every_reward(monkeypatch, world, folder):
    """ms-swift cannot share this environment, so its two names are stood in for."""
    registry = types.SimpleNamespace(ORM=type("ORM", (), {"__init__": lambda self, args=None: None}), orms={})
    monkeypatch.setitem(sys.modules, "swift.rewards", registry)
    monkeypatch.setenv("COG_GELAB_WORLD", str(folder))
    runpy.run_module("cog_tool.gelab.plugins.swift_rewards")
    click = grammar.click_reply("x", "y", world.scaled(world.pages["page_0"].icons[0].box).centre)
    messages = [
        {"role": role, "content": text}
        for reply in (click, grammar.COMPLETE)
        for role, text in (("user", "?"), ("assistant", reply))
    ]
    columns = {
        "messages": [messages],
        "task": ["From page_0 to page_1"],
        "solution": [CLICK],
        "bbox_norm": [BOX],
    }
    judged = {name: kind(args=None)([grammar.COMPLETE], **columns) for name, kind in registry.orms.items()}
    assert (len(judged), judged["a2b"], judged["web_action_match"]) == (8, [1], [0])
