import numpy as np
import pytest
from PIL import Image
from transformers import pipeline

from helpers import STORED, recording, rows_of, signing
from signscribe import SignscribeError
from signscribe.metrics.calibration import calibrated, calibration_error, fit_calibration
from signscribe.pipelines import load_pipeline


@pytest.fixture(scope="module")
def translate(model):
    return pipeline("sign-language-translation", model=model)


def test_calibration_finds_the_true_chances_of_a_timid_model():
    rng = np.random.default_rng(0)
    confidences = rng.uniform(0.05, 0.8, 4000).tolist()
    right = (rng.random(4000) < [calibrated(one, [2.0, 1.0]) for one in confidences]).tolist()
    line = fit_calibration(confidences, right)
    assert line == pytest.approx([2, 1], abs=0.15)
    assert calibration_error([calibrated(one, line) for one in confidences], right) < 0.02
    assert calibration_error(confidences, right) > 0.1


def test_a_split_without_mistakes_does_not_make_every_answer_certain():
    line = fit_calibration([0.88] * 150, [True] * 150)
    assert calibrated(0.88, line) > 0.97 and calibrated(0.1, line) < 0.4


def test_the_calibration_error_worked_by_hand():
    assert calibration_error([0.1, 0.3, 0.5, 0.7, 0.9], [0, 1, 0, 1, 1]) == pytest.approx(
        (0.1 + 0.7 + 0.5 + 0.3 + 0.1) / 5
    )


def test_the_mean_score_on_the_validation_split_is_its_accuracy(translate, corpus):
    rows = rows_of(corpus, "validation")
    results = translate(rows)
    right = [result["text"] == row["text"] for result, row in zip(results, rows, strict=True)]
    assert np.mean([result["score"] for result in results]) == pytest.approx(np.mean(right), abs=0.03)


def test_alternatives_follow_the_answer_and_do_not_change_it(translate):
    plain, ranked = translate(signing()), translate(signing(), top_k=4)
    alternatives = ranked.pop("alternatives")
    scores = [one["score"] for one in alternatives]
    assert ranked == plain == alternatives[0]
    assert len({one["text"] for one in alternatives}) == 4
    assert scores == sorted(scores, reverse=True) and scores[-1] > 0 and sum(scores) <= 1


@pytest.mark.parametrize("name", ["keypoints-ctc", "keypoints-lm", "ensemble"])
def test_every_kind_of_model_has_alternatives(name):
    results = load_pipeline(STORED / name)(rows_of(STORED / "corpus"), top_k=3)
    assert any(len(result["alternatives"]) > 1 for result in results)
    assert all(result["alternatives"][0]["text"] == result["text"] for result in results if result["text"])


def test_min_score_declines_a_clip_and_leaves_a_sentence_out(translate):
    clips = [signing(), signing("FIRE FIRE HOUSE")]
    sure, unsure = (chunk["score"] for chunk in translate(recording(clips)[0], return_timestamps=True)["chunks"])
    assert sure > unsure
    refused = translate(clips[1], min_score=1)
    assert refused["text"] == "" and "min_score" in refused["warning"] and refused["score"] > 0
    kept = translate(recording(clips)[0], min_score=(sure + unsure) / 2)
    assert kept["text"] == translate(clips[0])["text"] and "1 of 2 sentences" in kept["warning"]
    with pytest.raises(SignscribeError, match="min_score cannot be 90"):
        translate(clips[0], min_score=90)


def test_an_attention_map_has_a_row_for_each_token_and_becomes_a_picture(cli, translate, model, tmp_path):
    found = translate.attention(signing())
    assert found.tokens == ["There", "is", "a", "fire", "in", "the", "house", ".", "</s>"]
    assert found.span == pytest.approx((0, signing().seconds), abs=0.1)
    np.testing.assert_allclose(found.weights.sum(axis=2), np.ones((4, 9)), atol=1e-5)
    signing().save(tmp_path / "a.npz")
    cli("translate", model, tmp_path / "a.npz", "--attention", tmp_path / "map.png")
    assert Image.open(tmp_path / "map.png").width == 1100


@pytest.mark.parametrize("name", ["keti-luong", "keypoints-lm", "gloss2text-stochastic", "ensemble"])
def test_every_kind_of_translator_shows_its_attention(name, tmp_path):
    found = load_pipeline(STORED / name).attention(rows_of(STORED / "corpus")[0])
    np.testing.assert_allclose(found.weights.sum(axis=2), 1, atol=1e-4)
    assert found.weights.shape[1] == len(found.tokens)
    found.tokens[0] = "$\\frac{$"
    found.save(tmp_path / "map.svg")
