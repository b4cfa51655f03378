"""Multi-head attention."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from signscribe.models.layers.cache import DecoderCache
from signscribe.models.layers.dropout import Dropout
from signscribe.models.layers.packing import Packing

LinearFactory = Callable[[int, int], nn.Module]
Memory = tuple[Tensor, Packing]
_LONG = 128


class Attention(nn.Module):
    def __init__(
        self, width: int, heads: int, dropout: float = 0.0, linear: LinearFactory = nn.Linear, causal: bool = False
    ) -> None:
        super().__init__()
        self.heads, self.causal = heads, causal
        self.query, self.key, self.value, self.output = (linear(width, width) for _ in range(4))
        self.dropout = Dropout(dropout)

    def forward(
        self,
        hidden: Tensor,
        packing: Packing,
        memory: Memory | None = None,
        cache: DecoderCache | None = None,
        weights: list[Tensor] | None = None,
    ) -> Tensor:
        """Attend from `hidden` (tokens, width) to `memory`, or to itself.

        `weights`, if given, receives the attention weights as (rows, heads, length, keys).
        """
        source, source_packing = memory or (hidden, packing)
        uneven = packing.mask is not None and packing.length > _LONG and source_packing is packing
        if uneven and not self.causal and weights is None and not hidden.is_cuda:
            return self.output(self._row_by_row(self.query(hidden), self.key(source), self.value(source), packing))
        keys, values = self._keys_and_values(hidden, packing, memory, cache)
        # The beams of a clip attend to one memory, so they line up as further queries of one row.
        queries = split_heads(packing.unpack(self.query(hidden)).reshape(len(keys), -1, hidden.shape[-1]), self.heads)
        attended, probabilities = self._attend(
            queries, keys, values, self._mask(packing, memory, keys.shape[2]), weights is not None
        )
        if weights is not None:
            weights.append(
                probabilities.transpose(1, 2).reshape(packing.rows, packing.length, self.heads, -1).transpose(1, 2)
            )
        return self.output(packing.pack(attended.transpose(1, 2).reshape(packing.rows, packing.length, -1)))

    def _attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, with_weights: bool
    ) -> tuple[Tensor, Any]:
        rate = self.dropout.p if self.training else 0.0
        # With dropout, the fused kernel falls back on a slower form of the code below, except on a GPU.
        if not with_weights and (not rate or queries.is_cuda):
            return nn.functional.scaled_dot_product_attention(queries, keys, values, mask, rate), None
        scores = (queries * queries.shape[-1] ** -0.5) @ keys.transpose(2, 3)
        probabilities = (scores if mask is None else scores + torch.where(mask, 0.0, -1e30)).softmax(dim=-1)
        return self.dropout(probabilities).to(values.dtype) @ values, probabilities

    def _row_by_row(self, queries: Tensor, keys: Tensor, values: Tensor, packing: Any) -> Tensor:
        """Padded, one long clip would make every clip of its batch pay the square of its length."""
        lengths = packing.mask.sum(dim=1).tolist()
        attended = []
        for row in zip(queries.split(lengths), keys.split(lengths), values.split(lengths), strict=True):
            query, key, value = (split_heads(part[None], self.heads) for part in row)
            attended.append(self._attend(query, key, value, None, False)[0][0].transpose(0, 1).flatten(1))
        return torch.cat(attended)

    def _keys_and_values(
        self, hidden: Tensor, packing: Packing, memory: Memory | None, cache: DecoderCache | None
    ) -> tuple[Tensor, ...]:
        if cache is not None and self in cache.memory:
            return cache.memory[self]
        source, source_packing = memory or (hidden, packing)
        both = tuple(split_heads(source_packing.unpack(layer(source)), self.heads) for layer in (self.key, self.value))
        if cache is not None and memory is not None:
            both = cache.memory[self] = tuple(tensor.contiguous() for tensor in both)
        elif cache is not None:
            if self in cache.state:
                both = tuple(torch.cat(pair, dim=2) for pair in zip(cache.state[self], both, strict=True))
            cache.state[self] = both
        return both

    def _mask(self, packing: Packing, memory: Memory | None, keys: int) -> Tensor | None:
        if self.causal:  # padding comes last, so no real position can see it
            if packing.length == 1:
                return None
            return torch.ones(packing.length, keys, dtype=torch.bool, device=packing.device).tril(packing.offset)
        mask = (packing if memory is None else memory[1]).mask
        return None if mask is None else mask[:, None, None]


def split_heads(padded: Tensor, heads: int) -> Tensor:
    """(rows, length, width) to (rows, heads, length, width / heads)."""
    return padded.unflatten(2, (heads, -1)).transpose(1, 2)
