import csv
import json
import shutil

import numpy as np
import pytest
import torch
from transformers import Seq2SeqTrainingArguments, pipeline

import signscribe
from helpers import numbered_frames, rows_of, run_python, signing, write_frames, write_openpose, write_video
from signscribe import Keypoints, SignscribeError
from signscribe.metrics.calibration import calibrated
from signscribe.video import Video, encode_video

TASK = "sign-language-translation"


@pytest.fixture(scope="module")
def translate(model):
    return pipeline(TASK, model=model)


@pytest.fixture(scope="module")
def real(data, tmp_path_factory):
    """A model that has memorised the seven real videos. It shows that the path is sound, and nothing about accuracy."""
    folder, landmarker = tmp_path_factory.mktemp("real"), data / "landmarker/holistic_test.task"
    signscribe.prepare("manifest", data / "videos/manifest.csv", folder / "corpus")
    signscribe.train("keypoints", folder / "corpus", folder / "model", {"batch_size": 16}, landmarker=landmarker)
    return pipeline(TASK, model=folder / "model", landmarker=landmarker)


def test_every_kind_of_input_gives_the_same_result(translate, tmp_path):
    clip = signing()
    clip.save(tmp_path / "a.npz")
    np.save(tmp_path / "a.npy", clip.xy)
    sources = [
        clip.xy,
        torch.tensor(clip.xy),
        str(tmp_path / "a.npz"),
        tmp_path / "a.npy",
        {"keypoints": clip.to_row()},
    ]
    expected = translate(clip)
    assert expected == {"text": "There is a fire in the house.", "score": pytest.approx(0.8, abs=0.2)}
    assert [translate(source) for source in [*sources, write_openpose(tmp_path / "folder", clip)]] == [expected] * 6


@pytest.mark.parametrize("beams", [1, 3])
def test_batches_keep_the_order_and_the_results(translate, corpus, beams):
    rows = signscribe.Corpus(corpus).split("test").select(range(12))
    alone = [translate(row, num_beams=beams) for row in rows]
    expected = [result | {"score": pytest.approx(result["score"], abs=1e-4)} for result in alone]
    assert translate(rows, batch_size=5, num_beams=beams) == expected
    assert list(translate(iter(rows), batch_size=5, generate_kwargs={"num_beams": beams})) == expected
    assert translate([]) == []


@pytest.mark.parametrize("beams", [1, 3])
def test_the_score_is_the_calibrated_geometric_mean_of_the_tokens_probabilities(translate, beams):
    result = translate(signing(), num_beams=beams)
    batch = translate.processor(signing(), text=result["text"])
    loss = torch.nn.functional.cross_entropy(translate.model(**batch).logits[0], batch["labels"][0])
    assert result["score"] == pytest.approx(
        calibrated((-loss).exp().item(), translate.model.config.calibration), abs=1e-4
    )


def test_another_rate_camera_or_a_mirror_gives_the_same_text(translate):
    clip = signing()
    copies = [clip.at_rate(50), clip.at_rate(60), clip.mirrored(300), Keypoints.create(clip.xy / 720 + 3, clip.layout)]
    assert {result["text"] for result in translate([clip, *copies])} == {"There is a fire in the house."}


def test_no_hands_gives_no_sentence(translate):
    xy = signing().xy
    xy[:, -42:] = np.nan
    nobody, somebody = translate([xy, signing()])
    assert (nobody["text"], nobody["score"]) == ("", 0)
    assert "Nobody is signing" in nobody["warning"] and somebody["text"]


def test_a_clip_longer_than_any_in_training_is_read_whole_on_request_and_flagged(translate):
    long = signing("HOUSE FIRE " * 10)
    assert "longest in training" in translate(long, segment=False)["warning"]
    assert translate.processor(long)["input_features"].shape[1] == round(10 * long.seconds)


def test_wrong_calls_are_named(translate, tmp_path):
    for source, options, message in [
        ("absent.mp4", {}, r"absent\.mp4: no such file"),
        (tmp_path, {}, "neither pictures nor OpenPose"),
        (signing(), {"num_beam": 2}, "Did you mean 'num_beams'"),
        (signing().to_layout("hands"), {}, r"hands.*openpose137"),
        (7, {}, "not int"),
    ]:
        with pytest.raises(SignscribeError, match=message):
            translate(source, **options)


def test_a_saved_pipeline_opens_in_a_new_process_from_its_path_alone(translate, corpus, tmp_path):
    translate.save_pretrained(tmp_path / "saved")
    shutil.move(tmp_path / "saved", tmp_path / "moved")
    clips = [Keypoints.from_row(row["keypoints"]) for row in rows_of(corpus, "test")[:5]]
    for index, clip in enumerate(clips):
        clip.save(tmp_path / f"{index}.npz")
    code = (
        "import json, signscribe; from transformers import pipeline;"
        f"print(json.dumps([r['text'] for r in pipeline('{TASK}', model='moved')([f'{{i}}.npz' for i in range(5)])]))"
    )
    assert json.loads(run_python(code, cwd=tmp_path)) == [result["text"] for result in translate(clips)]


def test_real_videos_and_copies_at_another_size_and_rate(real, data, tmp_path):
    with (data / "videos/manifest.csv").open() as file:
        sentences = {data / "videos" / row["path"]: row["text"] for row in csv.DictReader(file)}
    copies = [tmp_path / path.name for path in sentences]
    for path, copy in zip(sentences, copies, strict=True):
        encode_video((picture[::2, ::2] for picture in Video(path).frames(30)), 30, copy)
    assert [result["text"] for result in real([*sentences, *copies])] == 2 * list(sentences.values())


def test_trainer_folder_lossless_video_and_array_share_one_path(real, data, landmarker, tmp_path):
    pictures = [picture[::2, ::2] for picture in Video(data / "videos/-d5dN54tH2E_15-1-rgb_front.mp4").frames(25)]
    write_frames(tmp_path / "frames", pictures)
    encode_video(pictures, 25, tmp_path / "lossless.mp4", lossless=True)
    (tmp_path / "m.csv").write_text("path,text\nframes,x\n")
    signscribe.prepare("manifest", tmp_path / "m.csv", tmp_path / "corpus", keypoints=True)
    [row] = rows_of(tmp_path / "corpus")
    sources = [row, tmp_path / "frames", tmp_path / "lossless.mp4", Keypoints.from_row(row["keypoints"]).xy]
    features = real.processor(sources)["input_features"]
    torch.testing.assert_close(features, features[:1].expand_as(features))
    args = Seq2SeqTrainingArguments(tmp_path / "out", predict_with_generate=True, use_cpu=True)
    predictions = signscribe.SignTrainer(real.model, args, processing_class=real.processor).predict([row]).predictions
    texts = [
        *real.processor.batch_decode(predictions, skip_special_tokens=True),
        *(r["text"] for r in real(sources[1:3])),
    ]
    assert texts == ["Let the wrist do all the leading."] * 3


def test_a_blank_video_gives_no_sentence(real, tmp_path):
    result = real(write_video(tmp_path / "blank.mp4", numbered_frames(10)))
    assert result["text"] == "" and "Nobody is signing" in result["warning"]
