import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, pipeline

import signscribe
from helpers import STORED, TINY, rows_of, run_python, signing
from signscribe import SignscribeError
from signscribe.corpora.synthetic.language import SIGNS

WORDS = list(SIGNS)[:8]


def own_corpus(folder, layout, words=WORDS):
    """Single signs under new names, by one signer for training and three for testing."""
    folder.mkdir()
    lines = ["path,text,split"]
    for signer, split in ((30, "train"), (31, "test"), (32, "test"), (33, "test")):
        for number, word in enumerate(words):
            signing(word, signer, number).to_layout(layout).save(folder / f"{signer}-{number}.npz")
            lines.append(f"{signer}-{number}.npz,{word.lower()}{'' if word == 'FIRE' else 'x'},{split}")
    (folder / "m.csv").write_text("\n".join(lines))
    signscribe.prepare("manifest", folder / "m.csv", folder / "corpus", workers=1)
    return folder / "corpus"


def test_a_new_vocabulary_and_layout_keep_the_hands_encoder_and_the_shared_words(model, tmp_path):
    adapted, processor = signscribe.adapt(model, own_corpus(tmp_path / "own", "hands", ["FIRE", "HOUSE"]))
    start = pipeline("sign-language-translation", model=model)
    old, new = start.model.state_dict(), adapted.state_dict()
    assert adapted.config.hidden_size == 64 and adapted.config.calibration is None
    assert not any("body" in name for name in new) and len(new["lm_head.weight"]) == len(processor.tokenizer) == 6
    assert all(torch.equal(new[name], old[name]) for name in new if name.startswith(("encoder.", "decoder.")))
    before, now = (tokenizer.get_vocab()["▁fire"] for tokenizer in (start.tokenizer, processor.tokenizer))
    assert torch.equal(new["lm_head.weight"][now], old["lm_head.weight"][before])


def test_a_part_that_is_new_starts_silent(corpus, tmp_path):
    signscribe.train("keypoints", own_corpus(tmp_path / "own", "hands"), tmp_path / "hands", TINY)
    weights = signscribe.adapt(tmp_path / "hands", corpus)[0].state_dict()
    assert not weights["encoder.projection.outputs.left_body.weight"].any()
    assert weights["encoder.projection.outputs.hands.weight"].any()


def test_from_beats_scratch_on_one_example_of_each_sign(cli, model, tmp_path):
    own, short = own_corpus(tmp_path / "own", "openpose137"), ["--set", "max_steps=25", "--set", "eval_steps=25"]
    cli("train", "keypoints", own, tmp_path / "tuned", *short, "--from", model)
    cli("train", "keypoints", own, tmp_path / "scratch", *short, "--set", "hidden_size=64")
    tuned, scratch = (signscribe.evaluate(tmp_path / name, own)["accuracy"] for name in ("tuned", "scratch"))
    assert tuned >= scratch + 10
    assert str(model.parent) not in (tmp_path / "tuned/README.md").read_text()


@pytest.mark.parametrize("name", ["keti-luong", "gloss2text-stochastic", "keypoints-ctc", "keypoints-lm"])
def test_each_recipe_starts_from_its_own_kind(name, corpus):
    adapted = signscribe.adapt(STORED / name, corpus, name)[0].state_dict()
    old = load_file(STORED / name / "model.safetensors")
    kept = [key for key in old if key.startswith("encoder.") and "embedding" not in key]
    assert kept and all(torch.equal(adapted[key], old[key]) for key in kept)


def test_a_start_with_no_encoder_in_common_is_refused(corpus):
    with pytest.raises(SignscribeError, match="no encoder in common"):
        signscribe.adapt(STORED / "gloss2text", corpus)
    with pytest.raises(SignscribeError, match="compressed"):
        signscribe.adapt(STORED / "compressed", corpus, "gloss2text")


def test_the_recogniser_learns_timed_glosses_from_a_translators_encoder(cli, model, corpus, tmp_path):
    signscribe.train(
        "keypoints-ctc",
        corpus,
        tmp_path / "ctc",
        {"max_steps": 300, "eval_steps": 300, "dropout": 0, "steps_per_gloss": 1},
        from_model=model,
    )
    assert signscribe.evaluate(tmp_path / "ctc", corpus)["wer"] < 25
    clip = signing()
    late = signscribe.Keypoints.create(np.concatenate([np.full((50, 137, 2), np.nan), clip.xy]), clip.layout)
    result = pipeline("sign-language-recognition", model=tmp_path / "ctc")(late, return_timestamps=True)
    assert result["text"] == "HOUSE FIRE"
    house, fire = (chunk["timestamp"] for chunk in result["chunks"])
    assert 2 <= house[0] < house[1] <= fire[0] < fire[1] <= late.seconds + 1e-3


def test_a_language_model_learns_and_reloads_from_its_own_folder_with_no_download(model, tmp_path):
    signscribe.prepare("synthetic", None, tmp_path / "all", clips=24, workers=1)
    rows = rows_of(tmp_path / "all")[:3]
    signscribe.Corpus(tmp_path / "all").split("train").select(range(3)).to_parquet(tmp_path / "three/train.parquet")
    quick = {"max_steps": 30, "eval_steps": 30, "batch_size": 6, "distortion": 0, "kept_learning_rate": 0.5}
    signscribe.train("keypoints-lm", tmp_path / "three", tmp_path / "lm", quick, from_model=model)
    assert AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "lm").config.seq2seq["d_model"] == 512
    code = (
        "import json, os, sys; os.environ.update(HF_HUB_OFFLINE='1', HF_HOME=sys.argv[1] + '/empty');"
        "import signscribe; from transformers import pipeline;"
        "translate = pipeline('sign-language-translation', model=sys.argv[1] + '/lm');"
        "print(json.dumps([r['text'] for r in translate(signscribe.Corpus(sys.argv[1] + '/three').split('train'))]))"
    )
    assert json.loads(run_python(code, tmp_path)) == [row["text"] for row in rows]
    shutil.rmtree(tmp_path / "lm")  # it is large


def test_a_language_model_that_cannot_write_the_sentences_is_refused(tmp_path):
    signscribe.prepare("synthetic", None, tmp_path / "corpus", clips=24, language="ko", workers=1)
    with pytest.raises(SignscribeError, match=r"t5-small cannot write .* such as google/mt5-small"):
        signscribe.train("keypoints-lm", tmp_path / "corpus", tmp_path / "lm")
