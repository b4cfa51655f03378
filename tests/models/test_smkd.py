from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCTC

from signscribe import SignscribeError, SMKDConfig
from signscribe.models.layers import ctc

RESNET = {"model_type": "resnet", "layer_type": "basic", "embedding_size": 4, "depths": [1], "hidden_sizes": [8]}
VIT = {
    "model_type": "vit",
    "hidden_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 8,
    "image_size": 16,
    "patch_size": 8,
}


def build(**settings):
    torch.manual_seed(0)
    return AutoModelForCTC.from_config(SMKDConfig(**{"vocab_size": 6, "backbone": RESNET, "hidden_size": 8} | settings))


def batch(streams="rgb", lengths=(21, 200, 1)):
    generator, shape = torch.Generator().manual_seed(1), (len(lengths), max(lengths))
    inputs = {"attention_mask": torch.arange(shape[1]) < torch.tensor(lengths)[:, None]}
    for name, key, channels in (("rgb", "pixel_values", 3), ("flow", "flow_values", 2)):
        if streams in (name, "both"):
            inputs[key] = torch.randn(*shape, channels, 16, 16, generator=generator)
    return inputs


def test_the_default_model_has_the_repositorys_size():
    with torch.device("meta"):
        assert AutoModelForCTC.from_config(SMKDConfig(vocab_size=1296)).num_parameters() == 32_973_376


@pytest.mark.parametrize(
    "settings",
    [{}, {"streams": "flow"}, {"streams": "both"}, {"streams": "both", "fusion": "sum"}, {"backbone": VIT}],
    ids=str,
)
def test_a_clips_logits_are_the_same_alone_in_a_batch_and_after_reloading(settings, tmp_path):
    model, inputs = build(**settings).eval(), batch(settings.get("streams", "rgb"))
    model.save_pretrained(tmp_path)
    together = AutoModelForCTC.from_pretrained(tmp_path)(**inputs)
    assert together.lengths.tolist() == [6, 50, 1]
    for row, frames in enumerate((21, 200, 1)):
        alone = model(**{key: value[row : row + 1, :frames] for key, value in inputs.items()}).logits[0]
        torch.testing.assert_close(alone, together.logits[row, : together.lengths[row]], atol=1e-5, rtol=0)


def test_padding_enters_no_statistic_or_loss_in_training():
    model, labels = build(streams="both", dropout=0.0), torch.tensor([[1, 2], [3, -100]])
    padded = batch("both", (13, 9, 40))
    outputs = [
        model(**{key: value[:2, :length] for key, value in padded.items()}, labels=labels) for length in (13, 40)
    ]
    assert set(outputs[0].loss_terms) == {"ctc", "ctc_rgb", "ctc_flow", "distillation_rgb", "distillation_flow"}
    torch.testing.assert_close(outputs[0].loss_terms, outputs[1].loss_terms, atol=1e-4, rtol=0)


def test_the_ctc_loss_is_each_clips_likelihood_and_a_short_clip_adds_nothing():
    model, inputs = build(stream_loss_weight=0.0).eval(), batch(lengths=(8, 12))
    output = model(**inputs, labels=torch.tensor([[4, -100, -100], [1, 1, 2]]))
    first, second = output.logits[0, :2].softmax(dim=1)
    likelihood = first[4] * second[4] + first[4] * second[0] + first[0] * second[4]
    torch.testing.assert_close(output.loss, -likelihood.log() / 2)


@pytest.mark.parametrize("checkpointing", [False, True])
def test_only_the_flow_backbone_of_the_fused_model_is_frozen(checkpointing):
    model = build(streams="both").train()
    if checkpointing:
        model.gradient_checkpointing_enable()
    before = {key: value.clone() for key, value in model.streams["flow"].backbone.state_dict().items()}
    model(**batch("both", (9, 70)), labels=torch.tensor([[1], [2]])).loss.backward()
    for name, parameter in model.named_parameters():
        assert (parameter.grad is None) == name.startswith("streams.flow.backbone"), name
    torch.testing.assert_close(model.streams["flow"].backbone.state_dict(), before)


def test_the_classifier_ignores_the_length_of_its_weights():
    model, inputs = build().eval(), batch(lengths=(5,))
    before = model(**inputs).logits
    model.classifier.weight.data *= torch.arange(1.0, 7)[:, None]
    torch.testing.assert_close(model(**inputs).logits, before)


def test_a_fused_model_without_flow_says_so():
    with pytest.raises(SignscribeError, match="given no flow"):
        build(streams="both")(**batch())


@given(st.integers(0, 10_000), st.integers(1, 5), st.integers(2, 4))
def test_beam_search_equals_brute_force(seed, steps, classes):
    table = np.random.default_rng(seed).dirichlet(np.ones(classes), steps)
    totals = defaultdict(float)
    for path in product(range(classes), repeat=steps):
        totals[tuple(token for token, _ in groupby(path) if token)] += table[np.arange(steps), path].prod()
    assert tuple(ctc.beam_search(np.log(table), 500)[0][0]) == max(totals, key=totals.get)


def test_beam_search_sums_alignments_where_greedy_search_does_not():
    table = np.log([[0.6, 0.4], [0.6, 0.4]])
    assert (ctc.greedy_search(table), ctc.beam_search(table, 2)[0][0]) == ([], [1])


def test_each_gloss_has_its_span_and_confidence():
    path, peaks = [0, 2, 2, 0, 2, 1], [0.9, 0.8, 0.96, 0.9, 0.9, 0.84]
    table = np.array(
        [np.where(np.arange(3) == token, peak, (1 - peak) / 2) for token, peak in zip(path, peaks, strict=True)]
    )
    expected = [(2, 1, 3, 0.96), (2, 4, 5, 0.9), (1, 5, 6, 0.84)]
    assert [tuple(vars(spike).values()) for spike in ctc.align(np.log(table), [2, 2, 1])] == list(
        map(pytest.approx, expected)
    )
