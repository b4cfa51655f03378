"""What a released version saved must open in every later one, and answer as it did. make.py wrote these."""

import json
from pathlib import Path

import pytest
from datasets import load_dataset
from transformers import AutoConfig, AutoModelForCTC, AutoModelForSeq2SeqLM

import signscribe
from helpers import TINY, rows_of, stored_answers, stored_inputs
from signscribe.pipelines import load_pipeline

FORMATS = sorted(Path(__file__).parent.glob("format-*"))
MODELS = [(folder, name) for folder in FORMATS for name in json.loads((folder / "answers.json").read_text())]


@pytest.mark.parametrize(("folder", "name"), MODELS, ids=lambda value: getattr(value, "name", value))
def test_a_stored_model_opens_whole_and_answers_as_it_did(folder, name):
    recognises = AutoConfig.from_pretrained(folder / name).architectures[0].endswith("CTC")
    auto_class = AutoModelForCTC if recognises else AutoModelForSeq2SeqLM
    assert not any(auto_class.from_pretrained(folder / name, output_loading_info=True)[1].values())
    results = load_pipeline(folder / name)(stored_inputs(name, folder))
    expected = [[text, pytest.approx(score, abs=1e-4)] for text, score in stored_answers(folder)[name]]
    assert [[result["text"], result["score"]] for result in results] == expected


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_corpus_opens_and_trains_a_stored_model_further(folder, tmp_path):
    rows = rows_of(folder / "corpus")
    assert load_dataset(str(folder / "corpus"), split="train").to_list() == rows
    clips = [signscribe.Keypoints.from_row(row["keypoints"]) for row in rows]
    assert [(clip.layout.name, clip.fps) for clip in clips] == [("openpose137", 25)] * 3
    start = folder / "keypoints-signer"
    assert signscribe.train("keypoints", folder / "corpus", tmp_path / "model", TINY, from_model=start)["steps"] == 4
