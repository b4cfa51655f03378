import json
import re
import shutil

import pytest
from datasets import load_dataset
from huggingface_hub import ModelCard
from stand_in_hub import environment, stand_in_hub

import signscribe
from helpers import STORED, TINY, rows_of, run_python, signing, stored_answers

PUSH = """
import sys, signscribe
from signscribe.pipelines import load_pipeline
from transformers import Seq2SeqTrainingArguments
stored, model, corpus, work, *names = sys.argv[1:]
for name in names:
    signscribe.publish(f"{stored}/{name}", f"me/{name}")
signscribe.publish(model, "me/trained", public=True)
signscribe.publish(corpus, "me/corpus")
parts = load_pipeline(f"{stored}/keypoints")
parts.model.push_to_hub("me/by-parts")
parts.processor.push_to_hub("me/by-parts")
pushing = {"push_to_hub": True, "hub_model_id": "me/by-trainer", "save_steps": 1}
args = Seq2SeqTrainingArguments(work, max_steps=2, learning_rate=0, **pushing)
parts.model.train = lambda mode=True: None  # so that BatchNorm too stays as it is
rows = signscribe.Corpus(f"{stored}/corpus").split("train")
trainer = signscribe.SignTrainer(parts.model, args, train_dataset=rows, processing_class=parts.processor)
trainer.train()
trainer.push_to_hub()
for name, options in (("me/corpus", {}), ("me/trained", {"overwrite": True})):
    try:
        signscribe.publish(corpus if name == "me/corpus" else model, name, **options)
    except signscribe.SignscribeError as error:
        print("refused:", error)
signscribe.publish(f"{stored}/corpus", "me/replaced")
signscribe.publish(corpus, "me/replaced", overwrite=True)
"""
PULL = """
import json, sys
from transformers import AutoTokenizer, pipeline
from datasets import Dataset
import glob
stored, *names = sys.argv[1:]
assert "signscribe" not in sys.modules
assert type(AutoTokenizer.from_pretrained("me/keypoints", trust_remote_code=True)).__name__ == "SignTokenizer"
rows, texts = Dataset.from_parquet(glob.glob(f"{stored}/corpus/data/*")).to_list(), {}
for name in names:
    task = "recognition" if name in ("keypoints-ctc", "smkd-flow") else "translation"
    translate = pipeline(f"sign-language-{task}", model=f"me/{name}", trust_remote_code=True)
    texts[name] = [r["text"] for r in translate([f"{stored}/clip.mp4"] if "flow" in name else rows)]
translate.save_pretrained("again")
print(json.dumps([texts, sorted(glob.glob("again/*.py"))]))
"""


@pytest.fixture(scope="module")
def hub(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    signscribe.prepare("synthetic", None, folder / "corpus", clips=24, workers=1)
    shutil.copytree(model, folder / "model")
    for stray in ("model/optimizer.pt", "model/clip.mp4", "corpus/notes.txt"):
        (folder / stray).write_text("private")
    with stand_in_hub() as hub:
        arguments = (STORED, folder / "model", folder / "corpus", folder / "work", *stored_answers())
        hub.printed, hub.folder = run_python(PUSH, *arguments, env=environment(hub, folder / "home")), folder
        yield hub


def test_every_family_comes_back_by_name_in_a_process_that_never_imported_signscribe(hub, tmp_path):
    expected = {name: [text for text, _ in answers] for name, answers in stored_answers().items()}
    expected |= {"by-parts": expected["keypoints"], "by-trainer": expected["keypoints"]}
    printed = run_python(PULL, STORED, *expected, env=environment(hub, tmp_path), cwd=tmp_path)
    assert json.loads(printed) == [expected, ["again/signscribe_classes.py"]]


def test_the_pipeline_is_the_first_thing_that_a_colleague_needs(hub, tmp_path):
    signing().save(tmp_path / "clip.npz")
    snippet = re.search(r"```python\n(.*?)```", hub.repositories["me/trained"].files["README.md"].decode(), re.S)[1]
    code = snippet.replace("clip.mp4", "clip.npz").replace("import signscribe\n", "")
    code = code.replace("model=model", "model=model, trust_remote_code=True")
    assert "There is a fire in the house." in run_python(code, env=environment(hub, tmp_path), cwd=tmp_path)


def test_only_what_is_asked_to_be_public_is(hub):
    assert [name for name, repository in hub.repositories.items() if not repository.private] == ["me/trained"]
    assert "me/corpus already exists" in hub.printed and "me/trained is public" in hub.printed


def test_a_model_travels_without_optimiser_state_clips_signers_or_paths(hub, tmp_path_factory):
    for name in hub.repositories.keys() - {"me/corpus", "me/replaced"}:
        for path, data in hub.repositories[name].files.items():
            assert re.fullmatch(r"(frontend/)?(\w+\.json|model\.safetensors|README\.md|signscribe_classes\.py)", path)
            assert not re.search(rb"synthetic-\d\d|format-1", data), (name, path)
            assert str(tmp_path_factory.getbasetemp()).encode() not in data


@pytest.mark.parametrize("name", ["me/corpus", "me/replaced"])
def test_a_published_corpus_opens_as_the_same_corpus(hub, name, tmp_path):
    for path, data in hub.repositories[name].files.items():
        (tmp_path / "copy" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copy" / path).write_bytes(data)
    assert not (tmp_path / "copy/notes.txt").exists()
    assert load_dataset(str(tmp_path / "copy"), split="test").to_list() == rows_of(hub.folder / "corpus", "test")
    assert rows_of(tmp_path / "copy") == rows_of(hub.folder / "corpus")


def test_the_card_has_the_scores_of_the_run_and_of_later_evaluations(cli, model, corpus, tmp_path):
    shutil.copytree(model, tmp_path / "model")
    for _ in range(2):
        report = cli.json("evaluate", tmp_path / "model", corpus, "--card")
    card = ModelCard.load(tmp_path / "model/README.md")
    scores = {(one.dataset_split, one.metric_type): one for one in card.data.eval_results}
    validation = json.loads((model / "training.json").read_text())["validation"]
    assert scores["validation", "chrf"].metric_value == pytest.approx(validation["chrf"], abs=0.01)
    assert scores["test", "accuracy"].metric_args["interval_95"] == pytest.approx(
        report["intervals"]["accuracy"], abs=0.01
    )
    assert len(card.data.eval_results) == 10 and card.text.count("### The test split") == 1
    assert card.data.language == ["en"] and "| #5 | 20 |" in card.text
    assert "not a substitute for an interpreter" in card.text and "trained on synthetic data" in card.text


def test_what_users_write_stays_text_in_a_card(tmp_path):
    signing().save(tmp_path / "a.npz")
    (tmp_path / "m.csv").write_text("path,gloss\na.npz,<img> [a](b) x|y\n")
    signscribe.prepare("manifest", tmp_path / "m.csv", tmp_path / "corpus")
    stated = {"sign_language": "ase", "data": "<b>mine</b> {{ x }}"}
    signscribe.train("keypoints", tmp_path / "corpus", tmp_path / "model", TINY | stated)
    card = ModelCard.load(tmp_path / "model/README.md")
    assert r"&lt;img&gt;, \[a\](b), x\|y" in card.text and "&lt;b&gt;mine&lt;/b&gt; {{ x }}" in card.text
    assert card.data.language == ["ase"] and "has not been scored" in card.text and "not calibrated" in card.text
