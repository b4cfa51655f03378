"""Whether and how much somebody signs. Distances are in hand radii, so that the camera does not matter."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.signer import HANDS, SHOULDER_WIDTH_IN_HAND_RADII, centre_and_radius, mean_of_seen

_LAP = 1.35
"""A hand this many shoulder widths below the shoulders is at rest."""
_BODY_RADIUS_IN_HAND_RADII = 6.0
_TREMOR_SECONDS = 0.04
"""Each frame is averaged with those of so long before it, so that the tracker's tremor counts for less."""


class Activity(NamedTuple):
    """For each frame: whether a hand is up, how far it has ranged of late, its last step, and how far that was down."""

    raised: np.ndarray
    reach: np.ndarray
    steps: np.ndarray
    falls: np.ndarray


def activity(clip: Keypoints, window: int) -> Activity:
    """A frame's values depend on no later frame and on none before the `window`, so a stream gets a recording's."""
    hands, radii = _raised_hands(clip)
    unit = np.fmax.reduce(_trailing(radii, window), axis=-1)
    blur = min(round(_TREMOR_SECONDS * clip.fps), window - 1)
    steadied = mean_of_seen(_trailing(hands, blur))[..., 0]
    # The higher hand, because a tracker may change its mind about which is which.
    heights = np.fmin.reduce(mean_of_seen(hands[..., 1])[..., 0], axis=1)
    falls = np.divide(np.diff(heights, prepend=np.nan), unit, out=np.zeros(len(unit)), where=unit > 0)
    return Activity(
        ~np.isnan(hands).all(axis=(1, 2, 3)),
        _reach(_trailing(steadied, window - blur), unit),
        _reach(_trailing(hands, 1), unit),
        np.nan_to_num(falls),
    )


def movement(clip: Keypoints) -> float:
    """How far the more active hand ranges in the whole clip."""
    hands, radii = _raised_hands(clip)
    return float(_reach(np.moveaxis(hands, 0, -1)[None], np.fmax.reduce(radii, keepdims=True))[0])


def longest_rest(clip: Keypoints) -> float:
    """The most seconds in a row that no hand is up, between the first time that one is and the last."""
    raised = np.flatnonzero(~np.isnan(_raised_hands(clip)[0]).all(axis=(1, 2, 3)))
    return float(np.diff(raised).max(initial=1) - 1) / clip.fps


def _raised_hands(clip: Keypoints) -> tuple[np.ndarray, np.ndarray]:
    """The hands (frames, hands, joints, 2), NaN while they rest, and the larger one's radius (frames,)."""
    parts = [clip.layout.parts[hand] for hand in HANDS if hand in clip.layout.parts]
    if not parts:  # any point of such a layout may be a hand
        return clip.xy[:, :, None], centre_and_radius(clip.xy)[1] / _BODY_RADIUS_IN_HAND_RADII
    hands = np.full((len(clip), len(parts), max(map(len, parts)), 2), np.nan, np.float32)
    for index, points in enumerate(parts):
        hands[:, index, : len(points)] = clip.xy[:, points]
    centres, radii = centre_and_radius(hands)
    radius = np.fmax.reduce(radii, axis=1)
    if {"left_shoulder", "right_shoulder"} <= clip.layout.index.keys():
        left, right = (clip.xy[:, clip.layout.index[f"{side}_shoulder"]] for side in ("left", "right"))
        # The shoulders of a signer who turns aside look narrow.
        width = np.maximum(np.hypot(*(left - right).T), 0.8 * SHOULDER_WIDTH_IN_HAND_RADII * radius)
        hands[centres[..., 1] > ((left[:, 1] + right[:, 1]) / 2 + _LAP * width)[:, None]] = np.nan
    return hands, radius


def _trailing(values: np.ndarray, window: int) -> np.ndarray:
    """Each frame's values and those of the `window` before it, along a new last axis."""
    padded = np.concatenate([np.full((window, *values.shape[1:]), np.nan, values.dtype), values])
    return sliding_window_view(padded, window + 1, axis=0)


def _reach(windows: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """From (frames, hands, joints, 2, time), the mean distance that a joint covers, for the hand where it is larger."""
    extent = np.fmax.reduce(windows, axis=-1) - np.fmin.reduce(windows, axis=-1)
    covered = np.hypot(extent[..., 0], extent[..., 1])
    seen = ~np.isnan(covered)
    mean = np.where(seen, covered, 0).sum(axis=2) / np.maximum(seen.sum(axis=2), 1)
    return np.divide(mean.max(axis=1), unit, out=np.zeros(len(mean)), where=unit > 0)
