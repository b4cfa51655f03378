"""The GRU encoder and decoders of Ko et al., section 4.4."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from signscribe.models.layers.attention import Memory
from signscribe.models.layers.cache import DecoderCache
from signscribe.models.layers.dropout import Dropout
from signscribe.models.layers.packing import Packing
from signscribe.models.layers.transformer import AttentionWeights


class GRUEncoder(nn.Module):
    """With two directions, each fills one half of a state of twice the width."""

    def __init__(self, input_size: int, width: int, layers: int, bidirectional: bool, dropout: float) -> None:
        super().__init__()
        between_layers = dropout if layers > 1 else 0.0
        self.gru = nn.GRU(
            input_size, width, layers, batch_first=True, dropout=between_layers, bidirectional=bidirectional
        )
        self.dropout = Dropout(dropout)

    def forward(self, hidden: Tensor, packing: Packing, weights: AttentionWeights | None = None) -> Tensor:
        padded = packing.unpack(hidden)
        if packing.mask is None:
            states = self.gru(padded)[0]
        else:
            sequences = pack_padded_sequence(padded, packing.mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
            states = pad_packed_sequence(self.gru(sequences)[0], batch_first=True, total_length=packing.length)[0]
        return self.dropout(packing.pack(states))


class Alignment(nn.Module):
    """Attention from decoder states s to encoder states h, by one of Luong's scores.

    dot: sᵀh. general: sᵀWh. concat: vᵀtanh(W[s; h]), which is also Bahdanau's score.
    """

    def __init__(self, width: int, score: str) -> None:
        super().__init__()
        self.score = score
        self.key = nn.Identity() if score == "dot" else nn.Linear(width, width, bias=False)
        if score == "concat":
            self.query, self.energy = nn.Linear(width, width), nn.Linear(width, 1, bias=False)

    def forward(self, states: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """From states (rows, length, width), the contexts (rows, length, width) and weights (rows, length, frames)."""
        queries = states.reshape(len(keys), -1, states.shape[-1])  # a clip's beams share its keys
        if self.score == "concat":
            scores = self.energy(torch.tanh(self.query(queries)[:, :, None] + keys[:, None])).squeeze(-1)
        else:
            scores = queries @ keys.transpose(1, 2)
        weights = (scores if mask is None else scores.masked_fill(~mask[:, None], -torch.inf)).softmax(dim=-1)
        return (weights @ values).reshape(states.shape), weights.reshape(*states.shape[:2], -1)


class GRUDecoder(nn.Module):
    """Starts from the encoder's last state.

    vanilla: that state is also fed to every step. bahdanau: the previous state attends, and the context is fed to the
    cell. luong: the new state attends, and the context joins it on the way to the output.
    """

    def __init__(
        self, kind: str, luong_score: str, width: int, layers: int, bidirectional: bool, dropout: float
    ) -> None:
        super().__init__()
        self.kind, self.width, self.bidirectional = kind, width, bidirectional
        input_size = width if kind == "luong" else 2 * width
        self.gru = nn.GRU(input_size, width, layers, batch_first=True, dropout=dropout if layers > 1 else 0.0)
        if kind != "vanilla":
            self.alignment = Alignment(width, luong_score if kind == "luong" else "concat")
        self.readout = nn.Linear(2 * width, width)
        self.dropout = Dropout(dropout)

    def forward(
        self,
        hidden: Tensor,
        packing: Packing,
        memory: Memory,
        cache: DecoderCache | None = None,
        weights: AttentionWeights | None = None,
    ) -> Tensor:
        cache = cache or DecoderCache()
        if self not in cache.memory:
            cache.memory[self] = self._read(memory)
        summary, keys, values = cache.memory[self]
        summary = summary.repeat_interleave(packing.rows // len(summary), dim=0)[:, None]
        [state] = cache.state.get(self, [summary.expand(-1, self.gru.num_layers, -1)])
        state = state.transpose(0, 1).contiguous()
        embedded, mask = packing.unpack(self.dropout(hidden)), memory[1].mask
        if self.kind == "vanilla":
            contexts, alignments = summary.expand_as(embedded), None
            outputs, state = self.gru(torch.cat([embedded, contexts], dim=2), state)
        elif self.kind == "luong":
            outputs, state = self.gru(embedded, state)
            contexts, alignments = self.alignment(outputs, keys, values, mask)
        else:
            steps = []
            for token in embedded.split(1, dim=1):
                context, alignment = self.alignment(state[-1, :, None], keys, values, mask)
                output, state = self.gru(torch.cat([token, context], dim=2), state)
                steps.append((output, context, alignment))
            outputs, contexts, alignments = (torch.cat(tensors, dim=1) for tensors in zip(*steps, strict=True))
        cache.state[self] = (state.transpose(0, 1),)
        if weights is not None and alignments is not None:
            weights.cross.append(alignments[:, None])
        return self.dropout(torch.tanh(self.readout(packing.pack(torch.cat([outputs, contexts], dim=2)))))

    def _read(self, memory: Memory) -> tuple[Tensor, Tensor, Tensor]:
        """The encoder's last state, and the keys and values to attend to. The two directions are summed."""
        packing = memory[1]
        states = packing.unpack(memory[0])
        values = states[..., : self.width]
        summary = values[:, -1] if packing.mask is None else values[torch.arange(len(values)), packing.mask.sum(1) - 1]
        if self.bidirectional:
            backward = states[..., self.width :]
            values, summary = values + backward, summary + backward[:, 0]
        return summary, values if self.kind == "vanilla" else self.alignment.key(values), values
