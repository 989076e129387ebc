import itertools
import json
import shutil
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image

from cog_tool import InputError, gelab
from cog_tool.gelab.env import CLICK, COMPLETE
from cog_tool.gelab.tasks import split_of, tasks_within
from tests.conftest import ROOT, cog_tool

PAPER_LENGTHS = [137, 147, 222, 324, 492, 456, 384]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def graph(world):
    return {page.name: [icon.target for icon in page.icons if icon.target] for page in world.pages.values()}


def tile(world, page, icon):
    return Image.open(world.picture_of(page.name)).crop(icon.box.whole).tobytes()


def lengths(world):
    counts = Counter(world.distance(*task) for task in tasks_within(world, split_of(world).test))
    return [counts[length] for length in sorted(counts)]


def test_the_defaults_give_the_papers_world_and_data(tmp_path):
    assert "231 pages and 685 transitions" in cog_tool("gelab", "generate", "--output", tmp_path / "w").stdout
    world = gelab.load_world(tmp_path / "w")
    assert lengths(world) == PAPER_LENGTHS
    assert Image.open(world.picture_of("page_6")).getpixel((70, 70)) == (255, 200, 200)
    assert [icon.box for icon in world.pages["page_230"].icons] == [(60, 60, 260, 260), (919, 60, 1119, 260)]
    assert Image.open(tmp_path / "w" / "ui_topology.png").height > 60 * 20
    counts = gelab.write_data(world, tmp_path / "d")
    assert (counts["test.json"], counts["sft.json"], counts["mt_rl.json"]) == (12_439, 58_212, 2 * 2162)


def test_the_published_world_loads_in_every_form(published, tmp_path):
    flat = gelab.load_world(published / "demo")
    layered = json.loads((published / "demo" / "ui_structure_layer_fixed.json").read_bytes())
    nodes = [layered["root"]]
    for node in nodes:
        node["transitions"] = [each for each in node["transitions"] if each["action"] not in ("back", "home")]
        nodes += node["subnodes"]
    (tmp_path / "ui_structure_layer.json").write_text(json.dumps(layered), "utf-16")
    assert flat.pages == gelab.load_world(published / "demo" / "ui_structure_layer_fixed.json").pages
    assert flat.pages == gelab.load_world(tmp_path).pages
    assert lengths(flat) == PAPER_LENGTHS
    assert flat.scaled(flat.pages["page_3"].icon("Flowers_and_plants_153").box) == (402, 492, 572, 570)


def test_a_stored_world_of_format_1_opens():
    world = gelab.load_world(ROOT / "tests" / "data" / "gelab_world_1")
    assert graph(world)["page_4"] == ["page_1", "page_0"]
    assert (len(world.pages), world.canvas, world.config["seed"]) == (7, (256, 320), 0)


def test_a_seed_fixes_every_byte(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        gelab.generate(tmp_path / name, [3, 4, 2], seed=seed, layout="compact", random_branching=True)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")
    assert (
        gelab.load_world(tmp_path / "a" / "ui_structure_layer.json").pages
        == gelab.load_world(tmp_path / "a").pages
    )


def test_the_users_icons_are_named_by_their_folders(tmp_path):
    for number, name in enumerate(
        ["Hotel and bar/PNG/7.png", "E-commerce/PNG/124.PNG", "back.png", ".hidden.png"]
    ):
        (path := tmp_path / "icons" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGBA", (30, 20), (200, 0, 0, 255 * (number > 0))).save(path, "PNG")
    world = gelab.generate(tmp_path / "w", [3], icons=tmp_path / "icons")
    root = world.pages["page_0"]
    assert {icon.name for icon in root.icons} == {"Hotel_and_bar_7", "E-commerce_124", "back_1"}
    assert set(tile(world, root, root.icon("Hotel_and_bar_7"))) == {255}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--branching", "33"], "32 cells"),
        (["--branching", "3,0"], "positive whole numbers"),
        (["--branching", "30,30,10"], "icons are needed"),
        (["--branching", "30,30,30,30,30"], "limit of 20000"),
        (["--icons", "nowhere"], "does not exist"),
    ],
)
def test_impossible_settings_are_refused_before_any_work(tmp_path, flags, cause):
    done = cog_tool("gelab", "generate", "--output", "w", *flags, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_a_world_is_never_overwritten(folder):
    before = contents(folder)
    for write in (
        gelab.generate,
        lambda to: gelab.make_variant(folder, "name", to),
        lambda to: gelab.write_data(folder, to),
    ):
        with pytest.raises(InputError, match="never overwritten"):
            write(folder)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda page: page["transitions"][0].update(target_page="page_99"), "no page 'page_99'"),
        (lambda page: page["transitions"][0].update(target_page="page_2"), "form no tree|must have depth"),
        (lambda page: page["layout"]["back"].update(bbox=[0, 0, 9000, 5]), "off the page"),
        (lambda page: page.update(image="../../secret.png"), "page_1.image"),
        (lambda page: page["layout"]["back"].update(bbox=[0, 0, 256, 320]), "overlap on page_1"),
        (lambda page: page.pop("layout"), "page_1.layout"),
    ],
)
def test_a_broken_world_names_its_fault(folder, tmp_path, damage, cause):
    shutil.copy(folder / "config.json", tmp_path)
    structure = json.loads((folder / "ui_structure.json").read_bytes())
    damage(structure["pages"]["page_1"])
    (tmp_path / "ui_structure.json").write_text(json.dumps(structure))
    with pytest.raises(InputError, match=cause):
        gelab.load_world(tmp_path)


@pytest.mark.parametrize("kind", ["image", "name", "position", "noise"])
def test_a_variant_changes_one_thing(world, tmp_path, kind):
    variant, changed = gelab.make_variant(world, kind, tmp_path / "v"), set()
    assert graph(variant) == graph(world)
    for old, new in zip(world.pages.values(), variant.pages.values(), strict=True):
        assert not any(a.box.overlap(b.box) for a, b in itertools.combinations(new.icons, 2))
        changed |= {"noise"} if len(new.icons) > len(old.icons) else set()
        for a, b in zip(old.icons, new.icons, strict=False):
            differs = {
                "name": a.name != b.name,
                "position": a.box != b.box,
                "image": tile(world, old, a) != tile(variant, new, b),
            }
            changed |= {name for name in differs if differs[name]}
    assert changed == {kind}


def test_pages_that_do_not_fit_the_canvas_are_refused(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "w", ignore=shutil.ignore_patterns("config.json"))
    with pytest.raises(InputError, match="256x320, but the world's canvas is 1179x2556"):
        gelab.write_data(tmp_path / "w", tmp_path / "d")


def test_the_suite_asks_for_what_a_variant_shows(world, tmp_path):
    def requests(world, name):
        gelab.write_data(world, tmp_path / name, max_tasks=1)
        rows = json.loads((tmp_path / name / "suite" / "annotations" / "gelab.json").read_bytes())
        return {row["instruction"] for row in rows if row["ui_type"] == "icon"}

    renamed, redrawn = (gelab.make_variant(world, kind, tmp_path / kind) for kind in ("name", "image"))
    assert requests(world, "a") == requests(renamed, "b")
    assert not requests(world, "c") & requests(redrawn, "d")


def test_the_environment_passes_gymnasiums_checks(folder):
    check_env(gymnasium.make("cog_tool.gelab.env:GELab-v0", world=folder, split="rl").unwrapped)


def test_the_environment_rewards_only_completing_on_the_target(world):
    env = gelab.NavigationEnv(world, max_turns=3)
    first, _ = env.reset(options={"task": ("page_0", "page_1")})
    assert env.step([COMPLETE, 0, 0])[1:4] == (0, True, False)
    env.reset(options={"task": ("page_0", "page_1")})
    assert np.array_equal(env.step([CLICK, 500, 5])[0]["screen"], first["screen"])
    icon = world.pages["page_0"].icons[0]
    info = env.step([CLICK, *world.scaled(icon.box)[2:]])[4]
    assert info["prompt"].endswith(f"step1: click no icon on page_0.step2: click {icon.name} icon on page_0.")
    assert env.step("Explain: this is target page.\tAction: complete")[1:4] == (1, True, False)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_the_environment_vectorises(folder, mode):
    more = {"context": "spawn"} if mode == "async" else {}
    envs = gymnasium.make_vec(
        "cog_tool.gelab.env:GELab-v0", 2, mode, more, world=folder, side=32, max_turns=2
    )
    envs.reset(seed=0)
    steps = [envs.step(np.array([[CLICK, 0, 0]] * 2)) for _ in range(3)]
    envs.close()
    assert steps[0][0]["screen"].shape == (2, 32, 32, 3)
    assert [step[3].all() for step in steps] == [False, True, False]
