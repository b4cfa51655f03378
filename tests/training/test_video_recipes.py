import json
import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModel, ResNetConfig, pipeline

import signscribe
from helpers import TINY, rows_of, write_frames
from signscribe import SignscribeError
from signscribe.video import encode_video

RECOGNITION, TRANSLATION = "sign-language-recognition", "sign-language-translation"
COLOURS = {"RED": 0, "GREEN": 1, "BLUE": 2}
BACKBONE = {"model_type": "resnet", "layer_type": "basic", "embedding_size": 8, "depths": [1], "hidden_sizes": [8]}
SMALL = {
    "resize": 32,
    "crop": 32,
    "frame_rate": 25,
    "hidden_size": 32,
    "dropout": 0,
    "learning_rate": 0.02,
    "eval_steps": 0.5,
}
TRANSLATOR = TINY | {
    "hidden_size": 32,
    "num_attention_heads": 2,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "dropout": 0,
    "learning_rate": 0.01,
    "max_steps": 300,
    "search_num_beams": [],
}


def frames_of(glosses):
    """A bar of each gloss's colour passes in turn."""
    frames = np.zeros((12 * len(glosses.split()), 32, 32, 3), np.uint8)
    for order, gloss in enumerate(glosses.split()):
        for step in range(8):
            frames[12 * order + 2 + step, :, 3 * step : 3 * step + 10, COLOURS[gloss]] = 255
    return frames


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The paper's whole procedure, on coloured bars."""
    folder = tmp_path_factory.mktemp("video")
    sentences = [*COLOURS, *(f"{first} {second}" for first in COLOURS for second in COLOURS)]
    for glosses in sentences:
        encode_video(frames_of(glosses), 25, folder / f"{glosses}.mp4", lossless=True)
    (folder / "m.csv").write_text("path,gloss,text\n" + "".join(f"{g}.mp4,{g},I see {g.lower()}.\n" for g in sentences))
    signscribe.prepare("manifest", folder / "m.csv", folder / "corpus", workers=1)
    for streams, steps in (("flow", 6), ("rgb", 160)):
        settings = SMALL | {"backbone": BACKBONE, "streams": streams, "max_steps": steps}
        signscribe.train("smkd-small", folder / "corpus", folder / streams, settings)
    starts = {"streams": "both", "rgb_model": folder / "rgb", "flow_model": folder / "flow", "backbone": BACKBONE}
    signscribe.train(
        "smkd-small", folder / "corpus", folder / "fused", SMALL | starts | {"max_steps": 60, "learning_rate": 0.005}
    )
    signscribe.extract_features(folder / "fused", folder / "corpus", folder / "features")
    signscribe.train("stochastic-flow", folder / "features", folder / "translator", TRANSLATOR)
    return folder


def test_glosses_with_times_from_a_video_a_folder_an_array_and_a_row(runs, tmp_path):
    recognise, frames = pipeline(RECOGNITION, model=runs / "fused"), frames_of("BLUE RED")
    [row] = [row for row in rows_of(runs / "corpus") if row["gloss"] == "BLUE RED"]
    result, *others = recognise(
        [runs / "BLUE RED.mp4", write_frames(tmp_path / "f", frames), frames, row], return_timestamps=True
    )
    assert others == [result] * 3
    assert (result["text"], [chunk["text"] for chunk in result["chunks"]]) == ("BLUE RED", ["BLUE", "RED"])
    assert 0 <= result["chunks"][0]["timestamp"][0] < 0.48 < result["chunks"][1]["timestamp"][1] <= 0.96
    assert recognise(frames, num_beams=1).keys() == {"text", "score"}


def test_the_pipeline_computes_what_the_model_does_on_the_processors_batch(runs):
    recognise, frames = pipeline(RECOGNITION, model=runs / "fused"), frames_of("RED GREEN BLUE GREEN")
    expected = recognise.model(**recognise.processor(frames)).logits[0].log_softmax(dim=1)
    [[piece]] = recognise.pieces([frames], {}, recognise.options()[2])
    torch.testing.assert_close(recognise.forward(piece.loaded)["tables"][0], expected, atol=1e-4, rtol=0)


def test_the_flow_backbone_stays_as_it_was_trained(runs):
    alone, fused = (
        pipeline(RECOGNITION, model=runs / name).model.streams["flow"].backbone for name in ("flow", "fused")
    )
    torch.testing.assert_close(alone.state_dict(), fused.state_dict(), atol=0, rtol=0)


def test_one_folder_takes_video_to_a_sentence(cli, runs, tmp_path):
    pipeline(TRANSLATION, model=shutil.copytree(runs / "translator", tmp_path / "copy")).save_pretrained(
        tmp_path / "saved"
    )
    shutil.rmtree(tmp_path / "copy")
    cli("compress", tmp_path / "saved", tmp_path / "small", "--extra-bits", 2)
    assert cli("translate", tmp_path / "small", runs / "GREEN BLUE.mp4") == "I see green blue.\n"
    from_video, from_features = (
        cli.json("evaluate", tmp_path / "saved", runs / name, "--split", "train") for name in ("corpus", "features")
    )
    assert from_video == from_features and from_video["accuracy"] > 80


def test_a_recogniser_in_front_of_a_model_of_glosses(cli, runs, tmp_path):
    signscribe.train("gloss2text", runs / "corpus", tmp_path / "words", TRANSLATOR)
    translate = pipeline(TRANSLATION, model=tmp_path / "words", recognizer=runs / "rgb")
    result = translate(rows_of(runs / "corpus")[0] | {"gloss": "BLUE"})
    assert (result["text"], result["gloss"]) == ("I see red.", "RED")
    translate.save_pretrained(tmp_path / "chain")
    assert cli("translate", tmp_path / "chain", runs / "BLUE.mp4", "GREEN") == "I see blue.\nI see green.\n"
    assert "recognizer" in cli.fails("translate", tmp_path / "words", runs / "BLUE.mp4")
    scores = [
        cli.json("evaluate", tmp_path / "words", runs / "corpus", "--split", "train", "--recognizer", runs / name)[
            "accuracy"
        ]
        for name in ("flow", "rgb")
    ]
    assert scores[0] < 50 < scores[1]


def test_a_still_video_gives_no_glosses_and_no_sentence(runs):
    still = np.repeat(frames_of("RED")[5:6], 20, axis=0)
    for task, name in ((RECOGNITION, "fused"), (TRANSLATION, "translator")):
        result = pipeline(task, model=runs / name)(still)
        assert result["text"] == "" and "Nobody is signing" in result["warning"]


def test_cached_flow_gives_the_same_input(cli, runs, tmp_path):
    cli("extract", "flow", runs / "corpus", tmp_path / "cached", "--resize", 32, "--workers", 1)
    processor = pipeline(RECOGNITION, model=runs / "fused").processor
    plain, cached = rows_of(runs / "corpus")[4], rows_of(tmp_path / "cached")[4]
    assert cached.keys() - plain.keys() == {"flow"} and cached["video"] == plain["video"]
    torch.testing.assert_close(dict(processor(cached)), dict(processor(plain)), atol=0, rtol=0)


def test_a_plain_image_model_feeds_the_gru_and_starts_a_recogniser(cli, runs, tmp_path):
    image_model = AutoModel.from_config(ResNetConfig(**{key: v for key, v in BACKBONE.items() if key != "model_type"}))
    image_model.save_pretrained(tmp_path / "cnn")
    cli("extract", "features", tmp_path / "cnn", runs / "corpus", tmp_path / "features")
    signscribe.train(
        "keti-luong", tmp_path / "features", tmp_path / "gru", TINY | {"kind": "features", "num_frames": 5}
    )
    translate = pipeline(TRANSLATION, model=tmp_path / "gru")
    assert translate(runs / "RED.mp4") == translate(rows_of(tmp_path / "features")[0])
    settings = SMALL | {
        "image_model": tmp_path / "cnn",
        "streams": "flow",
        "max_steps": 1,
        "eval_steps": 1,
        "learning_rate": 0,
    }
    signscribe.train("smkd", runs / "corpus", tmp_path / "smkd", settings)
    started = pipeline(RECOGNITION, model=tmp_path / "smkd").model.streams["flow"].backbone
    torch.testing.assert_close(
        *(model.embedder.embedder.convolution.weight.sum(dim=1) for model in (started, image_model))
    )


def test_the_fused_recipe_refuses_starts_that_do_not_fit(runs, tmp_path):
    for overrides, message in [
        ({"flow_model": runs / "rgb"}, "not a recogniser of flow"),
        ({"flow_model": runs / "flow"}, "resize=32"),
    ]:
        with pytest.raises(SignscribeError, match=message):
            signscribe.train("smkd-flow", runs / "corpus", tmp_path / "model", overrides)


def test_a_phoenix_tree_with_real_annotations_runs_to_its_protocol(cli, data, tmp_path, capsys):
    root, too_short = tmp_path / "phoenix-2014-multisigner", "13April_2011_Wednesday_tagesschau_default-14"
    (root / "annotations/manual").mkdir(parents=True)
    rng = np.random.default_rng(0)
    for split in ("train", "dev", "test"):
        header, *lines = (data / f"phoenix2014/{split}.corpus.csv").read_text().splitlines()
        lines = lines[:4] + [line for line in lines if line.startswith(too_short + "|")]
        (root / f"annotations/manual/{split}.corpus.csv").write_text("\n".join([header, *lines]))
        for name, *_, glosses in (line.split("|") for line in lines):
            count = 16 if name == too_short else 6 * len(glosses.split())
            write_frames(
                root / f"features/fullFrame-210x260px/{split}/{name}/1",
                rng.integers(0, 255, (count, 26, 21, 3), np.uint8),
            )
    cli("prepare", "phoenix2014", tmp_path, tmp_path / "corpus", "--workers", 1)
    options = {
        "backbone": BACKBONE,
        "max_steps": 4,
        "protocol": "phoenix2014",
        "gradient_accumulation_steps": 2,
        "gradient_checkpointing": True,
    }
    signscribe.train("smkd", tmp_path / "corpus", tmp_path / "model", SMALL | options)
    assert f"1 of 5 clips.\n  {too_short} (16 frames" in capsys.readouterr().err
    assert json.loads((tmp_path / "model/training.json").read_text())["steps"] == 4
    report = cli.json("evaluate", tmp_path / "model", tmp_path / "corpus", "--protocol", "phoenix2014")
    assert (report["protocol"], report["target"], report["clips"]) == ("phoenix2014", "gloss", 4)


def test_keypoints_are_refused_by_a_model_of_video(runs, tmp_path):
    np.save(tmp_path / "a.npy", np.ones((3, 42, 2)))
    with pytest.raises(SignscribeError, match="this model reads video"):
        pipeline(RECOGNITION, model=runs / "rgb")(tmp_path / "a.npy")


def test_without_a_flow_model_the_flow_backbone_is_trained(runs, tmp_path):
    signscribe.train(
        "smkd-flow-small", runs / "corpus", tmp_path / "model", SMALL | {"backbone": BACKBONE, "max_steps": 2}
    )
    backbone = pipeline(RECOGNITION, model=tmp_path / "model").model.streams["flow"].backbone
    assert backbone.embedder.embedder.normalization.num_batches_tracked == 2


def test_a_clip_too_short_for_its_glosses_is_named_and_the_rest_train(tmp_path, capsys):
    for name, frames in (("short", frames_of("RED")), ("long", frames_of("RED BLUE"))):
        encode_video(frames, 25, tmp_path / f"{name}.mp4", lossless=True)
    (tmp_path / "m.csv").write_text("path,gloss\nshort.mp4,RED RED BLUE\nlong.mp4,RED BLUE\n")
    signscribe.prepare("manifest", tmp_path / "m.csv", tmp_path / "corpus", workers=1)
    settings = SMALL | {"backbone": BACKBONE, "max_steps": 2}
    assert signscribe.train("smkd-small", tmp_path / "corpus", tmp_path / "model", settings)["steps"] == 2
    assert "1 of 2 clips.\n  short (12 frames, where its glosses need 13)" in capsys.readouterr().err
