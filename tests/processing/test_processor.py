import numpy as np
import pytest
import torch
from transformers import AutoProcessor

from helpers import random_clip, signing
from signscribe import SignDataCollator, SignExamples, SignProcessor, SignscribeError, SignTokenizer


def processor(**inputs):
    return SignProcessor(SignTokenizer.train(["a b c", "d"]), inputs)


def row(text="a b c", **more):
    return {"id": "clip-1", "keypoints": signing().to_row(), "text": text, **more}


def test_every_setting_is_saved(tmp_path):
    original = processor(parts=["hands"], normalization="2d", num_frames=7, augmentation_factor=3, aspect=1.5, fps=30)
    original.save_pretrained(tmp_path)
    reloaded = AutoProcessor.from_pretrained(tmp_path)
    assert reloaded.inputs == original.inputs
    assert torch.equal(reloaded(signing())["input_features"], original(signing())["input_features"])


def test_a_newer_format_is_refused():
    with pytest.raises(SignscribeError, match="Upgrade"):
        SignProcessor(SignTokenizer.train(["a"]), format_version=99)


def test_a_batch_is_padded_and_masked():
    batch = processor(frames_per_second=25, num_frames=1)(
        [random_clip("openpose137", n) for n in (2, 3)], text=["d", "a b"]
    )
    assert batch["attention_mask"].tolist() == [[1, 1, 0], [1, 1, 1]]
    assert (batch["labels"] == -100).tolist() == [[False, False, True], [False] * 3]


def test_another_layout_is_converted_or_both_are_named():
    clip = random_clip("holistic")
    assert torch.equal(
        processor()(clip)["input_features"], processor()(clip.to_layout("openpose137"))["input_features"]
    )
    assert torch.equal(processor()(clip.xy, layout="holistic")["input_features"], processor()(clip)["input_features"])
    with pytest.raises(SignscribeError, match=r"hands \(42 points\).*body or face.*openpose137"):
        processor()(random_clip("hands"))
    with pytest.raises(SignscribeError, match=r"543 points.*openpose137.*holistic"):
        processor()(clip.xy)


def test_a_users_own_points_are_all_read():
    own = processor(layout="nose,left_palm,right_palm", normalization="none", num_frames=1)
    assert own(np.arange(1, 7).reshape(1, 3, 2))["input_features"].tolist() == [[[1, 3, 5, 2, 4, 6]]]


def test_the_collator_gives_one_batch_for_rows_and_for_encoded_examples():
    own, rows = processor(), [row(), row("d")]
    collate = SignDataCollator(own)
    expected = collate(rows)
    assert expected["decoder_input_ids"][1].tolist() == [2, expected["labels"][1, 0], 1, 1]
    for examples in (list(SignExamples(rows, own)), [own(one, text=one["text"]) for one in rows]):
        torch.testing.assert_close(collate(examples), expected)


def test_draws_differ_cover_the_references_and_can_be_repeated():
    examples = SignExamples(
        [row(references=["a b c", "d"])], processor(augmentation_factor=20, num_frames=9), augment=True
    )
    draws = list(examples)
    assert len({draw["input_features"].tobytes() for draw in draws}) == 20
    assert {len(draw["labels"]) for draw in draws} == {2, 4}
    np.testing.assert_array_equal(examples[3]["input_features"], draws[3]["input_features"])
    examples.set_epoch(1)
    assert (examples[3]["input_features"] != draws[3]["input_features"]).any()


def test_a_clip_without_the_target_is_named():
    with pytest.raises(SignscribeError, match="no text, among them clip clip-1"):
        SignExamples([row(None)], processor())


def test_an_overlong_clip_is_refused():
    with pytest.raises(SignscribeError, match="limit of 600"):
        processor(layout="hands")(random_clip("hands", 700, fps=1))
