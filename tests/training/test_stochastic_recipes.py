import json

import numpy as np
import pytest
from transformers import pipeline

import signscribe
from helpers import TINY, rows_of, run_python
from signscribe import SignscribeError

SMALL = TINY | {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_attention_heads": 2,
    "encoder_layers": 1,
    "decoder_layers": 1,
}
QUICK = SMALL | {"dropout": 0, "learning_rate": 0.01, "search_num_beams": []}
TASK = "sign-language-translation"


@pytest.fixture(scope="module")
def glosses(tmp_path_factory):
    """A corpus of annotations, and a stochastic and a plain model of it."""
    folder = tmp_path_factory.mktemp("glosses")
    signscribe.prepare("synthetic", None, folder / "corpus", clips=480, text_only=True)
    settings = QUICK | {
        "max_steps": 250,
        "eval_steps": 0.2,
        "search_num_beams": [1, 2],
        "search_length_penalty": [0, 1],
    }
    for name, on in (("stochastic", True), ("plain", False)):
        signscribe.train(
            "gloss2text", folder / "corpus", folder / name, settings | {"variational": on, "winner_takes_all": on}
        )
    return folder


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    """Generated features in which RGB shows the thing, and only flow its direction."""
    folder, rng = tmp_path_factory.mktemp("streams"), np.random.default_rng(0)
    lines = ["path,flow_path,text,gloss,split"]
    for index in range(200):
        thing, direction = rng.integers(2, size=2)
        for name, value, size in (("rgb", thing, 8), ("flow", direction, 6)):
            np.save(folder / f"{name}{index}.npy", rng.normal(0, 0.3, (4 + index % 5, size)) + 2 * np.eye(size)[value])
        words = f"{('rain', 'snow')[thing]} {('east', 'west')[direction]}"
        split = "train" if index < 140 else "test"
        lines.append(f"rgb{index}.npy,flow{index}.npy,{words},{words.upper()},{split}")
    (folder / "m.csv").write_text("\n".join(lines))
    signscribe.prepare("manifest", folder / "m.csv", folder / "corpus")
    return folder


def test_glosses_are_translated_and_unknown_ones_are_declined(cli, glosses):
    translate = pipeline(TASK, model=glosses / "stochastic")
    assert (
        translate("HOUSE FIRE")["text"]
        == translate({"gloss": "house  fire"})["text"]
        == "There is a fire in the house."
    )
    assert "XYZ" in translate("HOUSE XYZ FIRE")["warning"]
    assert [result["text"] for result in translate(["", "XYZ"])] == ["", ""]
    assert cli("translate", glosses / "stochastic", "HOUSE FIRE") == "There is a fire in the house.\n"


def test_kl_terms_are_logged_and_decoding_is_searched(glosses):
    results = json.loads((glosses / "stochastic" / "training.json").read_text())
    steps = [entry for entry in results["log"] if "loss" in entry]
    assert all(0 < entry["kl_weights"] + entry["kl_winners"] < entry["loss"] for entry in steps)
    assert [cell[:2] for cell in results["search"]] == [[2, 0], [2, 1]]
    assert results["validation"]["bleu4"] >= max(cell[2] for cell in results["search"])


def test_an_ensemble_is_compressed_and_opens_in_a_new_process(cli, glosses, tmp_path):
    cli("ensemble", glosses / "stochastic", glosses / "plain", tmp_path / "both", "--corpus", glosses / "corpus")
    sizes = cli.json("compress", tmp_path / "both", tmp_path / "small")
    assert (
        sizes["bytes"]
        == (tmp_path / "small" / "model.safetensors").stat().st_size
        < sizes["fp32_mean_weight_bytes"] / 2
    )
    assert cli.json("evaluate", tmp_path / "small", glosses / "corpus")["accuracy"] > 90
    code = "import sys, signscribe, transformers; print(transformers.pipeline(*sys.argv[1:])('BABY BURN')['text'])"
    assert run_python(code, TASK, tmp_path / "small") == "The baby has been burned.\n"
    assert "already" in cli.fails("compress", tmp_path / "small", tmp_path / "smaller")
    assert "would lose" in cli.fails("compress", glosses / "plain", glosses / "plain", "--overwrite")


def test_fusion_recovers_what_only_flow_shows(cli, streams, glosses):
    settings = QUICK | {"max_steps": 120}
    signscribe.train("stochastic", streams / "corpus", streams / "rgb", settings)
    signscribe.train("stochastic-flow", streams / "corpus", streams / "fused", settings | {"gloss_loss_weight": 0.5})
    signscribe.train("stochastic-flow", streams / "corpus", streams / "flow", settings | {"fusion": "flow_only"})
    signscribe.ensemble([streams / "rgb", streams / "flow"], streams / "ensemble")
    accuracy = {
        name: signscribe.evaluate(streams / name, streams / "corpus")["accuracy"]
        for name in ("rgb", "fused", "ensemble")
    }
    assert accuracy["rgb"] < 70 and min(accuracy["fused"], accuracy["ensemble"]) > 90
    losses = [
        entry["gloss_loss"]
        for entry in json.loads((streams / "fused/training.json").read_text())["log"]
        if "loss" in entry
    ]
    assert losses[-1] < losses[0] / 3
    translate = pipeline(TASK, model=streams / "fused")
    np.savez(streams / "both.npz", features=np.load(streams / "rgb0.npy"), flow_features=np.load(streams / "flow0.npy"))
    assert translate(streams / "both.npz") == translate(rows_of(streams / "corpus")[0])
    with pytest.raises(SignscribeError, match="given no flow"):
        translate(streams / "rgb0.npy")
    assert "different vocabularies" in cli.fails("ensemble", streams / "rgb", glosses / "plain", streams / "mixed")


def test_the_plateau_schedule_lowers_the_rate_until_training_stops(glosses, tmp_path):
    plateau = {"lr_scheduler_kwargs": {"mode": "max", "factor": 0.1, "patience": 0}}
    settings = (
        QUICK | plateau | {"learning_rate": 1e-7, "max_steps": 100, "eval_steps": 2, "stop_below_learning_rate": 5e-8}
    )
    assert signscribe.train("gloss2text", glosses / "corpus", tmp_path / "model", settings)["steps"] < 10


def test_the_stochastic_model_reads_keypoints_and_the_gru_reads_features(corpus, streams, tmp_path):
    signscribe.train("stochastic", corpus, tmp_path / "a", QUICK | {"kind": "keypoints", "num_frames": 8})
    assert pipeline(TASK, model=tmp_path / "a").model.config.input_size == 248
    signscribe.train("keti-luong", streams / "corpus", tmp_path / "b", TINY | {"kind": "features", "num_frames": 3})
    assert pipeline(TASK, model=tmp_path / "b")(streams / "rgb0.npy")["score"] > 0
