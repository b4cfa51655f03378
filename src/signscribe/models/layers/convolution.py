"""Convolution over time."""

from torch import Tensor, nn

from signscribe.models.layers.dropout import Dropout
from signscribe.models.layers.packing import Packing

_ROUNDING = 64
"""A kernel is compiled for each new length, so there should be few."""


class ConvolutionBlock(nn.Module):
    """A residual depthwise convolution. It sees zeros past a clip's end, in a batch just as alone.

    If `gated`, each frame scales what the convolution finds around it: a movement can count with one shape only.
    """

    def __init__(self, width: int, kernel_size: int, dropout: float, gated: bool = False) -> None:
        super().__init__()
        self.gap = kernel_size // 2
        self.norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, width)
        self.convolution = nn.Conv2d(width, width, (1, kernel_size), padding=(0, kernel_size // 2), groups=width)
        self.gate = nn.Linear(width, width) if gated else None
        self.contract = nn.Linear(width, width)
        self.dropout = Dropout(dropout)

    def forward(self, hidden: Tensor, packing: Packing) -> Tensor:
        """(tokens, width) to the same."""
        normed = self.norm(hidden)
        expanded, places = self.expand(normed), packing.spaced(self.gap)
        # The clips lie in one row with zeros between them, which costs less than padding each to the longest.
        length = -(-(len(hidden) + self.gap * packing.rows) // _ROUNDING) * _ROUNDING
        row = expanded.new_zeros(length, hidden.shape[1]).index_copy_(0, places, expanded)
        # As a picture one pixel high, this is channels-last: no copy, and a much faster kernel than Conv1d's.
        convolved = self.convolution(row[None, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[0, 0]
        found = nn.functional.gelu(convolved.index_select(0, places))
        return hidden + self.dropout(self.contract(found if self.gate is None else found * self.gate(normed)))
