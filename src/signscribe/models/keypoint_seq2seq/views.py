"""Several encoders, each with its own view of the signer.

A sign is a hand shape, a place and a movement. From a few examples, one encoder learns the combinations that it has
seen. Encoders that each have to name the sign from one aspect alone, and then vote, carry over to new signers better.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from signscribe.models.keypoint_encoder import Blend, KeypointEncoder
from signscribe.models.layers.attention import Attention, Memory, split_heads
from signscribe.models.layers.cache import DecoderCache
from signscribe.models.layers.packing import Packing
from signscribe.models.layers.parts import has_two_sides, kind_of
from signscribe.models.seq2seq import EncoderOutput, check_features

_STEERING_SCALE = 0.2
"""Keeps a readout near the plain mean of its frames until the text has proved to matter."""


class ViewEncoders(KeypointEncoder):
    """It is itself the encoder of the whole signer. Its output has the views' states side by side, its own first."""

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        sizes = config.part_sizes or {}
        views = (config.extra_views or []) if "hand" in map(kind_of, sizes) else []
        self.views = nn.ModuleDict({view: KeypointEncoder(config, view) for view in views})
        self._can_mirror = bool(sizes and config.mirror_views and has_two_sides(sizes))

    @property
    def mirrors(self) -> bool:
        """If so, the mirror images of the clips follow them in the output."""
        return self._can_mirror and not self.training

    def forward(
        self,
        input_features: Tensor,
        attention_mask: Tensor | None = None,
        output_attentions: bool | None = None,
        blend: Blend | None = None,
        **_: Any,
    ) -> EncoderOutput:
        rows = len(check_features("input_features", input_features, self.input_size))
        if self.mirrors:
            input_features = torch.cat([input_features, input_features.roll(self.input_size // 2, dims=2)])
            attention_mask = None if attention_mask is None else attention_mask.repeat(2, 1)
        packing = Packing(input_features, attention_mask)
        frames = packing.pack(input_features)
        hidden, attentions = self.encode(frames, packing, output_attentions, blend)
        others: Any = self.views.values()
        if others:
            hidden = torch.cat([hidden, *(view.encode(frames, packing, None, blend)[0] for view in others)], dim=1)
        return EncoderOutput(packing.unpack(hidden), packing.mask, attentions and tuple(w[:rows] for w in attentions))


class Readouts(nn.Module):
    """For each view, the next token's logits, linear in the frames that the text so far attends to.

    With so little between the frames and the answer, a readout learns from fewer examples than a decoder does.
    """

    def __init__(self, config: Any, views: Sequence[str], width: int) -> None:
        super().__init__()
        self.count, self.heads, self.width = len(views), config.num_attention_heads, width
        self.history = Attention(config.hidden_size, self.heads, causal=True)
        self.norm = nn.LayerNorm(config.hidden_size)
        # For each view: where to look, what to let through, and what the text alone suggests.
        self.steering = nn.Linear(config.hidden_size, 3 * self.count * width)
        self.keys = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in views)
        self.salience = nn.ModuleList(nn.Linear(width, self.heads, bias=False) for _ in views if config.salience)
        self.outputs = nn.ModuleDict({view: nn.Linear(width, config.vocab_size) for view in views})

    def forward(self, embedded: Tensor, packing: Packing, memory: Memory, cache: DecoderCache | None) -> Tensor:
        """From embedded tokens (tokens, hidden_size), the states (tokens, views, width) for `project`."""
        text = embedded + packing.sinusoids(embedded.shape[1]).to(embedded.dtype)
        text = self.norm(text + self.history(text, packing, None, cache))
        steering = _STEERING_SCALE * self.steering(text)
        if self.salience:  # before the first token there is no text, and steering would only be a way to overfit
            steering = steering * (packing.steps > 0)[:, None]
        queries, gates, priors = steering.chunk(3, dim=1)
        keys, values, bias = self._attended(memory, cache)
        queries = split_heads(packing.unpack(queries).reshape(len(keys), -1, queries.shape[1]), keys.shape[1])
        pooled = nn.functional.scaled_dot_product_attention(queries, keys, values, bias)
        pooled = packing.pack(pooled.transpose(1, 2).reshape(packing.rows, packing.length, -1))
        return priors.addcmul(pooled, 1 + gates).unflatten(1, (self.count, -1))

    def project(self, states: Tensor) -> list[Tensor]:
        return [output(own) for output, own in zip(self.outputs.values(), states.unbind(1), strict=True)]

    def _attended(self, memory: Memory, cache: DecoderCache | None) -> tuple[Tensor, ...]:
        """The keys, the values, and what each head adds to a frame's score whatever the text."""
        if cache is not None and self in cache.memory:
            return cache.memory[self]
        frames, packing = memory
        positions, views = packing.sinusoids(self.width).to(frames.dtype), frames.chunk(self.count, dim=1)
        keys = torch.cat([key(view + positions) for key, view in zip(self.keys, views, strict=True)], dim=1)
        salience = [layer(view) for layer, view in zip(self.salience, views, strict=False)]
        bias = packing.unpack(torch.cat(salience, dim=1) if salience else keys.new_zeros(len(keys), 1))
        if packing.mask is not None:
            bias = bias.masked_fill(~packing.mask[..., None], -torch.inf)
        heads = self.count * self.heads
        attended = *(split_heads(packing.unpack(one), heads) for one in (keys, frames)), bias.mT[:, :, None]
        if cache is not None:
            cache.memory[self] = attended
        return attended
