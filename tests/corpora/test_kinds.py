import gzip
import json
import os
import pickle
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import openpyxl
import pympi
import pytest
import torch

import signscribe
from helpers import TINY, random_clip, rows_of, signing, snapshot, write_frames, write_openpose, write_video
from signscribe import Keypoints, SignscribeError
from signscribe.corpora import KINDS
from signscribe.corpora.keti import read_keti
from signscribe.keypoints.features import read_features
from signscribe.video import Video

KETI_HEADER = ["번호", "언어 제공자 ID", "취득연도", "방향", "타입(단어/문장)", "파일명", "한국어"]
SCRIPTS = Path(__file__).parents[2] / "dataset_scripts"


def sizes(summary):
    return [facts["clips"] for facts in summary["splits"].values()]


def all_rows(folder):
    return [row for split in signscribe.Corpus(folder).files for row in rows_of(folder, split)]


def train_and_translate(cli, recipe, corpus, source, **overrides):
    signscribe.train(recipe, corpus, corpus.with_name("model"), TINY | overrides)
    result = cli.json("translate", corpus.with_name("model"), source)
    assert result["score"] > 0
    return result["text"]


@pytest.fixture(scope="module")
def person(data):
    return [
        picture[::3, 300:1000:3][:240, :232].copy()
        for picture in Video(data / "videos/-d5dN54tH2E_15-1-rgb_front.mp4").frames(6)
    ]


@pytest.mark.parametrize(
    ("kind", "source", "expected"),
    [
        ("phoenix2014t", "phoenix2014t", [7096, 519, 642]),
        ("phoenix2014t", "phoenix2014t/PHOENIX-2014-T.dev.corpus.csv", [519]),
        ("phoenix2014", "phoenix2014", [5672, 540, 629]),
        ("phoenix2014-si5", "phoenix2014", [4376, 111, 180]),
        ("signjoey", "signjoey", [7096, 519, 642]),
    ],
)
def test_real_phoenix_annotations(cli, data, tmp_path, kind, source, expected):
    assert sizes(cli.json("prepare", kind, data / source, tmp_path / "corpus", "--text-only")) == expected


@pytest.mark.parametrize("kind", ["phoenix2014", "phoenix2014-si5", "phoenix2014t"])
def test_a_phoenix_archive_goes_from_prepare_to_translate(cli, tmp_path, landmarker, person, kind):
    translated = kind == "phoenix2014t"
    root = (
        tmp_path
        / "release"
        / {
            "phoenix2014": "phoenix-2014-multisigner",
            "phoenix2014-si5": "phoenix-2014-signerindependent-SI5",
            "phoenix2014t": "PHOENIX-2014-T",
        }[kind]
    )
    (root / "annotations/manual").mkdir(parents=True)
    for split in ("train", "dev", "test"):
        name = {"phoenix2014": split, "phoenix2014-si5": f"{split}.SI5", "phoenix2014t": f"PHOENIX-2014-T.{split}"}[
            kind
        ]
        lines = (
            f"name|video|start|end|speaker|orth|translation\nday-{split}|day-{split}/1/*.png|-1|-1|Signer01|SONNE|sonne\n"
            if translated
            else f"id|folder|signer|annotation\nday-{split}|day-{split}/1/*.png|Signer01|SONNE\n"
        )
        (root / f"annotations/manual/{name}.corpus.csv").write_text(lines)
        clip = (
            root
            / f"features/fullFrame-210x260px/{split}/day-{split}"
            / ("1" if split == "dev" or not translated else "")
        )
        write_frames(clip, person, "images{:04d}.png")
    assert sizes(cli.json("prepare", kind, tmp_path / "release", tmp_path / "corpus", "--workers", 1)) == [1, 1, 1]
    text = train_and_translate(cli, "keypoints", tmp_path / "corpus", clip, max_steps=30, learning_rate=0.01)
    assert text == ("sonne" if translated else "SONNE")
    for frame in clip.iterdir():
        frame.unlink()
    message = cli.fails("prepare", kind, tmp_path / "release", tmp_path / "other", "--workers", 1)
    assert "day-test (" in message and str(clip) in message


def test_phoenix_without_frames_points_to_text_only(cli, data, tmp_path):
    assert "--text-only" in cli.fails("prepare", "phoenix2014t", data / "phoenix2014t", tmp_path / "corpus")


def test_real_keti_annotations(data):
    def read(name, **options):
        return read_keti(data / "keti" / name, text_only=True, **options).records

    def labels(records):
        return [(record.id, record.signer, record.text, record.split) for record in records]

    first, second = read("KETI-2017-SL-Annotation-v2_1.xlsx"), read("KETI-2018-SL-Annotation-v1.xlsx")
    assert (len(first), len(second)) == (10_480, 33_012)
    assert labels(first) == labels(read("KETI-2017-SL-Annotation-v2-0117.csv"))
    assert sum(record.signer is None for record in second) == 1572
    assert {record.split for record in first if record.signer == "10"} == {"test"}
    assert sum(record.split == "validation" for record in first) == pytest.approx(943, abs=5)
    words = read("", items="words")
    assert len({record.text for record in words}) == 419
    assert "0" in {record.text for record in words}
    everything = read("", responders=True)
    assert len(everything) == 10_480 + 33_012 + 387
    assert sum(record.signer == "responder-1" for record in everything) == 387


def test_real_keti_sentences_get_glosses_and_paraphrases(cli, data, tmp_path):
    options = (
        "--items",
        "sentences",
        "--views",
        "front",
        "--test-signers",
        "9,10",
        "--gksl",
        data / "keti/GKSL3k_original.csv",
    )
    summary = cli.json(
        "prepare", "keti", data / "keti/KETI-2017-SL-Annotation-v2_1.xlsx", tmp_path / "corpus", "--text-only", *options
    )
    assert (sum(sizes(summary)), sizes(summary)[2]) == (1050, 210)
    rows = rows_of(tmp_path / "corpus", "test")
    assert sum(row["gloss"] is not None for row in rows) == 2 * 104
    assert any(len(row["references"]) > 1 for row in rows)


@pytest.mark.parametrize("media", ["openpose", "video"])
def test_a_keti_tree_goes_from_prepare_to_translate_without_its_id_sheet(cli, tmp_path, landmarker, person, media):
    book, root = openpyxl.Workbook(), tmp_path / "keti"
    book.active.title = "ID"
    book.active.append(KETI_HEADER)
    book.active.append([9, "PRIVATE-NAME", 2018, "정면", "단어", "KETI_SL_0000000009", "PRIVATE-NAME"])
    sheet = book.create_sheet("main")
    sheet.append(KETI_HEADER)
    for number in (1, 2, 3):
        name = f"KETI_SL_{number:010d}"
        sheet.append([number, 10 + number, 2018, "정면", "단어", f"{name}.MOV", 0])
        folder = root / unicodedata.normalize("NFD", "0001~3000(영상)")
        if number < 3:
            clip = (
                write_video(folder / f"{name}.avi", person)
                if media == "video"
                else write_openpose(folder / name, signing(signer=number))
            )
    book.save(root / "KETI-2018-SL-Annotation-v1.xlsx")
    command = ("prepare", "keti", root, tmp_path / "corpus", "--test-signers", "12", "--workers", 1)
    assert "KETI_SL_0000000003" in cli.fails(*command)
    assert "PRIVATE" not in cli(*command, "--skip-bad") + repr(all_rows(tmp_path / "corpus")) + repr(
        snapshot(tmp_path / "corpus")
    )
    assert train_and_translate(cli, "keypoints", tmp_path / "corpus", clip, max_steps=30, learning_rate=0.01) == "0"


def test_real_aihub_clips_with_labels_in_the_described_format(cli, data, tmp_path):
    root = shutil.copytree(data / "aihub", tmp_path / "aihub", copy_function=shutil.copyfile)
    root.chmod(0o755)
    assert "_morpheme.json" in cli.fails("prepare", "aihub", root, tmp_path / "corpus")
    for number, word in ((1506, "하나"), (1518, "둘")):
        signs = [
            {"start": 2.0, "end": 2.5, "attributes": [{"name": "끝"}]},
            {"start": 1.0, "end": 2.0, "attributes": [{"name": word}]},
        ]
        (root / f"NIA_SL_WORD{number}_REAL07_F_morpheme.json").write_text(json.dumps({"metaData": {}, "data": signs}))
    cli("prepare", "aihub", root, tmp_path / "corpus")
    assert [(r["signer"], r["gloss"], r["keypoints"]["fps"]) for r in rows_of(tmp_path / "corpus")] == [
        ("REAL07", "하나 끝", 30),
        ("REAL07", "둘 끝", 30),
    ]
    clip = root / "NIA_SL_WORD1518_REAL07_F"
    assert (
        train_and_translate(
            cli, "keypoints", tmp_path / "corpus", clip, max_steps=120, hidden_size=32, learning_rate=0.01
        )
        == "둘 끝"
    )


def write_pickle(path, content, protocol=4):
    path.write_bytes(gzip.compress(pickle.dumps(content, protocol)))


def test_real_signjoey_files_train_and_translate(cli, data, tmp_path):
    assert sizes(cli.json("prepare", "signjoey", data / "signjoey", tmp_path / "corpus")) == [5, 5, 5]
    row = rows_of(tmp_path / "corpus")[0]
    np.save(tmp_path / "clip.npy", read_features(row["features"]))
    assert np.load(tmp_path / "clip.npy").shape[1] == 150
    settings = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_attention_heads": 2,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "dropout": 0,
        "max_steps": 150,
        "learning_rate": 0.01,
    }
    for file in (tmp_path / "corpus").glob("data/validation*"):  # five other sentences cannot choose a checkpoint
        file.unlink()
    assert train_and_translate(cli, "stochastic", tmp_path / "corpus", tmp_path / "clip.npy", **settings) == row["text"]


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_signjoey_files_are_joined_by_name(tmp_path, protocol):
    def clips(make, order="ab"):
        return [
            {"name": f"train/{name}", "signer": "s", "gloss": "G", "text": "t .", "sign": make(ord(name))}
            for name in order
        ]

    write_pickle(tmp_path / "rgb.train", clips(lambda value: torch.full((5, 6), float(value))[1:4, ::3]), protocol)
    write_pickle(tmp_path / "more.train", clips(lambda value: np.full((3, 1), -value, np.float32), "ba"), protocol)
    with pytest.raises(SignscribeError, match="several sets"):
        signscribe.prepare("signjoey", tmp_path, tmp_path / "corpus")
    signscribe.prepare(
        "signjoey", tmp_path / "rgb", tmp_path / "corpus", join=[tmp_path / "more"], flow=tmp_path / "more.train"
    )
    row = rows_of(tmp_path / "corpus")[0]
    assert (row["id"], read_features(row["features"]).tolist()) == ("a", [[97, 97, -97]] * 3)
    assert read_features(row["flow_features"]).tolist() == [[-97]] * 3


@pytest.mark.parametrize("nested", [False, True])
def test_a_pickle_that_would_call_anything_else_is_refused(tmp_path, nested):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    class InsideStorage:
        def __reduce__(self):
            return torch.storage._load_from_bytes, (pickle.dumps(MakesFolder(), 2),)

    write_pickle(tmp_path / "x.train", [{"name": "a", "sign": InsideStorage() if nested else MakesFolder()}])
    with pytest.raises(SignscribeError, match=r"x\.train: refused"):
        signscribe.prepare("signjoey", tmp_path / "x.train", tmp_path / "corpus")
    assert not (tmp_path / "made").exists()


def test_real_elan_files(cli, data, tmp_path):
    tiers = ("--gloss-tier", "right", "--gloss-tier", "left", "--gloss-tier", "both")
    cli("prepare", "elan", data / "formats/elan", tmp_path / "corpus", "--text-only", *tiers)
    first, _ = rows_of(tmp_path / "corpus")
    assert first["text"].startswith("Blizzard") and first["gloss"].startswith("tomorrow1 date:8th weather1 afternoon1")
    assert "COLDWAVE000019_1_TW07_F.mp4" in cli.fails("prepare", "elan", data / "formats/elan", tmp_path / "other")
    assert "It has: sentence" in cli.fails("prepare", "elan", data / "formats/elan", tmp_path / "other", "--tier", "x")


def test_elan_annotations_cut_their_recording(tmp_path):
    recording = random_clip("hands", 100)
    recording.save(tmp_path / "my take.npz")
    document = pympi.Eaf()
    document.add_linked_file("file:///C:/videos/my%20take.mp4", mimetype="video/mp4", time_origin="1000")
    document.add_tier("Translation", part="signer 1")
    document.add_tier("RH")
    for tier, *annotation in [
        ("Translation", 400, 1200, "It burns."),
        ("Translation", 1600, 2000, ""),
        ("RH", 800, 1200, "FIRE"),
        ("RH", 380, 800, "MY HOUSE"),
        ("RH", 2000, 2400, "HELP"),
    ]:
        document.add_annotation(tier, *annotation)
    document.to_file(str(tmp_path / "a.eaf"))
    signscribe.prepare("elan", tmp_path / "a.eaf", tmp_path / "corpus", gloss_tiers=["RH"])
    [row] = rows_of(tmp_path / "corpus")
    assert (row["signer"], row["text"], row["gloss"]) == ("signer 1", "It burns.", "MY-HOUSE FIRE")
    np.testing.assert_array_equal(Keypoints.from_row(row["keypoints"]).xy, recording.xy[35:55])


def test_an_option_of_another_kind_is_an_error(cli, tmp_path):
    assert "--tier does not apply to prepare synthetic" in cli.fails(
        "prepare", "synthetic", tmp_path / "c", "--tier", "x"
    )


def test_each_kind_has_an_entry_point(tmp_path):
    assert {path.stem for path in SCRIPTS.glob("prepare_*.py")} == {
        f"prepare_{kind.replace('-', '_')}" for kind in KINDS
    }
    subprocess.run([sys.executable, SCRIPTS / "prepare_synthetic.py", tmp_path / "corpus", "--clips", "24"], check=True)
    assert len(all_rows(tmp_path / "corpus")) == 24


def test_elan_glosses_that_subdivide_a_sentence_keep_their_order_and_repeats(tmp_path):
    document = pympi.Eaf()
    document.add_linguistic_type("parts", "Symbolic_Subdivision", timealignable=False)
    document.add_tier("sentence")
    document.add_tier("gloss", "parts", parent="sentence")
    document.add_annotation("sentence", 0, 1000, "Go home!")
    for gloss in ("HOME", "GO", "GO"):
        document.add_ref_annotation("gloss", "sentence", 500, gloss)
    document.to_file(str(tmp_path / "a.eaf"))
    signscribe.prepare("elan", tmp_path, tmp_path / "corpus", text_only=True, gloss_tiers=["gloss"])
    assert rows_of(tmp_path / "corpus")[0]["gloss"] == "HOME GO GO"
