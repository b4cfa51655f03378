"""What every encoder-decoder must do."""

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSeq2SeqLM

from signscribe import (
    KeypointSeq2SeqConfig,
    SignEnsembleForConditionalGeneration,
    SignscribeError,
    StochasticTransformerConfig,
)

SMALL = {"vocab_size": 12, "input_size": 6, "hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 2}
KEYPOINT = {
    "vanilla": {"architecture": "vanilla"},
    "bahdanau": {"architecture": "bahdanau", "encoder_layers": 2, "decoder_layers": 3},
    "dot": {"luong_score": "dot", "bidirectional": False},
    "general": {},
    "concat": {"luong_score": "concat", "convolution_layers": 1},
    "transformer": {"architecture": "transformer", "encoder_layers": 2, "decoder_layers": 2},
    "convolutions": {
        "architecture": "transformer",
        "encoder_layers": 1,
        "decoder_layers": 1,
        "convolution_layers": 2,
        "norm_first": True,
    },
}
STOCHASTIC = {
    "stochastic": {},
    "fused": {"flow_size": 4, "fusion_positions": True},
    "summed": {"flow_size": 6, "fusion": "sum", "variational": False, "winner_takes_all": False},
    "glosses": {"source_vocab_size": 9, "tie_output": True, "embedding_batch_norm": False},
}


def build(name):
    if name == "ensemble":
        return SignEnsembleForConditionalGeneration.from_models(
            [build(member) for member in ("general", "stochastic", "fused")]
        )
    torch.manual_seed(0)
    config = (
        KeypointSeq2SeqConfig(**SMALL, **KEYPOINT[name])
        if name in KEYPOINT
        else StochasticTransformerConfig(**SMALL, **STOCHASTIC[name])
    )
    return AutoModelForSeq2SeqLM.from_config(config).eval()


@pytest.fixture(params=[*KEYPOINT, *STOCHASTIC, "ensemble"])
def name(request):
    return request.param


def batch_for(name, lengths=(21, 200, 1)):
    """The padding is noise, which would show if it leaked."""
    generator = torch.Generator().manual_seed(1)
    shape = (len(lengths), max(lengths))
    batch = {"attention_mask": (torch.arange(shape[1]) < torch.tensor(lengths)[:, None]).long()}
    if name == "glosses":
        return batch | {"input_ids": torch.randint(9, shape, generator=generator)}
    if size := {"fused": 4, "ensemble": 4, "summed": 6}.get(name):
        batch["flow_features"] = torch.randn(*shape, size, generator=generator)
    return batch | {"input_features": torch.randn(*shape, 6, generator=generator)}


LABELS = torch.tensor([[4, 5, 3, -100, -100], [6, 7, 8, 9, 3], [10, 3, -100, -100, -100]])
STEPWISE = {"max_new_tokens": 6, "min_new_tokens": 6, "return_dict_in_generate": True, "output_logits": True}


def test_a_clip_alone_equals_the_same_clip_in_a_padded_batch(name):
    model, batch = build(name), batch_for(name)
    together, generated = model(**batch, labels=LABELS).logits, model.generate(**batch, num_beams=3, **STEPWISE)
    for row, (frames, tokens) in enumerate([(21, 3), (200, 5), (1, 2)]):
        alone = {key: value[row : row + 1, :frames] for key, value in batch.items()}
        torch.testing.assert_close(
            model(**alone, labels=LABELS[row : row + 1, :tokens]).logits[0], together[row, :tokens], atol=1e-3, rtol=0
        )
        assert torch.equal(model.generate(**alone, num_beams=3, **STEPWISE).sequences[0], generated.sequences[row])


@pytest.mark.parametrize("beams", [1, 3])
def test_cached_decoding_equals_uncached(name, beams):
    model, batch = build(name), batch_for(name, (5, 9))
    cached, uncached = (model.generate(**batch, num_beams=beams, use_cache=use, **STEPWISE) for use in (True, False))
    assert cached.cache.get_seq_length() == 6
    assert torch.equal(cached.sequences, uncached.sequences)
    torch.testing.assert_close(cached.logits, uncached.logits, atol=1e-3, rtol=0)


def test_beam_scores_equal_teacher_forcing(name):
    model, batch = build(name), batch_for(name, (5, 9))
    found = model.generate(**batch, num_beams=3, length_penalty=0.0, output_scores=True, **STEPWISE)
    tokens = found.sequences[:, 1:]
    forced = model(**batch, labels=tokens).logits.log_softmax(dim=2).gather(2, tokens[..., None]).sum(dim=(1, 2))
    torch.testing.assert_close(found.sequences_scores, forced, atol=1e-3, rtol=0)


def test_attention_weights_are_distributions_over_the_real_frames(name):
    model, batch = build(name), batch_for(name)
    output = model(**batch, labels=LABELS, output_attentions=True)
    torch.testing.assert_close(output.logits, model(**batch, labels=LABELS).logits, atol=1e-3, rtol=0)
    assert bool(output.cross_attentions) == (name != "vanilla")
    for weights in output.cross_attentions:
        assert (weights.shape[0], *weights.shape[2:]) == (3, 5, 200)
        torch.testing.assert_close(weights[0, :, :3, :21].sum(dim=2), torch.ones(weights.shape[1], 3))
    assert len(model.generate(**batch, num_beams=2, output_attentions=True, **STEPWISE).cross_attentions) == 6


def test_saving_and_loading_keeps_the_logits(name, tmp_path):
    model, batch = build(name), batch_for(name)
    model.save_pretrained(tmp_path)
    loaded = AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    torch.testing.assert_close(
        loaded(**batch, labels=LABELS).logits, model(**batch, labels=LABELS).logits, atol=1e-4, rtol=0
    )


def test_weights_that_a_checkpoint_lacks_are_initialised_and_the_others_kept(name, tmp_path):
    model = build(name)
    model.save_pretrained(tmp_path)
    kept = dict(list(load_file(tmp_path / "model.safetensors").items())[::2])
    save_file(kept, tmp_path / "model.safetensors", {"format": "pt"})
    loaded = AutoModelForSeq2SeqLM.from_pretrained(tmp_path).state_dict()
    for key, original in model.state_dict().items():
        if key in kept:
            assert torch.equal(loaded[key], original)
        else:
            assert loaded[key].abs().max() <= 10 * original.abs().max(), key
            assert original.numel() < 8 or loaded[key].float().std() >= original.float().std() / 5, key


def test_accumulated_batches_give_the_loss_of_one(name):
    model, batch = build(name), batch_for(name) | {"labels": LABELS}
    parts = [{key: value[rows] for key, value in batch.items()} for rows in (slice(0, 1), slice(1, 3))]
    accumulated = sum(model(**part, num_items_in_batch=10).loss for part in parts)
    torch.testing.assert_close(accumulated, model(**batch).loss, atol=1e-4, rtol=0)


def test_every_parameter_gets_a_gradient_also_in_bfloat16(name):
    model = build(name).train()
    if name != "ensemble":
        with torch.autocast("cpu", torch.bfloat16):
            model(**batch_for(name, (4, 7, 2)), labels=LABELS).loss.backward()
        assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
        model.zero_grad()
    model(**batch_for(name, (4, 7, 2)), labels=LABELS).loss.backward()
    assert [key for key, parameter in model.named_parameters() if parameter.grad is None] == []


def test_a_training_batch_does_not_prompt_generate_with_its_answer():
    model, batch = build("general"), batch_for("general")
    answer = {"labels": LABELS, "decoder_input_ids": model.prepare_decoder_input_ids_from_labels(LABELS)}
    assert torch.equal(model.generate(**batch, **answer, max_new_tokens=4), model.generate(**batch, max_new_tokens=4))


def test_an_ensemble_averages_logits():
    members, batch = [build("general"), build("transformer")], batch_for("general", (4, 7, 2))
    ids = {"decoder_input_ids": LABELS.clamp(min=1)}
    expected = sum(member(**batch, **ids).logits for member in members) / 2
    torch.testing.assert_close(
        SignEnsembleForConditionalGeneration.from_models(members)(**batch, **ids).logits, expected
    )


def test_wrong_inputs_are_named():
    with pytest.raises(SignscribeError, match=r"\(batch, frames, 6\), not \(1, 2, 5\)"):
        build("general").generate(torch.zeros(1, 2, 5))
    with pytest.raises(SignscribeError, match="given no flow"):
        build("fused").generate(**batch_for("stochastic"))
    with pytest.raises(SignscribeError, match="built without flow"):
        build("stochastic").generate(**batch_for("fused"))
