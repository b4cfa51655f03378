import json
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image

import signscribe
from helpers import numbered_frames, rows_of, run_python, signing, write_video
from signscribe.keypoints.drawing import COLOURS
from signscribe.video import Video


def test_the_demo_learns_and_its_closing_lines_run(tmp_path):
    done = subprocess.run([sys.executable, "-m", "signscribe", "demo"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"accuracy +([\d.]+)", done.stdout)[1]) >= 90
    assert "synthetic" in done.stdout and "translation: " in done.stdout
    printed = run_python(done.stdout.partition("in Python:\n")[2], cwd=tmp_path)
    assert rows_of(tmp_path / "runs/demo/corpus", "test")[0]["text"] in printed


def test_a_mistake_exits_without_a_traceback(tmp_path):
    command = [sys.executable, "-m", "signscribe", "prepare", "manifest", "absent.csv", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "Error: absent.csv: no such file.\n")


def test_translate_prints_a_line_or_an_object(cli, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    signing().save("-clip.npz")
    assert cli("translate", model, "-clip.npz", "-clip.npz") == "There is a fire in the house.\n" * 2
    assert (
        json.loads(cli("translate", model, "-clip.npz", "--format", "json"))["text"] == "There is a fire in the house."
    )
    assert "absent.mp4: no such file" in cli.fails("translate", model, "absent.mp4")
    assert "--num-beam" in cli.fails("translate", model, "-clip.npz", "--num-beam", 3)


@pytest.mark.parametrize("suffix", [".png", ".mp4", ".gif"])
def test_inspect_describes_and_draws_keypoints(cli, tmp_path, suffix):
    xy = signing().to_layout("hands").xy[:20]
    xy[:, :21], xy[:, 21:] = np.nan, np.nan_to_num(xy[:, 21:], nan=500)
    xy[:5] = np.nan
    np.save(tmp_path / "a.npy", xy)
    command = ("inspect", tmp_path / "a.npy", "--layout", "hands", "--fps", 50, "--render", tmp_path / f"out{suffix}")
    facts = cli.json(*command)
    assert (facts["frames"], facts["fps"], facts["layout"]) == (20, 50, "hands")
    assert facts["seen"] == {"left_hand": 0, "right_hand": 75}
    if suffix == ".png":
        colours = {colour for _, colour in Image.open(tmp_path / "out.png").getcolors(1 << 24)}
        assert COLOURS["right_hand"] in colours and COLOURS["left_hand"] not in colours
    else:
        assert list(Video(tmp_path / f"out{suffix}").frames(50))[-1][..., 0].max() > 200
    assert "--overwrite" in cli.fails(*command)
    assert "hands is assumed" in cli("inspect", tmp_path / "a.npy")


def test_inspect_gives_a_videos_own_frames_even_with_nobody_in_it(cli, landmarker, tmp_path):
    video = write_video(tmp_path / "blank.mp4", numbered_frames(30), rate=50)
    facts = cli.json("inspect", video, "--render", tmp_path / "out.mp4")
    assert (facts["frames"], facts["fps"], facts["seen"]["right_hand"]) == (30, pytest.approx(50), 0)
    assert "Nobody is signing" in cli("inspect", video)
    assert Video(tmp_path / "out.mp4").info().width == 64


def test_extract_turns_a_corpus_of_video_into_one_of_keypoints(cli, data, landmarker, tmp_path):
    (tmp_path / "m.csv").write_text(f"path,text,text2,end\n{data}/videos/-d5dN54tH2E_15-1-rgb_front.mp4,a,b,1\n")
    cli("prepare", "manifest", tmp_path / "m.csv", tmp_path / "video")
    assert "lose its videos" in cli.fails("extract", "keypoints", tmp_path / "video", tmp_path / "video", "--overwrite")
    cli("extract", "keypoints", tmp_path / "video", tmp_path / "points", "--face", "--fps", 5)
    [row] = rows_of(tmp_path / "points")
    assert (row["references"], row["keypoints"]["layout"], row["keypoints"]["fps"]) == (["a", "b"], "holistic", 5)


def test_the_video_demo_runs_its_whole_chain_when_cut_short(cli, tmp_path, monkeypatch):
    train = signscribe.train

    def briefly(recipe, corpus, output, overrides=None, **options):
        return train(recipe, corpus, output, (overrides or {}) | {"max_steps": 2, "eval_steps": 2}, **options)

    monkeypatch.setattr(signscribe, "train", briefly)
    monkeypatch.setattr(signscribe, "prepare", partial(signscribe.prepare, clips=24, workers=1))
    assert "WER on unseen synthetic signers" in cli("demo", "--video", "--output", tmp_path)
    (tmp_path / "clip.mp4").write_bytes(rows_of(tmp_path / "corpus", "test")[0]["video"]["bytes"])
    assert cli.json("translate", tmp_path / "model", tmp_path / "clip.mp4")["score"] > 0
    assert json.loads((tmp_path / "recognizer/config.json").read_text())["streams"] == "both"
