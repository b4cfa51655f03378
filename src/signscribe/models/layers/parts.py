"""An encoder for each part of the signer."""

from collections.abc import Mapping
from typing import Literal

import torch
from torch import Tensor, nn

from signscribe.keypoints.descriptions import PLACE_FEATURES

View = Literal["whole", "shape", "place"]


class PartEncoders(nn.Module):
    """Left and right share an encoder, so that a hand shape seen on either side is known on both.

    The parts are added up. One can therefore be left out or added without changing what the others mean.

    Args:
        sizes: the features of each part, as `describe_parts` gives them.
        view: `shape` reads only the hands' shapes, and `place` everything else.
    """

    def __init__(self, sizes: Mapping[str, int], width: int, view: View = "whole") -> None:
        super().__init__()
        self.sizes, self.view, inner = dict(sorted(sizes.items())), view, 3 * width // 4
        read = [part for part in self.sizes if view != "shape" or kind_of(part) == "hand"]
        by_kind = {kind_of(part): self._viewed(part, torch.empty(0, sizes[part])).shape[1] for part in read}
        self.encoders = nn.ModuleDict({kind: _encoder(size, inner) for kind, size in by_kind.items()})
        self.outputs = nn.ModuleDict({part: nn.Linear(inner, width, bias=False) for part in read})

    def forward(self, features: Tensor) -> Tensor:
        """(frames, features) to (frames, width)."""
        parts, outputs = dict(zip(self.sizes, features.split(list(self.sizes.values()), dim=1), strict=True)), []
        for kind, encoder in self.encoders.items():
            names = [name for name in parts if kind_of(name) == kind]
            stacked = torch.cat([self._viewed(name, parts[name]) for name in names])
            encoded = (encoder(stacked) * stacked[:, :1]).chunk(len(names))
            outputs += [self.outputs[name](own) for name, own in zip(names, encoded, strict=True)]
        return sum(outputs[1:], outputs[0])

    def _viewed(self, part: str, features: Tensor) -> Tensor:
        if self.view == "whole" or kind_of(part) != "hand":
            return features
        shape, place = features[:, :-PLACE_FEATURES], features[:, -PLACE_FEATURES:]
        return shape if self.view == "shape" else torch.cat([features[:, :1], place], dim=1)


def kind_of(part: str) -> str:
    return part.removeprefix("left_").removeprefix("right_")


def has_two_sides(sizes: Mapping[str, int]) -> bool:
    return all(sizes.get(f"left_{kind_of(part)}") == sizes.get(f"right_{kind_of(part)}") for part in sizes)


def _encoder(size: int, width: int) -> nn.Module:
    standardize = nn.BatchNorm1d(size, eps=1e-3, affine=False)
    layers = nn.Linear(size, width), nn.LayerNorm(width), nn.GELU(), nn.Linear(width, width), nn.GELU()
    return nn.Sequential(standardize, *layers)
