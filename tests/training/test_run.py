import json

import numpy as np
import pytest
import torch
from datasets import load_dataset
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoProcessor, Seq2SeqTrainer, Seq2SeqTrainingArguments, pipeline

import signscribe
from helpers import TINY, rows_of, signing, snapshot
from signscribe import SignDataCollator, SignscribeError
from signscribe.training.recipe_trainer import RecipeTrainer

SMALL_KETI = TINY | {"batch_size": 8, "num_frames": 8}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small") / "corpus"
    signscribe.prepare("synthetic", None, folder, clips=48, workers=1)
    return folder


def log_of(model):
    return json.loads((model / "training.json").read_text())["log"]


@pytest.mark.parametrize("recipe", ["keti-vanilla", "keti-bahdanau", "keti-luong", "keti-transformer"])
def test_each_of_the_papers_recipes_trains_and_evaluates(cli, small, tmp_path, recipe):
    overrides = [argument for key, value in SMALL_KETI.items() for argument in ("--set", f"{key}={value}")]
    assert cli.json("train", recipe, small, tmp_path / "model", *overrides)["steps"] == 4
    report = cli.json("evaluate", tmp_path / "model", small, "--num-beams", 2)
    assert {"accuracy", "bleu1", "bleu4", "chrf", "rouge_l", "meteor", "cider", "wer", "protocol"} < set(report)
    assert AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "model").config.architecture == recipe.removeprefix("keti-")


def test_a_model_of_kkma_morphemes_writes_natural_korean(tmp_path):
    sentences = {"HOUSE FIRE": "집에 불이 났어요", "HELP": "도와주세요."}
    for glosses in sentences:
        signing(glosses).save(tmp_path / f"{glosses}.npz")
    (tmp_path / "m.csv").write_text("path,text\n" + "".join(f"{name}.npz,{text}\n" for name, text in sentences.items()))
    signscribe.prepare("manifest", tmp_path / "m.csv", tmp_path / "corpus")
    overrides = SMALL_KETI | {"max_steps": 60, "dropout": 0, "learning_rate": 0.02}
    assert signscribe.train("keti-luong", tmp_path / "corpus", tmp_path / "model", overrides)["validation"] is None
    translate = pipeline("sign-language-translation", model=tmp_path / "model")
    assert translate.tokenizer.tokenize("났어요") == ["▁나", "었", "어요"]
    assert [result["text"] for result in translate([signing(name) for name in sentences])] == list(sentences.values())


def test_the_rate_halves_on_schedule_and_tensorboard_gets_events(small, tmp_path):
    overrides = SMALL_KETI | {"max_steps": 12, "augmentation_factor": 1, "halve_every_epochs": 1, "logging_steps": 1}
    signscribe.train(
        "keti-luong", small, tmp_path / "model", overrides | {"report_to": "tensorboard", "target": "gloss"}
    )
    assert [entry["learning_rate"] for entry in log_of(tmp_path / "model") if "loss" in entry] == [1e-3] * 4 + [
        5e-4
    ] * 4 + [2.5e-4] * 4
    assert list((tmp_path / "model").glob("runs/*/events.out.tfevents.*"))
    assert "HOUSE" in AutoProcessor.from_pretrained(tmp_path / "model").tokenizer.get_vocab()


@pytest.mark.parametrize(("everything", "gain"), [(False, 1), (True, 0.9**4)])
def test_weight_decay_reaches_a_norms_gain_only_when_asked(small, tmp_path, everything, gain):
    steady = {"lr": 1e-5, "weight_decay": 1e4, "lr_scheduler_type": "constant", "eval_steps": 4}
    signscribe.train("keypoints", small, tmp_path / "model", TINY | steady | {"decay_all_weights": everything})
    gains = load_file(tmp_path / "model/model.safetensors")["readouts.norm.weight"]
    np.testing.assert_allclose(gains, gain, atol=1e-3)


def test_the_best_checkpoint_is_kept_and_not_the_last(small, tmp_path, monkeypatch):
    scores, real = iter([10, 30, 20, 30]), signscribe.Scorer.scores
    monkeypatch.setattr(signscribe.Scorer, "scores", lambda self: real(self) | {"chrf": next(scores, 30)})
    constant = TINY | {"lr_scheduler_type": "constant", "eval_steps": 2, "metric": "chrf"}
    assert signscribe.train("keypoints", small, tmp_path / "long", constant | {"max_steps": 6})["weights"] == "step 4"
    signscribe.train("keypoints", small, tmp_path / "short", constant | {"max_steps": 4})
    torch.testing.assert_close(
        *(load_file(tmp_path / name / "model.safetensors") for name in ("long", "short")), atol=0, rtol=0
    )


@pytest.mark.parametrize("stop_at", [5, 9])
def test_an_interrupted_run_resumes_to_the_weights_of_an_unbroken_one(small, tmp_path, monkeypatch, stop_at):
    overrides = TINY | {
        "max_steps": 14,
        "eval_steps": 4,
        "augmentation_factor": 2,
        "batch_size": 8,
        "metric": "accuracy",
    }
    signscribe.train("keypoints", small, tmp_path / "unbroken", overrides, seed=3)
    step, steps = RecipeTrainer.training_step, []

    def interrupting(self, *args):
        steps.append(self.state.global_step)
        if len(steps) == stop_at + 1:
            raise KeyboardInterrupt
        return step(self, *args)

    monkeypatch.setattr(RecipeTrainer, "training_step", interrupting)
    with pytest.raises(KeyboardInterrupt):
        signscribe.train("keypoints", small, tmp_path / "resumed", overrides, seed=3)
    assert not (tmp_path / "resumed").exists()
    (tmp_path / "resumed.partial" / "checkpoint-12").mkdir()  # as if killed while saving
    with pytest.raises(SignscribeError, match="unfinished run with other settings"):
        signscribe.train("keypoints", small, tmp_path / "resumed", overrides, seed=4)
    signscribe.train("keypoints", small, tmp_path / "resumed", overrides, seed=3)
    assert steps[stop_at + 1] == stop_at - 1
    torch.testing.assert_close(
        *(load_file(tmp_path / name / "model.safetensors") for name in ("unbroken", "resumed")), atol=0, rtol=0
    )


def test_mistakes_are_named_and_leave_an_earlier_model_intact(cli, small, tmp_path):
    output = tmp_path / "model"
    signscribe.train("keypoints", small, output, TINY)
    before = snapshot(output)
    signscribe.prepare("synthetic", None, tmp_path / "text", clips=24, text_only=True)
    assert "--overwrite" in cli.fails("train", "keypoints", small, output)
    assert "absent: no such folder" in cli.fails("train", "keypoints", tmp_path / "absent", output, "--overwrite")
    assert "no keypoints column" in cli.fails("train", "keypoints", tmp_path / "text", output, "--overwrite")
    assert "Did you mean 'keypoints'" in cli.fails("train", "keypoint", small, output, "--overwrite")
    assert "no 'holdout' split. It has: train, validation, test" in cli.fails(
        "evaluate", output, small, "--split", "holdout"
    )
    assert "absent: no such folder" in cli.fails("evaluate", tmp_path / "absent", small)
    with pytest.raises(SignscribeError, match="no longer finite"):
        signscribe.train("keypoints", small, output, TINY | {"learning_rate": 1e30}, overwrite=True)
    assert snapshot(output) == before


def test_stock_seq2seq_trainer_fine_tunes_a_checkpoint(model, tmp_path):
    signscribe.prepare("synthetic", None, tmp_path / "new", clips=24, seed=5, workers=1)
    rows = load_dataset(str(tmp_path / "new"), split="train", cache_dir=str(tmp_path / "cache"))
    rows = rows.map(lambda row: {"text": "Please help me."})
    network, processor = AutoModelForSeq2SeqLM.from_pretrained(model), AutoProcessor.from_pretrained(model)
    args = Seq2SeqTrainingArguments(
        tmp_path / "tuned",
        max_steps=20,
        learning_rate=3e-3,
        remove_unused_columns=False,
        label_smoothing_factor=0.1,
        predict_with_generate=True,
        use_cpu=True,
    )
    trainer = Seq2SeqTrainer(network, args, SignDataCollator(processor), rows, processing_class=processor)
    trainer.train()
    trainer.save_model()
    assert set(processor.batch_decode(trainer.predict(rows).predictions, skip_special_tokens=True)) == {
        "Please help me."
    }
    assert pipeline("sign-language-translation", model=tmp_path / "tuned")(rows[0])["text"] == "Please help me."


def test_evaluate_agrees_with_validation_and_with_score(cli, model, corpus, tmp_path):
    report = cli.json("evaluate", model, corpus, "--split", "dev", "--hypotheses", tmp_path / "hyp.txt")
    assert report["accuracy"] > 50 and report["synthetic"] and len(report["signers"]) == 3
    assert report["chrf"] == pytest.approx(json.loads((model / "training.json").read_text())["validation"]["chrf"])
    rescored = cli.json("score", tmp_path / "hyp.txt", corpus, "--split", "validation")
    assert rescored == {key: report[key] for key in rescored}
    assert "--overwrite" in cli.fails("evaluate", model, corpus, "--hypotheses", tmp_path / "hyp.txt")


def test_bare_arrays_are_read_as_the_corpus_read_them(tmp_path):
    clip = signing().to_layout("hands")
    np.save(tmp_path / "a.npy", clip.xy / [1280, 720])
    (tmp_path / "m.csv").write_text("path,gloss\na.npy,FIRE\n")
    signscribe.prepare("manifest", tmp_path / "m.csv", tmp_path / "corpus", layout="hands", aspect=16 / 9, fps=30)
    signscribe.train("keypoints", tmp_path / "corpus", tmp_path / "model", TINY)
    processor = AutoProcessor.from_pretrained(tmp_path / "model")
    assert torch.equal(
        *(processor(source)["input_features"] for source in (tmp_path / "a.npy", rows_of(tmp_path / "corpus")[0]))
    )


def test_clips_without_the_target_are_left_out_with_a_notice(tmp_path, capsys):
    signing().save(tmp_path / "a.npz")
    (tmp_path / "m.csv").write_text("id,path,text,gloss\n1,a.npz,fire,FIRE\n2,a.npz,help,\n")
    signscribe.prepare("manifest", tmp_path / "m.csv", tmp_path / "corpus")
    signscribe.train("keypoints", tmp_path / "corpus", tmp_path / "model", TINY | {"target": "gloss"})
    assert "1 clips of the train split have no gloss" in capsys.readouterr().err
    assert list(signscribe.evaluate(tmp_path / "model", tmp_path / "corpus", "train")["hypotheses"]) == ["1"]


@pytest.mark.parametrize(
    "change",
    [{"architecture": "luong"}, {"normalization": "2d", "mirror": False, "distortion": 0}, {"parts": ["body", "face"]}],
)
def test_the_default_recipe_takes_the_papers_options(small, tmp_path, change):
    signscribe.train("keypoints", small, tmp_path / "model", TINY | change)
    assert signscribe.evaluate(tmp_path / "model", small)["clips"] == len(rows_of(small, "test"))
