"""An encoder for each part of the signer."""

from collections.abc import Mapping
from typing import Literal

import torch
from torch import Tensor, nn

from signscribe.keypoints.descriptions import CENTRE_Y, PLACE_FEATURES
from signscribe.keypoints.points import HAND_JOINTS, HAND_PARENTS

ExtraView = Literal["shape", "place", "outline", "bones", "upper_bones", "upper_fingers"]
View = Literal["whole", ExtraView]
BOTH_HANDS = "hands"
_HANDS_ALONE = ("shape", "upper_fingers")
_UPPER_HAND_ONLY = ("upper_bones", "upper_fingers")
_OUTLINE = [4, 5, 12, 17, 20]
"""Three fingertips and the outer knuckles. The wrist and the index's tip are among the features of the place."""
_KNUCKLES = [5, 9, 13, 17]


class PartEncoders(nn.Module):
    """Left and right share an encoder, so that a hand shape seen on either side is known on both.

    The parts are added up. One can therefore be left out or added without changing what the others mean.

    Args:
        sizes: the features of each part, as `describe_parts` gives them.
        view: `shape` reads only the hands' shapes. The others read all parts, and of a hand's shape `place` reads two
            points, `outline` seven, and `bones` the step from each joint to the next. `upper_bones` reads only the
            higher hand of each frame, and `upper_fingers` nothing but that hand's bones, turned upright.
        pool_hands: ignore which hand is which, since a hand tracker often changes its mind about that within a sign.
        shallow: give each encoder one layer as wide as the output, in place of two narrower ones.
    """

    def __init__(
        self,
        sizes: Mapping[str, int],
        width: int,
        view: View = "whole",
        pool_hands: bool = False,
        shallow: bool = False,
    ) -> None:
        super().__init__()
        self.sizes, self.view, self.pool_hands = dict(sorted(sizes.items())), view, pool_hands
        inner = width if shallow else 3 * width // 4
        read = [part for part in self.sizes if view not in _HANDS_ALONE or kind_of(part) == "hand"]
        by_kind = {kind_of(part): self._viewed(part, torch.empty(0, sizes[part])).shape[1] for part in read}
        self.encoders = nn.ModuleDict({kind: _encoder(size, inner, shallow) for kind, size in by_kind.items()})
        as_one = pool_hands or view in _UPPER_HAND_ONLY
        encoded = {part: inner for part in read if not (as_one and kind_of(part) == "hand")}
        encoded |= {BOTH_HANDS: inner if view in _UPPER_HAND_ONLY else 2 * inner} if len(encoded) < len(read) else {}
        self.outputs = nn.ModuleDict({part: nn.Linear(size, width, bias=False) for part, size in encoded.items()})

    def forward(self, features: Tensor) -> Tensor:
        """(frames, features) to (frames, width)."""
        parts, outputs = dict(zip(self.sizes, features.split(list(self.sizes.values()), dim=1), strict=True)), []
        if self.pool_hands and "left_hand" in parts:
            parts["left_hand"] = _unmirrored(parts["left_hand"])
        for kind, encoder in self.encoders.items():
            names = [name for name in parts if kind_of(name) == kind]
            described = [parts[name] for name in names]
            if kind == "hand" and self.view in _UPPER_HAND_ONLY:
                names, described = [BOTH_HANDS], [_upper(described[0], described[-1])]
            stacked = self._viewed(kind, torch.cat(described))
            encoded = (encoder(stacked) * stacked[:, :1]).chunk(len(names))
            if self.pool_hands and kind == "hand" and self.view not in _UPPER_HAND_ONLY:
                one, other = encoded[0], encoded[-1]
                names, encoded = [BOTH_HANDS], [torch.cat([one + other, other + (one - other).relu()], dim=1)]
            outputs += [self.outputs[name](own) for name, own in zip(names, encoded, strict=True)]
        return sum(outputs[1:], outputs[0])

    def _viewed(self, part: str, features: Tensor) -> Tensor:
        if self.view == "whole" or kind_of(part) != "hand":
            return features
        if self.view == "shape":
            return features[:, :-PLACE_FEATURES]
        seen, shape, place = features[:, :1], features[:, 1:-PLACE_FEATURES], features[:, -PLACE_FEATURES:]
        if self.view == "place":
            return torch.cat([seen, place], dim=1)
        if shape.shape[1] > 2 * len(HAND_JOINTS):  # only a whole hand has bones, which follow its points
            shape = _of_joints(self.view, shape[:, : 2 * len(HAND_JOINTS)].unflatten(1, (-1, 2))).flatten(1)
        return torch.cat([seen, shape] if self.view == "upper_fingers" else [seen, shape, place], dim=1)


def _of_joints(view: View, joints: Tensor) -> Tensor:
    if view == "outline":
        return joints[:, _OUTLINE]
    bones = joints[:, 1:] - joints[:, HAND_PARENTS]
    if view != "upper_fingers":
        return bones
    palm = joints[:, _KNUCKLES].mean(dim=1) - joints[:, 0]
    x, y = (palm / (palm.norm(dim=1, keepdim=True) + 0.1)).unbind(1)  # a palm seen end on has no clear direction
    return bones @ torch.stack([x, -y, y, x], dim=1).unflatten(1, (2, 2))


def _upper(one: Tensor, other: Tensor) -> Tensor:
    """Signers differ on whether the lower hand joins in, rests in view, or is out of the picture."""
    one_y, other_y = (hand[:, CENTRE_Y].where(hand[:, 0] > 0, torch.inf) for hand in (one, other))
    return one.where((one_y < other_y)[:, None], other)


def _unmirrored(hand: Tensor) -> Tensor:
    """Between the first feature and the last two, all are pairs of x and y."""
    signs = hand.new_ones(hand.shape[1])
    signs[1:-2:2] = -1
    return hand * signs


def kind_of(part: str) -> str:
    return part.removeprefix("left_").removeprefix("right_")


def has_two_sides(sizes: Mapping[str, int]) -> bool:
    return all(sizes.get(f"left_{kind_of(part)}") == sizes.get(f"right_{kind_of(part)}") for part in sizes)


def _encoder(size: int, width: int, shallow: bool) -> nn.Module:
    layers = [nn.BatchNorm1d(size, eps=1e-3, affine=False), nn.Linear(size, width), nn.LayerNorm(width), nn.GELU()]
    return nn.Sequential(*layers, *([] if shallow else [nn.Linear(width, width), nn.GELU()]))
