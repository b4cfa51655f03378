"""Every family in mixed precision, on the processor and on a GPU where there is one."""

import pytest
import torch

import signscribe
from helpers import STORED, rows_of, stored_answers, stored_inputs
from signscribe.pipelines import load_pipeline

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
TRAINABLE = ["keypoints", "keypoints-ctc", "keypoints-lm", "keti-luong", "gloss2text-stochastic", "smkd-flow"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", TRAINABLE)
def test_a_model_trains_and_generates_in_mixed_precision(name, device):
    start = load_pipeline(STORED / name, device=device)
    rows = [row | {"video": STORED / "clip.mp4"} for row in rows_of(STORED / "corpus")]
    batch = {key: value.to(device) for key, value in signscribe.SignDataCollator(start.processor)(rows).items()}
    exact = start.model(**batch).loss.item()
    with torch.autocast(device, torch.bfloat16):
        assert start.model(**batch).loss.item() == pytest.approx(exact, rel=0.05)
        assert len(start.model.generate(**batch, num_beams=2)) == len(rows)
        loss = start.model.train()(**batch).loss
    loss.backward()
    assert all(weight.grad.isfinite().all() for weight in start.model.parameters() if weight.requires_grad)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", stored_answers())
def test_the_pipeline_runs_in_bfloat16(name, device):
    results = load_pipeline(STORED / name, device=device, dtype="bfloat16")(stored_inputs(name))
    scores = [score for _, score in stored_answers()[name]]
    assert [result["score"] for result in results] == pytest.approx(scores, abs=0.1)
