"""What a model is told about each frame, in the signer's own frame.

The functions take a batch's frames one after another: `xy` (frames, points, 2) from `centred`, NaN where missing, and
`owner` (frames,), the clip that each belongs to. They give (frames, features), 0 where missing.
"""

from dataclasses import dataclass

import numpy as np

from signscribe.keypoints.layouts import Layout
from signscribe.keypoints.normalization import normalize
from signscribe.keypoints.points import HAND_JOINTS, HAND_PARENTS
from signscribe.keypoints.signer import HANDS, SHOULDER_WIDTH_IN_HAND_RADII, as_complex, as_pairs, mean_of_seen

_TINY = 1e-6
_WRIST_AND_INDEX_TIP = [0, 8]
PLACE_FEATURES = 12
"""So many of a hand's last features say where it is and how it moves. Those before them give its shape."""
CENTRE_Y = -7
"""The one among them that says how low the hand is."""


@dataclass(frozen=True)
class _Hand:
    seen: np.ndarray
    centre: np.ndarray
    size: np.ndarray
    shape: np.ndarray
    bones: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> "_Hand":
        centre = mean_of_seen(points)
        shape = points - centre
        radius = np.sqrt(mean_of_seen(shape.real**2 + shape.imag**2))
        is_whole = points.shape[1] == len(HAND_JOINTS)
        bones = points[:, 1:] - points.take(HAND_PARENTS, axis=1) if is_whole else points[:, :0]
        directions = bones * (1 / (np.abs(bones) + 0.05 * radius + _TINY))
        size = radius * SHOULDER_WIDTH_IN_HAND_RADII - 1
        return cls(~np.isnan(radius), centre, size, shape * (1 / (radius + _TINY)), directions)


def describe_whole(xy: np.ndarray, owner: np.ndarray, layout: Layout) -> np.ndarray:
    """Each hand's shape, place, velocity and bone directions; the body's points and velocities; the face's shape."""
    parts = {name: as_complex(xy).take(indices, axis=1) for name, indices in layout.parts.items()}
    hands, features = [_Hand.of(parts[name]) for name in HANDS if name in parts], []
    for hand in hands:
        features += [hand.seen, hand.shape, 2 * hand.centre, _velocity(hand.centre, owner), hand.size, hand.bones]
    if len(hands) == 2:
        features.append(2 * (hands[0].centre - hands[1].centre))
    if "body" in parts:
        features += [2 * parts["body"], _velocity(parts["body"], owner)]
    if "face" in parts:
        features.append(normalize(as_pairs(parts["face"]), [], "2d"))
    return _side_by_side(features)


def describe_parts(xy: np.ndarray, owner: np.ndarray, layout: Layout, heights: np.ndarray) -> dict[str, np.ndarray]:
    """Each part on its own, beginning with whether it is seen, in the order of their names.

    `right_body` is the body, and `left_body` its mirror image, as `left_hand` is that hand's. One encoder then serves
    both sides, and to mirror a clip is to swap them. `heights` (frames, 2) is the clip's `height` and `scale`.
    """
    points = as_complex(xy)
    sides = {"left": -points.conj(), "right": points}
    hands = {
        side: _Hand.of(own.take(layout.parts[f"{side}_hand"], axis=1))
        for side, own in sides.items()
        if f"{side}_hand" in layout.parts
    }
    features = {}
    for side, hand in hands.items():
        other = hands.get("left" if side == "right" else "right")
        features[f"{side}_hand"] = [
            *(hand.seen, hand.shape, hand.bones),
            *(hand.shape.take(_WRIST_AND_INDEX_TIP, axis=1, mode="clip"), hand.centre, _velocity(hand.centre, owner)),
            hand.centre + (other.centre.conj() if other else np.nan),
            *(hand.size, heights[:, :1] + heights[:, 1:] * hand.centre.imag),
        ]
    for part in layout.parts.keys() & {"body", "face"}:
        indices = layout.parts[part]
        for side, own in sides.items():
            pair = own.take(indices, axis=1), own.take(layout.twins[indices], axis=1)
            own, twins = pair if side == "right" else pair[::-1]
            described = _describe_body(own, twins, owner) if part == "body" else [normalize(as_pairs(own), [], "2d")]
            features[f"{side}_{part}"] = [~np.isnan(own).all(axis=1, keepdims=True), *described]
    return {name: _side_by_side(features[name]) for name in sorted(features)}


def _describe_body(points: np.ndarray, twins: np.ndarray, owner: np.ndarray) -> list[np.ndarray]:
    """Signs are slow beside the movements between them, so speed is compressed, and direction is given apart."""
    velocity = _velocity(points, owner)
    speed = np.abs(velocity) + 0.3
    return [points, points - twins, velocity * speed**-0.5, velocity * (1 / speed)]


def _velocity(points: np.ndarray, owner: np.ndarray) -> np.ndarray:
    velocity = np.zeros_like(points)
    velocity[1:] = (points[1:] - points[:-1]) * (np.float32(8) * (owner[1:] == owner[:-1]))[:, None]
    return velocity


def _side_by_side(features: list[np.ndarray]) -> np.ndarray:
    columns = [as_pairs(one).reshape(len(one), 2 * one.shape[1]) if one.dtype.kind == "c" else one for one in features]
    joined = np.concatenate(columns, axis=1, dtype=np.float32)
    joined[np.isnan(joined)] = 0
    return joined.clip(-10, 10, out=joined)  # the bound keeps one wild detection from swamping a clip
