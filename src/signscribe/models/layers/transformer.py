"""The Transformer stack, for encoders and decoders alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from signscribe.models.layers.attention import Attention, LinearFactory, Memory
from signscribe.models.layers.cache import DecoderCache
from signscribe.models.layers.dropout import Dropout
from signscribe.models.layers.packing import Packing

_VALUES_IN_CACHE = 1 << 20


class ReLU(nn.Module):
    def forward(self, hidden: Tensor, packing: Packing) -> Tensor:
        return hidden.relu()


@dataclass(frozen=True)
class StackSettings:
    width: int
    heads: int
    feed_forward: int
    dropout: float
    inner_dropout: float
    """On the attention weights and inside the feed-forward layer."""
    norm_first: bool = True
    linear: LinearFactory = nn.Linear
    activation: Callable[[], nn.Module] = ReLU
    attention_scale: float = 1.0
    feed_forward_scale: float = 1.0


@dataclass
class AttentionWeights:
    own: list[Tensor]
    cross: list[Tensor]


class FeedForward(nn.Module):
    def __init__(self, settings: StackSettings) -> None:
        super().__init__()
        self.expand = settings.linear(settings.width, settings.feed_forward)
        self.activation = settings.activation()
        self.dropout = Dropout(settings.inner_dropout)
        self.contract = settings.linear(settings.feed_forward, settings.width)
        self.tokens_at_once = max(1, _VALUES_IN_CACHE // settings.feed_forward)

    def forward(self, hidden: Tensor, packing: Packing) -> Tensor:
        if self.training or not hidden.is_cpu or len(hidden) < 2 * self.tokens_at_once:
            return self._transform(hidden, packing)
        # The wide activations of a whole batch would go out to main memory and back for each elementwise step.
        parts = zip(hidden.split(self.tokens_at_once), packing.split(self.tokens_at_once), strict=True)
        return torch.cat([self._transform(*part) for part in parts])

    def _transform(self, hidden: Tensor, packing: Packing) -> Tensor:
        return self.contract(self.dropout(self.activation(self.expand(hidden), packing)))


class Residual(nn.Module):
    def __init__(self, layer: nn.Module, settings: StackSettings, scale: float = 1.0) -> None:
        super().__init__()
        self.layer, self.scale, self.norm_first = layer, scale, settings.norm_first
        self.norm = nn.LayerNorm(settings.width, eps=1e-6)
        self.dropout = Dropout(settings.dropout)

    def forward(self, hidden: Tensor, *arguments: object) -> Tensor:
        change = self.layer(self.norm(hidden) if self.norm_first else hidden, *arguments)
        hidden = hidden.add(self.dropout(change), alpha=self.scale)
        return hidden if self.norm_first else self.norm(hidden)


class TransformerLayer(nn.Module):
    def __init__(self, settings: StackSettings, decoder: bool) -> None:
        super().__init__()
        attention = partial(Attention, settings.width, settings.heads, settings.inner_dropout, settings.linear)
        self.self_attention = Residual(attention(causal=decoder), settings, settings.attention_scale)
        self.cross_attention = Residual(attention(), settings, settings.attention_scale) if decoder else None
        self.feed_forward = Residual(FeedForward(settings), settings, settings.feed_forward_scale)

    def forward(
        self,
        hidden: Tensor,
        packing: Packing,
        memory: Memory | None,
        cache: DecoderCache | None,
        weights: AttentionWeights | None,
    ) -> Tensor:
        hidden = self.self_attention(hidden, packing, None, cache, weights and weights.own)
        if self.cross_attention is not None:
            hidden = self.cross_attention(hidden, packing, memory, cache, weights and weights.cross)
        return self.feed_forward(hidden, packing)


class TransformerStack(nn.Module):
    """Adds positions to embedded tokens (tokens, width), and runs them through the layers."""

    def __init__(self, settings: StackSettings, layers: int, decoder: bool = False, positions: bool = True) -> None:
        super().__init__()
        self.positions = positions
        self.dropout = Dropout(settings.dropout)
        self.layers = nn.ModuleList(TransformerLayer(settings, decoder) for _ in range(layers))
        self.norm = nn.LayerNorm(settings.width, eps=1e-6) if settings.norm_first else nn.Identity()

    def forward(
        self,
        hidden: Tensor,
        packing: Packing,
        memory: Memory | None = None,
        cache: DecoderCache | None = None,
        weights: AttentionWeights | None = None,
    ) -> Tensor:
        hidden = self.dropout(
            hidden + packing.sinusoids(hidden.shape[-1]).to(hidden.dtype) if self.positions else hidden
        )
        for layer in self.layers:
            hidden = layer(hidden, packing, memory, cache, weights)
        return self.norm(hidden)
