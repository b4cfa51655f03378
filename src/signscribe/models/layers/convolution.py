"""Convolution over time."""

from torch import Tensor, nn

from signscribe.models.layers.dropout import Dropout
from signscribe.models.layers.packing import Packing


class ConvolutionBlock(nn.Module):
    """A residual depthwise convolution. It sees zeros past a clip's end, in a batch just as alone."""

    def __init__(self, width: int, kernel_size: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, width)
        self.convolution = nn.Conv2d(width, width, (1, kernel_size), padding=(0, kernel_size // 2), groups=width)
        self.contract = nn.Linear(width, width)
        self.dropout = Dropout(dropout)

    def forward(self, hidden: Tensor, packing: Packing) -> Tensor:
        """(tokens, width) to the same."""
        padded = packing.unpack(self.expand(self.norm(hidden)))
        # As a picture one pixel high, this is channels-last: no copy, and a much faster kernel than Conv1d's.
        convolved = self.convolution(padded[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
        return hidden + self.dropout(self.contract(nn.functional.gelu(packing.pack(convolved))))
