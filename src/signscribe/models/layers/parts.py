"""An encoder for each part of the signer."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn


class PartEncoders(nn.Module):
    """The hands share one encoder, so that a hand shape seen on either side is known on both.

    The parts are added up. One can therefore be left out or added without changing what the others mean.
    """

    def __init__(self, sizes: Mapping[str, int], width: int) -> None:
        super().__init__()
        self.sizes, inner = dict(sorted(sizes.items())), 3 * width // 4
        by_kind = {kind_of(part): size for part, size in self.sizes.items()}
        self.encoders = nn.ModuleDict({kind: _encoder(size, inner) for kind, size in by_kind.items()})
        self.outputs = nn.ModuleDict({part: nn.Linear(inner, width, bias=False) for part in self.sizes})

    def forward(self, features: Tensor) -> Tensor:
        """From (frames, features), with the parts in the order of their names. A part's first feature is 1 if seen."""
        parts = dict(zip(self.sizes, features.split(list(self.sizes.values()), dim=1), strict=True))
        outputs = []
        for kind, encoder in self.encoders.items():
            names = [name for name in parts if kind_of(name) == kind]
            stacked = torch.cat([parts[name] for name in names])
            encoded = (encoder(stacked) * stacked[:, :1]).chunk(len(names))
            outputs += [self.outputs[name](own) for name, own in zip(names, encoded, strict=True)]
        return sum(outputs[1:], outputs[0])


def kind_of(part: str) -> str:
    return part.removeprefix("left_").removeprefix("right_")


def _encoder(size: int, width: int) -> nn.Module:
    standardize = nn.BatchNorm1d(size, eps=1e-3, affine=False)
    layers = nn.Linear(size, width), nn.LayerNorm(width), nn.GELU(), nn.Linear(width, width), nn.GELU()
    return nn.Sequential(standardize, *layers)
