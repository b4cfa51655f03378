from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCTC, AutoModelForSeq2SeqLM

import signscribe
from helpers import signing
from signscribe.models.keypoint_encoder import Blend
from signscribe.models.layers import ctc
from signscribe.models.layers.ngrams import NgramModel, count_ngrams
from signscribe.models.layers.packing import Packing
from signscribe.processing.keypoint_inputs import KeypointInputs

ENCODER = {
    "input_size": 36,
    "part_sizes": {"left_body": 3, "left_hand": 15, "right_body": 3, "right_hand": 15},
    "hidden_size": 8,
    "dropout": 0.0,
}
ENCODER |= {"num_attention_heads": 2, "intermediate_size": 8, "convolution_layers": 1, "encoder_layers": 1}
VIEWS = {"architecture": "transformer", "encoder_layers": 0, "extra_views": ["shape", "place"], "mirror_views": True}
POOLED = VIEWS | {"extra_views": ["place", "outline", "upper_bones", "upper_fingers"], "pool_hands": True}
POOLED |= {"shallow_parts": True, "progress": True, "salience": True, "gated_convolutions": True}
T5 = {"model_type": "t5", "d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "decoder_start_token_id": 0}
BART = {"model_type": "bart", "d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8}
CONFIGS = {
    "ctc": lambda **more: signscribe.KeypointCTCConfig(vocab_size=9, **ENCODER, **more),
    "ctc-gru": lambda **more: signscribe.KeypointCTCConfig(
        vocab_size=9, architecture="gru", steps_per_gloss=3, **ENCODER, **more
    ),
    "seq2seq": lambda **more: signscribe.KeypointSeq2SeqConfig(
        vocab_size=9, architecture="transformer", **ENCODER, **more
    ),
    "views": lambda **more: signscribe.KeypointSeq2SeqConfig(vocab_size=9, **ENCODER | VIEWS, **more),
    "pooled": lambda **more: signscribe.KeypointSeq2SeqConfig(vocab_size=9, **ENCODER | POOLED, **more),
    "luong": lambda **more: signscribe.KeypointSeq2SeqConfig(vocab_size=9, **ENCODER, **more),
    "t5": lambda **more: signscribe.KeypointLMConfig(
        seq2seq=T5 | {"vocab_size": 9, "dropout_rate": 0}, **ENCODER, **more
    ),
    "bart": lambda **more: signscribe.KeypointLMConfig(
        seq2seq=BART | {"vocab_size": 9, "dropout": 0}, **ENCODER, **more
    ),
}


def auto_class(name):
    return AutoModelForCTC if name.startswith("ctc") else AutoModelForSeq2SeqLM


def build(name, **more):
    torch.manual_seed(0)
    return auto_class(name).from_config(CONFIGS[name](**more)).eval()


def batch():
    mask = (torch.arange(200) < torch.tensor([[21], [200], [50]])).long()
    labels = torch.tensor([[4, 5, 3], [6, 3, -100], [7, 8, 3]])
    return {"input_features": torch.randn(3, 200, 36), "attention_mask": mask, "labels": labels}


@pytest.mark.parametrize("name", CONFIGS)
def test_a_clips_logits_are_the_same_alone_in_a_batch_and_after_reloading(name, tmp_path):
    model, inputs = build(name), batch()
    alone = model(inputs["input_features"][:1, :21], labels=inputs["labels"][:1]).logits
    model.save_pretrained(tmp_path)
    together = auto_class(name).from_pretrained(tmp_path)(**inputs).logits
    torch.testing.assert_close(together[:1, : alone.shape[1]], alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", CONFIGS)
def test_mixup_weights_both_clips_labels_by_their_shares(name, monkeypatch):
    model, inputs = build(name, mixup=0.5).train(), batch()
    inputs["labels"][1] = torch.tensor([6, 6, 3])
    monkeypatch.setattr(Blend, "frames", lambda self, hidden, packing: hidden)

    def loss(share, labels):
        monkeypatch.setattr(Blend, "draw", lambda *_: share and Blend(share))
        return model(**inputs | {"labels": labels}).loss.item()

    own, other = loss(None, inputs["labels"]), loss(None, inputs["labels"].roll(1, dims=0))
    assert loss(0.7, inputs["labels"]) == pytest.approx(0.7 * own + 0.3 * other, rel=1e-4)


def test_mixup_stretches_the_other_clip_and_never_reads_padding():
    padded = torch.tensor([[1.0, 2, 3, 4], [10, 20, -1, -1]])[..., None]
    packing = Packing(padded, padded[..., 0] > 0)
    assert Blend(0.75).frames(packing.pack(padded), packing).flatten().tolist() == [3.25, 4, 7.25, 8, 7.75, 15.75]


def test_a_mirror_swaps_the_sides_features_so_that_one_encoder_serves_both():
    inputs = KeypointInputs(normalization="parts")
    ours, mirrored = (
        one["input_features"] for one in inputs.encode_all(inputs.load([signing(), signing().mirrored()]))
    )
    np.testing.assert_allclose(np.roll(mirrored, ours.shape[1] // 2, axis=1), ours, atol=1e-3)


@pytest.mark.parametrize("name", ["views", "pooled"])
def test_with_mirror_views_a_clip_and_its_mirror_image_get_the_same_logits(name):
    model, inputs = build(name), batch()
    mirrored = inputs | {"input_features": inputs["input_features"].roll(18, dims=2)}
    torch.testing.assert_close(model(**mirrored).logits, model(**inputs).logits)


def views_that_notice(settings, original, *others):
    """For each other clip of hands, the views whose states differ from the original's."""
    inputs = KeypointInputs(layout="hands", parts=["hands"], normalization="parts")
    config = signscribe.KeypointSeq2SeqConfig(**ENCODER | settings | inputs.model_settings())
    encoder, views = AutoModelForSeq2SeqLM.from_config(config).eval().encoder, np.array(["whole", *config.extra_views])
    features = signscribe.SignProcessor(signscribe.SignTokenizer.train(["a"]), inputs)([original, *others])
    first, *rest = encoder(**features).last_hidden_state.unflatten(2, (len(views), -1))
    return [set(views[(states - first).abs().amax(dim=(0, 2)).detach().numpy() > 1e-3]) for states in rest]


def test_each_view_is_blind_to_what_it_leaves_out():
    xy = signing().to_layout("hands").xy
    moved, bent, tips = xy.copy(), xy.copy(), xy.copy()
    moved[:, 21:] += 40
    bent[:, [15, 16]] = xy[:, [16, 15]]
    tips[:, [12, 20]] = xy[:, [20, 12]]
    assert views_that_notice(
        VIEWS | {"extra_views": ["shape", "place", "outline", "bones"]}, xy, moved, bent, tips
    ) == [
        {"whole", "place", "outline", "bones"},
        {"whole", "shape", "bones"},
        {"whole", "shape", "bones", "outline"},
    ]


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize(("upper", "lower"), [(0, 21), (21, 0)])
def test_the_upper_views_read_the_higher_hand_and_of_its_fingers_only_how_they_bend(upper, lower, pooled):
    xy = signing().to_layout("hands").xy
    xy[:, upper : upper + 21, 1] -= 1000
    turned, bent, other_bent, alone = (xy.copy() for _ in range(4))
    hand = xy[:, upper : upper + 21]
    turned[:, upper : upper + 21] = (hand - hand[:, :1]) @ np.array([[0.6, 0.8], [-0.8, 0.6]]) + hand[:, :1] + 40
    for clip, wrist in ((bent, upper), (other_bent, lower)):
        clip[:, [wrist + 15, wrist + 16]] = xy[:, [wrist + 16, wrist + 15]]
    alone[:, lower : lower + 21] = np.nan
    settings = POOLED | {"extra_views": ["upper_bones", "upper_fingers"], "pool_hands": pooled}
    assert views_that_notice(settings, xy, turned, bent, other_bent, alone) == [
        {"whole", "upper_bones"},
        {"whole", "upper_bones", "upper_fingers"},
        {"whole"},
        {"whole", "upper_bones"},
    ]


def test_a_closed_gate_keeps_the_neighbouring_frames_out():
    settings = ENCODER | {"encoder_layers": 0, "gated_convolutions": True}
    encoder = AutoModelForCTC.from_config(signscribe.KeypointCTCConfig(**settings)).eval().encoder
    clips = torch.randn(2, 3, 36)
    clips[0, 1] = clips[1, 1]
    assert not torch.allclose(*encoder(clips).last_hidden_state[:, 1])
    encoder.convolutions[0].gate.requires_grad_(False).weight.zero_()
    encoder.convolutions[0].gate.bias.zero_()
    torch.testing.assert_close(*encoder(clips).last_hidden_state[:, 1])


@pytest.mark.parametrize("progress", [False, True])
def test_only_progress_tells_equal_frames_apart_and_it_is_a_share_of_the_clip(progress):
    settings = ENCODER | {"convolution_layers": 0, "encoder_layers": 0, "progress": progress}
    encoder = AutoModelForCTC.from_config(signscribe.KeypointCTCConfig(**settings)).eval().encoder
    mask = torch.arange(9) < torch.tensor([[9], [3]])
    long, short = encoder(torch.ones(2, 9, 36), mask).last_hidden_state
    torch.testing.assert_close(long[1::3], short[:3])
    assert torch.allclose(long[0], long[-1]) != progress


def test_with_salience_the_text_steers_every_token_but_the_first():
    model, inputs = build("pooled"), batch()
    before = model(**inputs).logits
    torch.nn.init.normal_(model.readouts.steering.weight)
    assert (model(**inputs).logits != before)[0].any(dim=1).tolist() == [False, True, True]


def test_pooled_hands_may_be_called_either_left_or_right_but_a_mirror_image_still_differs():
    clip = signing().to_layout("hands")
    clips = clip.xy, np.roll(clip.xy, 21, axis=1), clip.mirrored().xy
    every_view = {"whole", *POOLED["extra_views"]}
    assert views_that_notice(POOLED, *clips) == [set(), every_view]
    assert views_that_notice(POOLED | {"pool_hands": False}, *clips) == [every_view, {"whole", "place", "outline"}]


@pytest.mark.parametrize(
    ("labels", "recordings"),
    [([[4, 3]] * 5 + [[5, 3]], [1, 1, 1, 3, 5, 1, 1, 1, 1]), ([[4, 5, 3], [4, 4, 3], [6, 3]], [1] * 9)],
)
def test_training_alone_expects_a_text_as_often_as_it_was_recorded(labels, recordings):
    plain, balanced, inputs = build("seq2seq"), build("seq2seq"), batch()
    balanced.count_recordings(labels)
    assert torch.equal(balanced(**inputs).logits, plain(**inputs).logits)
    gap = balanced.train()(**inputs).logits - plain.train()(**inputs).logits
    assert gap[0, 0].exp().tolist() == pytest.approx(recordings, rel=1e-4)


@pytest.mark.parametrize("name", ["views", "pooled"])
@pytest.mark.parametrize("beams", [1, 3])
def test_the_readouts_decode_from_a_cache_as_they_do_without(name, beams):
    model, inputs = build(name), batch()
    options = {
        "num_beams": beams,
        "max_length": 7,
        "min_length": 7,
        "return_dict_in_generate": True,
        "output_logits": True,
    }
    cached, plain = (model.generate(**inputs, **options, use_cache=cache).logits for cache in (True, False))
    torch.testing.assert_close(cached, plain, atol=1e-4, rtol=1e-4)


def test_the_pictures_height_is_read_only_for_clips_framed_about_as_in_training():
    clip = signing().to_layout("hands")
    inputs = KeypointInputs(normalization="parts", picture_height=True).fitted([{"keypoints": clip.to_row()}])
    usual, lower, other_units = inputs.load(
        [clip.xy, clip.xy + np.array([0, 0.5 * inputs.usual_frame[1]]), clip.xy / 720]
    )
    found = [(one.height, one.scale) for one in (usual, lower, other_units)]
    np.testing.assert_allclose(found, [(0, 1), (0.5, 1), (0, 0)], atol=1e-3)
    assert (
        KeypointInputs(normalization="parts", picture_height=True)
        .fitted([{"keypoints": signing().to_row()}])
        .usual_frame
        is None
    )


@pytest.mark.parametrize("normalization", ["parts", "signer", "object_2d"])
def test_a_clip_has_the_same_features_in_any_batch(normalization):
    inputs = KeypointInputs(normalization=normalization, frames_per_second=40)
    loaded = inputs.load([signing(), signing("FIRE", 2)])
    np.testing.assert_array_equal(
        inputs.encode_all(loaded)[1]["input_features"], inputs.encode(loaded[1])["input_features"]
    )


def test_augmentation_leaves_a_recogniser_a_step_for_each_gloss():
    inputs = KeypointInputs(normalization="parts", num_frames=2, distortion=3)
    processor = signscribe.SignProcessor(signscribe.SignTokenizer.for_ctc(["A B"]), inputs, "gloss")
    examples = processor.labelled(inputs.load([signing()] * 20), [[2, 2, 3, 2]] * 20, np.random.default_rng(0))
    assert min(len(example["input_features"]) for example in examples) == 5


@given(st.lists(st.lists(st.integers(1, 3), max_size=4), min_size=1, max_size=5), st.integers(1, 3), st.integers(0, 99))
def test_beam_search_with_ngrams_equals_brute_force(sentences, order, seed):
    language = NgramModel(count_ngrams(sentences, order), 4, weight=0.8, bonus=0.5)
    table, totals = np.random.default_rng(seed).dirichlet(np.ones(4), 4), defaultdict(float)
    for path in product(range(4), repeat=4):
        totals[tuple(token for token, _ in groupby(path) if token)] += table[np.arange(4), path].prod()
    for tokens in totals:
        padded = (*language.start, *tokens, 0)
        for end in range(order - 1, len(padded)):
            chances = language.chances(padded[end - order + 1 : end])
            assert chances.sum() == pytest.approx(1)
            totals[tokens] *= chances[padded[end]] ** 0.8 * np.exp(0.5)
    assert tuple(ctc.beam_search(np.log(table), 500, language)[0][0]) == max(totals, key=totals.get)


def test_a_gloss_is_spelt_by_most_of_its_phases_in_order():
    model = build("ctc-gru", ngram_order=2)
    phases = [4, 13, 22, 4, 22, 5, 15, 24, 22]  # 4 whole, 4 in part, a stray 5, 6 in part, a stray 4
    assert model.glosses(phases) == [(4, slice(0, 3)), (4, slice(3, 5)), (6, slice(6, 8))]
    model.learn_ngrams([[4, 5]] * 9)
    assert model.language_model.chances((0, 4, 13)).argmax() == 22
    assert model.language_model.chances((4, 13, 22)).argmax() == 5
