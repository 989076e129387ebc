import json
import os
import shutil
import socket
import subprocess

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from cog_tool import InputError
from cog_tool.gelab import Task, Turn
from cog_tool.gelab.training.multi_turn import MultiTurnTrainer, Said
from cog_tool.gelab.training.settings import STAGES, train_settings
from cog_tool.gelab.training.stages import train
from cog_tool.gelab.training.tiny import write_tiny_model
from cog_tool.gelab.training.vlm import Vlm
from tests.conftest import BIN, cog_tool


@pytest.fixture(scope="module")
def run(world, folder, data):
    """Trains the tiny policy, by default from one that has had a little SFT."""
    torch.set_num_threads(1)

    def stage(name, output, **options):
        options = {"model": str(folder.parent / "taught"), "batch_size": 16, "max_turns": 4} | options
        return train(
            train_settings(name, "tiny", data=data, world=folder, output=output, progress=False, **options)
        )

    write_tiny_model(world, folder.parent / "untrained")
    stage.log = stage("sft", folder.parent / "taught", model=str(folder.parent / "untrained"), max_steps=150)
    return stage


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_sft_learns(run):
    losses = [row["loss"] for row in run.log if "loss" in row]
    assert sum(losses[-10:]) / 10 < losses[0] / 4


@pytest.mark.parametrize("stage", STAGES)
def test_lora_leaves_a_whole_model_with_its_vision_unchanged(run, folder, tmp_path, stage):
    rewards = {"rewards": ["soft_a2b"]} if stage == "mt_rl" else {}
    run(stage, tmp_path, lora_rank=2, freeze_vision=True, max_steps=3, warmup=0, **rewards)
    before, after = weights(folder.parent / "taught"), weights(tmp_path)
    changed = [name for name in before if not torch.equal(before[name], after[name])]
    assert changed and not any("vision_model" in name for name in changed)


@pytest.mark.parametrize("stage", ["sft", "mt_rl"])
def test_a_resumed_run_equals_an_unbroken_one(run, folder, tmp_path, stage):
    run(stage, tmp_path, max_steps=4, save_steps=2)
    unbroken = {name: value.clone() for name, value in weights(tmp_path).items()}
    for name in ("log.json", "model.safetensors"):
        (tmp_path / name).unlink()
    with pytest.raises(InputError, match=r"another run \(model was"):
        run(stage, tmp_path, max_steps=4, model=str(folder.parent / "untrained"))
    run(stage, tmp_path, max_steps=4, save_steps=2)
    assert all(torch.allclose(value, unbroken[name], atol=1e-6) for name, value in weights(tmp_path).items())


def test_training_goes_on_from_an_adapters_checkpoint(run, tmp_path):
    run("sft", tmp_path / "first", lora_rank=2, max_steps=2)
    run(
        "sft",
        tmp_path / "second",
        model=str(tmp_path / "first" / "checkpoint-2"),
        max_steps=1,
        learning_rate=1e-12,
    )
    first, second = (weights(tmp_path / name) for name in ("first", "second"))
    assert all(torch.allclose(value, second[name], atol=1e-6) for name, value in first.items())


def test_every_turn_of_an_episode_is_credited(run, world, folder, data, tmp_path):
    from transformers import TrainingArguments

    vlm = Vlm.load(str(folder.parent / "untrained"), bf16=False)
    settings = train_settings(
        "mt_rl",
        model="",
        data=data,
        world=folder,
        output=tmp_path,
        beta=0,
        top_k=0,
        batch_size=2,
        generations=2,
    )
    trainer = MultiTurnTrainer(
        vlm, world, [Task("page_0", "page_1")], settings, TrainingArguments(tmp_path, use_cpu=True)
    )
    turns = [Turn(f"Instruction: from page_0 to page_{n}", world.picture_of(f"page_{n}")) for n in range(5)]
    said = [Said(turn, [10 + n] * (1 + n % 2), episode=n // 3) for n, turn in enumerate(turns)]

    def log_chances():
        return trainer._log_chances(vlm.model, *trainer._with_replies(said)).overall.sum(1).detach()

    before = log_chances()
    trainer._learn(vlm.model, said, [1, -1])
    torch.optim.SGD(vlm.model.parameters(), 0.01).step()
    assert (log_chances() > before).tolist() == [True, True, True, False, False]


def test_two_processes_share_multi_turn_training(run, folder, data, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [BIN / "accelerate", "launch", "--multi_gpu", "--num_processes", 2, "--main_process_port", port]
    flags = ["--recipe", "tiny", "--model", folder.parent / "taught", "--data", data, "--world", folder]
    flags += ["--batch-size", 8, "--max-steps", 2, "--output", tmp_path]
    command = [*launch, "-m", "cog_tool.cli", "gelab", "train", "mt-rl", *flags]
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    assert done.returncode == 0, done.stderr
    assert {path.name for path in (tmp_path / "checkpoint-2").glob("rng_state*")} == {
        "rng_state_0.pth",
        "rng_state_1.pth",
    }
    assert json.loads((tmp_path / "log.json").read_bytes())[0]["replies"] >= 8


def test_the_experiment_runs_from_end_to_end(tmp_path):
    done = cog_tool("gelab", "experiment", "--output", tmp_path, "--quick", "--seeds", 1, "--json")
    assert done.returncode == 0, done.stderr
    findings = json.loads(done.stdout)
    assert findings["pass@1"]["oracle"]["rate"] == 1
    assert findings["arms"]["more_sft"]["replies"] == findings["arms"]["st_rl"]["replies"]
    assert Image.open(tmp_path / "findings.png").width > 1000


@pytest.mark.parametrize("recipe", ["paper-7b", "smolvlm"])
@pytest.mark.parametrize("stage", STAGES)
def test_the_recipes_are_valid(recipe, stage):
    assert train_settings(stage, recipe, data="d", world="w", output="o").learning_rate < 0.01


def test_training_never_writes_over_a_model(run, folder, tmp_path):
    shutil.copytree(folder.parent / "untrained", tmp_path / "model")
    with pytest.raises(InputError, match="belongs to another run"):
        run("sft", tmp_path / "model")
