import pytest
import torch
from torch.distributions import Categorical, Normal, kl_divergence
from transformers import AutoModelForSeq2SeqLM

from signscribe import SignscribeError, StochasticTransformerConfig
from signscribe.models.layers.packing import Packing
from signscribe.models.layers.quantized import PackedMatrix
from signscribe.models.layers.variational import LocalWinnerTakesAll, VariationalLinear, posterior_scale
from signscribe.models.stochastic_transformer.compression import compressed, fractional_bits, mean_weight_bytes

LABELS = torch.tensor([[4, 5, 3, -100], [6, 7, 8, 3], [9, 3, -100, -100]])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def build(**settings):
    small = {"vocab_size": 12, "input_size": 6, "hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    return AutoModelForSeq2SeqLM.from_config(StochasticTransformerConfig(**small | settings))


def batch():
    features = torch.randn(3, 7, 6, generator=torch.Generator().manual_seed(1))
    return {
        "input_features": features,
        "attention_mask": torch.arange(7) < torch.tensor([[7], [4], [5]]),
        "labels": LABELS,
    }


def test_the_default_model_has_the_published_size():
    with torch.device("meta"):
        model = AutoModelForSeq2SeqLM.from_config(StochasticTransformerConfig(vocab_size=2892))
    assert (model.num_parameters(), mean_weight_bytes(model) // 4) == (34_917_016, 18_206_028)


def test_the_weights_kl_equals_torch_distributions():
    layer = VariationalLinear(5, 3)
    assert posterior_scale(layer.weight_rho)[0, 0].item() == pytest.approx(0.02519, abs=1e-5)
    layer.weight_rho.data.normal_(0, 0.3)
    posteriors = (
        Normal(layer.weight, posterior_scale(layer.weight_rho)),
        Normal(layer.bias, posterior_scale(layer.bias_rho)),
    )
    torch.testing.assert_close(layer.divergence(), sum(kl_divergence(q, Normal(0, 1)).sum() for q in posteriors))


def test_training_draws_weights_from_the_posterior_and_inference_uses_the_mean():
    layer, unit = VariationalLinear(1, 20_000), torch.ones(2, 1)
    drawn, mean = layer(unit), layer.eval()(unit)
    assert torch.equal(drawn[0], drawn[1])
    torch.testing.assert_close(mean[0], layer.weight[:, 0] + layer.bias)
    assert (drawn - mean).std().item() == pytest.approx(0.0252, rel=0.03)


def test_the_winners_kl_equals_torch_distributions():
    hidden = torch.randn(5, 12)
    packing = Packing(hidden[None])
    LocalWinnerTakesAll()(hidden, packing)
    blocks = Categorical(logits=hidden.view(5, 4, 3).transpose(1, 2))
    torch.testing.assert_close(packing.divergences[0], kl_divergence(blocks, Categorical(torch.ones(4))).sum())


@pytest.mark.parametrize(("training", "seed"), [(False, 0), (False, None), (True, 0)])
def test_winners_are_as_frequent_as_the_softmax_says(training, seed):
    logits = torch.tensor([1.0, -0.5, 0.3, 2.0])
    hidden = logits.repeat_interleave(200).expand(200, -1)
    output = LocalWinnerTakesAll(seed=seed).train(training)(hidden, Packing(hidden[None]))
    shares = (output / hidden).view(200, 4, 200)
    torch.testing.assert_close(
        shares.argmax(dim=1).flatten().bincount() / 40_000, logits.softmax(dim=0), atol=0.01, rtol=0
    )
    assert (shares.amax(dim=1).mean() > 0.99) != training


def test_inference_repeats_and_leaves_the_global_generator_alone():
    model, inputs = build().eval(), batch()
    state = torch.get_rng_state()
    first, second = (
        model.generate(**inputs, num_beams=2, max_new_tokens=5, output_logits=True, return_dict_in_generate=True)
        for _ in range(2)
    )
    torch.testing.assert_close(first.logits, second.logits, atol=0, rtol=0)
    assert torch.equal(torch.get_rng_state(), state)
    samples = model.encoder(inputs["input_features"]).last_hidden_state.unflatten(0, (4, 3))
    assert not torch.allclose(samples[0], samples[1], atol=0.01)


def test_without_a_seed_inference_is_random():
    model = build(noise_seed=None).eval()
    assert not torch.equal(model(**batch()).logits, model(**batch()).logits)


def test_the_switches_leave_a_plain_transformer():
    model = build(variational=False, winner_takes_all=False, dropout=0.0).train()
    first, second = model(**batch()), model(**batch())
    assert torch.equal(first.logits, second.logits)
    assert first.loss_terms is None
    assert model.num_parameters() == mean_weight_bytes(build()) // 4


def test_the_elbo_weights_the_kl_by_the_size_of_the_training_set():
    model = build(elbo_examples=50).train()
    total = sum(layer.divergence() for layer in model.modules() if isinstance(layer, VariationalLinear))
    torch.testing.assert_close(model(**batch()).loss_terms["kl_weights"], total * 3 / 50 / 9)


def test_padding_changes_no_term_of_the_training_loss():
    model, plain = build(dropout=0.0).train(), batch()
    pad = torch.nn.functional.pad
    padded = {
        "input_features": pad(plain["input_features"], (0, 0, 0, 9), value=5.0),
        "attention_mask": pad(plain["attention_mask"], (0, 9)),
        "labels": pad(LABELS, (0, 4), value=-100),
    }
    outputs = []
    for inputs in (plain, padded):
        torch.manual_seed(1)
        outputs.append(model(**inputs))
    assert set(outputs[0].loss_terms) == {"kl_weights", "kl_winners"}
    torch.testing.assert_close(*((output.loss, output.loss_terms) for output in outputs))


def test_kl_and_gloss_terms_add_up_under_gradient_accumulation(monkeypatch):
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)
    monkeypatch.setattr("signscribe.models.layers.variational.random_int16", torch.zeros_like)
    model = build(dropout=0.0, embedding_batch_norm=False, gloss_loss_weight=0.5, gloss_vocab_size=4).train()
    whole = batch() | {"gloss_labels": torch.tensor([[1, 2], [3, -100], [2, 2]])}
    parts = [
        model(**{key: value[rows] for key, value in whole.items()}, num_items_in_batch=9)
        for rows in (slice(1), slice(1, 3))
    ]
    expected = model(**whole)
    assert len(expected.loss_terms) == 3
    for name, value in expected.loss_terms.items():
        torch.testing.assert_close(sum(part.loss_terms[name] for part in parts), value)
    gradients = (
        torch.autograd.grad(loss, list(model.parameters())) for loss in (parts[0].loss + parts[1].loss, expected.loss)
    )
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_terms_that_would_be_dropped_in_silence_are_errors():
    inputs = batch()
    with pytest.raises(SignscribeError, match="gloss_labels"):
        build(gloss_loss_weight=1.0, gloss_vocab_size=4).train()(**inputs)
    with pytest.raises(SignscribeError, match="label_smoothing"):
        build().train()(inputs["input_features"], decoder_input_ids=LABELS.clamp(min=1), num_items_in_batch=9)


def test_the_precision_follows_the_posterior_scale():
    # 2σ = 0.05 is below 2^-1..2^-4, and 2σ = 0.002 is below 2^-1..2^-8.
    assert [fractional_bits(torch.tensor(scales)) for scales in ([0.025], [0.025, 0.025, 0.001], [0.3])] == [4, 6, 0]


@pytest.mark.parametrize("precision", [0, 3, 9])
def test_packing_loses_nothing_beyond_the_rounding(precision):
    weight = torch.randn(7, 5)
    packed = PackedMatrix.rounded(weight, torch.full((7, 1), 2.0**-precision), torch.zeros(7))
    assert torch.equal(packed.weight, torch.floor(weight * 2**precision + 0.5) / 2**precision)
    assert len(packed.codes) == -(-35 * packed.bits // 8)


@pytest.mark.parametrize("settings", [{}, {"tie_output": True}, {"variational": False}])
def test_a_compressed_model_is_small_and_loads_with_from_pretrained(tmp_path, settings):
    model = build(hidden_size=128, intermediate_size=512, winner_takes_all=False, **settings).eval()
    small = compressed(model, extra_bits=1)
    small.save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors").stat().st_size < 0.3 * mean_weight_bytes(model)
    logits, original = AutoModelForSeq2SeqLM.from_pretrained(tmp_path)(**batch()).logits, model(**batch()).logits
    torch.testing.assert_close(logits, small(**batch()).logits)
    assert 0 < (logits - original).norm() < 0.3 * original.norm()


def test_the_competitions_gradient_equals_autograds(monkeypatch):
    from signscribe.models.layers import variational

    monkeypatch.setattr(variational, "_VALUES_IN_CACHE", 24)
    monkeypatch.setattr(variational, "random_int16", lambda like: torch.arange(12).view(4, 3).expand_as(like) * 999)
    blocks, weights = torch.randn(5, 4, 3, requires_grad=True), torch.randn(5, 4, 3)
    passed, divergence = variational._Competition.apply(blocks, 1.67)
    shares = ((blocks + variational._gumbel(variational.random_int16(blocks))) / 1.67).softmax(dim=1)
    expected = (blocks * shares * weights).sum() + 0.3 * (
        blocks.softmax(dim=1) * (4 * blocks.softmax(dim=1)).log()
    ).sum()
    found = (passed * weights).sum() + 0.3 * divergence
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(total, blocks) for total in (found, expected)))


def test_the_gradient_of_the_weights_kl_equals_finite_differences():
    layer = VariationalLinear(3, 2).double()
    assert torch.autograd.gradcheck(lambda *_: layer.divergence(), tuple(layer.parameters()))
