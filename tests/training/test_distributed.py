import json
import subprocess
import sys

import pytest
import torch

from helpers import STORED, TINY

# The gradient of a step is read off the weights: one step of plain descent at the rate 1.
SCRIPT = """
import json, os, sys, torch, signscribe
from signscribe.pipelines import load_pipeline
from transformers import Seq2SeqTrainingArguments
model, recognizer, corpus, output, settings = sys.argv[1:]
data, found = signscribe.Corpus(corpus), {}
for name, folder in (("translator", model), ("recognizer", recognizer)):
    start = load_pipeline(folder, device="cpu")
    network, processor = start.model, start.processor
    network.config.mixup, network.train = 0.0, lambda mode=True: None  # no noise, and BatchNorm is frozen
    ranks = int(os.environ.get("WORLD_SIZE", 1))
    args = Seq2SeqTrainingArguments(
        output, use_cpu=True, predict_with_generate=True, per_device_eval_batch_size=3, max_steps=1, optim="sgd",
        per_device_train_batch_size=8 // ranks, learning_rate=1, max_grad_norm=0, save_strategy="no", disable_tqdm=True,
    )
    examples = signscribe.SignExamples(data.split("train").select(range(8)), processor)
    trainer = signscribe.SignTrainer(network, args, train_dataset=examples, processing_class=processor)
    result = trainer.predict(data.split("test").select(range(7)))
    before = {key: weight.detach().clone() for key, weight in network.named_parameters()}
    trainer.train()
    found[name] = {
        "ranks": args.world_size,
        "texts": processor.batch_decode(result.predictions, skip_special_tokens=True),
        "scores": [result.metrics[f"test_{key}"] for key in ("chrf", "wer", "accuracy")],
        "gradients": {key: before[key] - weight.detach() for key, weight in network.named_parameters()},
    }
found["run"] = signscribe.train("keypoints", corpus, output + "/model", json.loads(settings))
if args.should_save:
    torch.save(found, output + "/found.pt")
"""


@pytest.fixture(scope="module")
def runs(model, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    (folder / "script.py").write_text(SCRIPT)
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc_per_node=2"]
    for name, launch in (("one", []), ("two", torchrun)):
        arguments = [folder / "script.py", model, STORED / "keypoints-ctc", corpus, folder / name, json.dumps(TINY)]
        subprocess.run([sys.executable, *launch, *arguments], check=True, timeout=400)
    return folder, *(torch.load(folder / name / "found.pt") for name in ("one", "two"))


@pytest.mark.parametrize("name", ["translator", "recognizer"])
def test_two_ranks_give_the_scores_and_the_gradients_of_one_process(runs, name):
    one, two = (found[name] for found in runs[1:])
    assert (one["ranks"], two["ranks"], len(two["texts"])) == (1, 2, 7)
    assert two["texts"] == one["texts"] and two["scores"] == pytest.approx(one["scores"])
    assert all(gradient.any() for key, gradient in one["gradients"].items() if key.endswith("weight"))
    torch.testing.assert_close(two["gradients"], one["gradients"], atol=1e-5, rtol=1e-3)


def test_a_recipe_runs_on_two_ranks_to_one_whole_checkpoint(runs):
    folder, _, two = runs
    assert two["run"]["steps"] == 4 and not (folder / "two/model.partial").exists()
    assert json.loads((folder / "two/model/config.json").read_text())["calibration"]
