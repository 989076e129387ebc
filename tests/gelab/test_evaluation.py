import asyncio
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from cog_tool import AccessError, Chain, InputError, gelab
from cog_tool.gelab import grammar
from cog_tool.gelab.pages import seen
from cog_tool.geometry import Point
from tests.conftest import cog_tool
from tests.model_server import QWEN, failure


def rows_of(path):
    return json.loads(path.read_bytes())


@pytest.fixture
def navigator(world):
    """A served model that tells the page from the pixels it is sent, and knows the routes."""
    known = {name: np.asarray(seen(world.picture_of(name)), int)[::4, ::4] for name in world.pages}

    def reply(request):
        pixels = np.asarray(request.image, int)[::4, ::4]
        page = min(known, key=lambda name: np.abs(known[name] - pixels).sum())
        icon = world.next_icon(page, re.search(r"to (page_\d+)", request.prompt)[1])
        return (
            grammar.click_reply(icon.name, page, world.scaled(icon.box).centre) if icon else grammar.COMPLETE
        )

    return reply


@pytest.mark.parametrize("kind", ["sft", "st_rl", "mt_rl", "test"])
def test_records_have_the_published_keys(data, published, kind):
    ours, theirs = (rows_of(each / f"{kind}.json")[0] for each in (data, published / "datas"))
    assert [(key, type(value)) for key, value in ours.items()] == [
        (key, type(value)) for key, value in theirs.items()
    ]


def test_training_sees_the_test_subtree_only_one_click_at_a_time(world, data):
    tested = set(world.subtree("page_1"))
    for kind in ("sft", "mt_rl"):
        touching = [row for row in rows_of(data / f"{kind}.json") if tested & set(row["task"].split())]
        assert {row["path"] for row in touching} == ({1} if kind == "sft" else set())
    assert {"grounding", "caption"} < {row["task"] for row in rows_of(data / "sft.json")}


def test_the_pages_are_a_grounding_suite(data, server, tmp_path):
    server.play("[125, 100]")  # The back button.
    flags = ("--mode", "single", "--model", QWEN, "--base-url", server.url, "--json")
    overall = json.loads(cog_tool("eval", data / "suite", *flags, cwd=tmp_path).stdout)["metrics"]["overall"]
    assert (overall["num_correct_action"], overall["num_total"]) == (15, 42)


def test_the_oracle_is_perfect_and_random_clicks_are_not(world, folder, tmp_path):
    done = cog_tool(
        "gelab", "eval", "--world", folder, "--policy", "oracle", "--output", tmp_path, "--pictures", 2
    )
    report = rows_of(tmp_path / "report.json")
    assert "OOD, test subtree" in done.stdout
    assert {each["overall"]["rate"] for each in report["static"].values()} == {1}
    assert [report["interactive"][name]["rate"] for name in ("pass@1", "pass@5", "efficiency")] == [1, 1, 1]
    assert report["recovery"]["rate"] == 1
    assert [Image.open(path).height > 300 for path in (tmp_path / "pictures").iterdir()] == [True, True]
    wandering = gelab.evaluate(world, gelab.RandomClicks(world), max_turns=5)["interactive"]
    assert 0 < wandering["pass@1"]["rate"] < wandering["pass@5"]["rate"] < 1
    assert wandering["efficiency"]["rate"] < 1


def test_a_forced_click_leads_no_nearer(world, tmp_path):
    gelab.evaluate(world, gelab.Oracle(world), tmp_path, parts=["recovery"])
    rows = [json.loads(line) for line in (tmp_path / "recovery.jsonl").read_text().splitlines()]
    assert rows and all(
        world.distance(row["pages"][1], row["task"].split()[-1]) >= row["path"] for row in rows
    )


def test_a_served_model_is_evaluated_and_a_stopped_run_resumes(world, server, navigator, tmp_path):
    def run():
        return gelab.evaluate(
            world, gelab.Endpoint("navigator", base_url=server.url), tmp_path, limit=6, samples=2
        )

    server.play(*[navigator] * 20, failure(401))
    with pytest.raises(AccessError):
        run()
    server.play(navigator)
    report = run()
    assert (report["static"]["ood"]["overall"]["rate"], report["interactive"]["pass@2"]["rate"]) == (1, 1)
    assert server.requests[0].image.size == (448, 448)
    server.play(failure(500))
    assert (run(), server.requests) == (report, [])
    with pytest.raises(InputError, match="belongs to another run"):
        gelab.evaluate(world, gelab.Oracle(world), tmp_path)


def test_a_bad_key_costs_one_request(world, server):
    server.play(failure(401))
    with pytest.raises(AccessError):
        gelab.evaluate(world, gelab.Endpoint("navigator", base_url=server.url))
    assert len(server.requests) == 1


def test_a_planner_clicks_where_its_chain_finds_the_icon_or_not_at_all(tmp_path):
    world = gelab.generate(tmp_path / "w", [1, 1])
    episode = gelab.Episode(world, gelab.Task("page_2", "page_0"))
    planner = gelab.Grounded(gelab.Oracle(world), Chain(mode="local"))
    episode.act(asyncio.run(planner.reply(gelab.Turn(episode.prompt, world.picture_of("page_2")))))
    assert episode.page == "page_0"
    Image.new("RGB", world.canvas, "white").save(world.picture_of("page_2"))
    reply = asyncio.run(planner.reply(gelab.Turn(episode.prompt, world.picture_of("page_2"))))
    assert reply.endswith("Action: not_found")


def test_published_records_are_predicted_and_scored(published, tmp_path):
    flags = ("--policy", "oracle", "--world", published / "demo", "--output", tmp_path / "result.json")
    assert cog_tool("gelab", "predict", published / "datas" / "test.json", *flags).returncode == 0
    (written,), (record,) = (
        (tmp_path / "result.json").read_text().splitlines(),
        rows_of(published / "datas" / "test.json"),
    )
    assert record | {"prediction": json.loads(written)["prediction"]} == json.loads(written)
    assert gelab.score(tmp_path / "result.json")["edge"]["count"] == 1


def test_scoring_counts_every_record(data, tmp_path):
    rows = [row for row in rows_of(data / "test.json") if row["path"] == 2][:6]
    for row in rows:
        row["prediction"] = row["messages"][1]["content"]
    rows[3]["prediction"] = grammar.click_reply(
        grammar.read_reply(rows[3]["prediction"]).icon, "x", Point(0, 0)
    )
    del rows[5]["prediction"]
    (tmp_path / "p.txt").write_text(json.dumps(rows), "utf-8-sig")
    scored = gelab.score(tmp_path / "p.txt")
    assert [scored[kind]["count"] for kind in ("overall", "edge", "path", "complete")] == [4, 1, 2, 1]
    assert (scored["by_length"]["2"]["tasks"]["rate"], scored["unanswered"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda row: row.pop("messages"), "record 3 has no prompt"),
        (lambda row: row.update(bbox_norm=[1, 2]), "record 3: bbox_norm"),
        (lambda row: row.update(bbox_norm=[9, 9, 1, 1]), "top left corner first"),
        (lambda row: row.update(idx=0), "2 records have the idx 0"),
        (lambda row: row.update(images=["lost.png"]), "lost.png"),
    ],
)
def test_a_broken_record_is_refused_before_any_call(data, server, tmp_path, damage, cause):
    shutil.copytree(data / "images", tmp_path / "images")
    damage((rows := rows_of(data / "test.json"))[2])
    (tmp_path / "test.json").write_text(json.dumps(rows))
    with pytest.raises(InputError, match=cause):
        gelab.predict(
            tmp_path / "test.json", gelab.Endpoint("m", base_url=server.url), tmp_path / "out.jsonl"
        )
    assert server.requests == []
