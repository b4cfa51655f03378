import pytest
import torch
from torch import nn

from signscribe import CrossModalFusion, KeypointSeq2SeqConfig, SumFusion
from signscribe.models.layers.attention import Attention
from signscribe.models.layers.cache import DecoderCache
from signscribe.models.layers.dropout import Dropout
from signscribe.models.layers.packing import Packing
from signscribe.models.layers.recurrent import Alignment, GRUDecoder
from signscribe.models.layers.transformer import AttentionWeights


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_default_config_is_the_papers():
    gru, transformer = KeypointSeq2SeqConfig(), KeypointSeq2SeqConfig(architecture="transformer")
    assert (gru.architecture, gru.input_size, gru.hidden_size, gru.dropout) == ("luong", 248, 256, 0.8)
    assert (transformer.encoder_layers, transformer.decoder_layers, transformer.dropout) == (6, 6, 0.1)


@pytest.mark.parametrize("score", ["dot", "general", "concat"])
def test_luongs_scores(score):
    layer, state, frames = Alignment(4, score), torch.randn(4), torch.randn(3, 4)
    formula = {
        "dot": lambda h: state @ h,
        "general": lambda h: state @ layer.key.weight @ h,
        "concat": lambda h: (
            layer.energy.weight[0]
            @ torch.tanh(
                torch.cat([layer.query.weight, layer.key.weight], 1) @ torch.cat([state, h]) + layer.query.bias
            )
        ),
    }[score]
    expected = torch.stack([formula(frame) for frame in frames]).softmax(dim=0)
    context, weights = layer(state[None, None], layer.key(frames[None]), frames[None], None)
    torch.testing.assert_close((context[0, 0], weights[0, 0]), (expected @ frames, expected))


@pytest.mark.parametrize(("kind", "first_weights_follow_token"), [("bahdanau", False), ("luong", True)])
def test_bahdanau_attends_from_the_previous_state_and_luong_from_the_new_one(kind, first_weights_follow_token):
    decoder, frames = GRUDecoder(kind, "general", 4, 1, False, 0.0), torch.randn(1, 3, 4)
    weights = AttentionWeights([], [])
    for token in torch.randn(2, 1, 1, 4):
        decoder(token[0], Packing(token), (frames[0], Packing(frames)), DecoderCache(), weights)
    assert torch.equal(*weights.cross) != first_weights_follow_token


def test_the_vanilla_decoder_sees_only_the_last_state():
    decoder, frames, tokens = GRUDecoder("vanilla", "dot", 4, 1, False, 0.0), torch.randn(1, 3, 4), torch.randn(1, 2, 4)
    whole, last = (decoder(tokens[0], Packing(tokens), (part[0], Packing(part))) for part in (frames, frames[:, -1:]))
    assert torch.equal(whole, last)


def as_torch(layer, heads):
    theirs = nn.MultiheadAttention(layer.query.in_features, heads, batch_first=True)
    projections = layer.query, layer.key, layer.value
    theirs.in_proj_weight.data = torch.cat([projection.weight for projection in projections])
    theirs.in_proj_bias.data = torch.cat([projection.bias for projection in projections])
    theirs.out_proj = layer.output
    return theirs


def test_attention_equals_torchs():
    layer, hidden, mask = Attention(8, 2), torch.randn(2, 5, 8), torch.arange(5) < torch.tensor([[5], [3]])
    packing = Packing(hidden, mask)
    expected = as_torch(layer, 2)(hidden, hidden, hidden, key_padding_mask=~mask)[0]
    torch.testing.assert_close(layer(packing.pack(hidden), packing), expected[mask])


def test_fusion_follows_its_formula_and_ignores_padding():
    fusion, (rgb, flow), mask = CrossModalFusion(8), torch.randn(2, 2, 5, 8), torch.arange(5) < torch.tensor([[5], [3]])
    fusion.rgb_weight.data, fusion.attention_weights.data = torch.tensor([2.0]), torch.tensor([3.0, 5.0])
    to_rgb = as_torch(fusion.flow_to_rgb, 1)(flow, rgb, rgb, key_padding_mask=~mask)[0]
    to_flow = as_torch(fusion.rgb_to_flow, 1)(rgb, flow, flow, key_padding_mask=~mask)[0]
    torch.testing.assert_close(fusion(rgb, flow, mask), (2 * rgb + 3 * to_rgb + 5 * to_flow) * mask[..., None])
    torch.testing.assert_close(SumFusion()(rgb, flow, mask), (rgb + flow) * mask[..., None])


@pytest.mark.parametrize("positions", [False, True])
def test_only_positions_let_fusion_see_the_order_of_flow(positions):
    fusion, (rgb, flow) = CrossModalFusion(8, positions=positions), torch.randn(2, 1, 5, 8)
    fusion.attention_weights.data = torch.tensor([0.0, 1.0])
    assert torch.allclose(fusion(rgb, flow), fusion(rgb, flow.flip(1)), atol=1e-5) != positions


@pytest.mark.parametrize("rate", [0.1, 0.8])
def test_dropout_has_its_rate_and_keeps_the_mean(rate):
    dropped = Dropout(rate)(torch.ones(100_001, 4))
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.005)
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)
