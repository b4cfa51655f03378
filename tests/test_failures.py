"""Drills: processes that are killed, a disk that fills up, and a machine with no network."""

import json
import signal
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from stand_in_hub import environment, stand_in_hub

import signscribe
from helpers import TINY, rows_of, run_python, snapshot

RUN = TINY | {"max_steps": 16, "eval_steps": 4, "augmentation_factor": 2, "batch_size": 8, "average_checkpoints": 2}
KILLED_TRAINING = """
import json, os, signal, sys, torch, signscribe
from signscribe.training import recipe_trainer, run
corpus, output, settings, moment = sys.argv[1:]
step, save, move = recipe_trainer.RecipeTrainer.training_step, torch.save, run.move_into_place

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def stepping(self, *arguments):
    return die() if moment == "step" and self.state.global_step == 6 else step(self, *arguments)

def saving(value, path, *arguments, **options):
    save(value, path, *arguments, **options)
    if moment == "checkpoint" and str(path).endswith("checkpoint-12/optimizer.pt"):
        os.truncate(path, 100)
        die()

recipe_trainer.RecipeTrainer.training_step, torch.save = stepping, saving
run.move_into_place = lambda *arguments: die() if moment == "end" else move(*arguments)
signscribe.train("keypoints", corpus, output, json.loads(settings))
"""
KILLED_WRITING = """
import os, signal, sys, signscribe
from signscribe.cli import main
from signscribe.corpora.writing import Part
write, written = Part.write, []
Part.write = lambda part: os.kill(os.getpid(), signal.SIGKILL) if written else written.append(part) or write(part)
main(sys.argv[1:])
"""
FULL_DISK = """
import resource, signal, sys
from signscribe.cli import main
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]), resource.RLIM_INFINITY))
for command in sys.argv[2:]:
    try:
        main(command.split("|"))
    except SystemExit as stop:
        print("exit", stop.code, file=sys.stderr)
"""


def attempt(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    signscribe.prepare("synthetic", None, folder / "corpus", clips=48, workers=1)
    signscribe.train("keypoints", folder / "corpus", folder / "model", RUN)
    return folder


def test_training_that_is_killed_again_and_again_ends_with_the_weights_of_an_unbroken_run(small, tmp_path):
    for moment in ("step", "checkpoint", "end"):
        killed = attempt(KILLED_TRAINING, small / "corpus", tmp_path / "model", json.dumps(RUN), moment)
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        assert ("Resuming" in killed.stderr) == (moment != "step") and not (tmp_path / "model").exists()
    assert signscribe.train("keypoints", small / "corpus", tmp_path / "model", RUN)["steps"] == 16
    weights = (load_file(folder / "model/model.safetensors") for folder in (small, tmp_path))
    torch.testing.assert_close(*weights, atol=0, rtol=0)


@pytest.mark.parametrize("command", ["prepare", "extract"])
def test_a_killed_preparation_or_extraction_resumes(cli, command, tmp_path, monkeypatch):
    arguments = ["prepare", "synthetic", "OUT", "--clips", "48", "--workers", "1"]
    if command == "extract":
        signscribe.prepare("synthetic", None, tmp_path / "videos", clips=24, video=True, workers=1)
        arguments = ["extract", "flow", tmp_path / "videos", "OUT", "--workers", "1", "--resize", "32"]
    unbroken, resumed = ([tmp_path / name if one == "OUT" else one for one in arguments] for name in ("a", "b"))
    assert attempt(KILLED_WRITING, *resumed).returncode == -signal.SIGKILL
    [finished] = (tmp_path / "b.partial").rglob("*.parquet")
    before = finished.stat().st_mtime_ns
    cli(*resumed)
    cli(*unbroken)
    assert before in [file.stat().st_mtime_ns for file in (tmp_path / "b").rglob("*.parquet")]
    assert all(rows_of(tmp_path / "a", split) == rows_of(tmp_path / "b", split) for split in ("train", "test"))


def test_a_full_disk_gives_a_message_and_leaves_earlier_results_whole(small):
    """A limit on the size of files fails a write as a full disk does: of the weights, or of the optimiser's state."""
    before = {name: snapshot(small / name) for name in ("corpus", "model")}
    settings = "|".join(f"--set|{key}={value}" for key, value in RUN.items())
    train = f"train|keypoints|{small}/corpus|{small}/model|--overwrite|{settings}"
    prepare = f"prepare|synthetic|{small}/corpus|--clips|72|--workers|1|--overwrite"
    weights = (small / "model/model.safetensors").stat().st_size
    for limit, commands in ((weights // 2, [train, prepare]), (weights + 1000, [train])):
        errors = attempt(FULL_DISK, limit, *commands).stderr
        assert errors.count("exit 1") == errors.count("Error: ") == len(commands), errors
        assert "Traceback" not in errors and errors.count("disk") >= len(commands), errors
    assert {name: snapshot(small / name) for name in before} == before


def test_nothing_is_contacted_but_the_hub_and_only_for_a_model_that_was_named(data, landmarker, tmp_path):
    """Python's audit hook sees every connection of this process. The workers' guard has tests of its own."""
    code = f"""
import sys
seen, events = [], ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, arguments: event in events and seen.append(arguments))
import signscribe
from signscribe.pipelines import load_pipeline
signscribe.prepare("synthetic", None, "corpus", clips=24)
signscribe.train("keypoints", "corpus", "model", {TINY!r})
signscribe.evaluate("model", "corpus")
load_pipeline("model")(sys.argv[1])
assert not seen, seen
try:
    load_pipeline("me/absent")
except signscribe.SignscribeError:
    print(all("127.0.0.1" in str(arguments) for arguments in seen))
"""
    with stand_in_hub() as hub:
        video = data / "videos/-d5dN54tH2E_15-1-rgb_front.mp4"
        assert run_python(code, video, cwd=tmp_path, env=environment(hub, tmp_path / "home")).split()[-1] == "True"
    assert "/me/absent/resolve/main/config.json" in hub.requests
