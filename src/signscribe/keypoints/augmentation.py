"""Random changes that imitate other signers and cameras."""

import numpy as np

from signscribe.keypoints.layouts import Layout
from signscribe.keypoints.signer import HANDS


def warp_time(length: int, count: int, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Frame indices for about `count` frames, at an uneven tempo and with a little cut from each end."""
    count = max(1, round(count * np.exp(strength * rng.uniform(-0.2, 0.2))))
    knots = np.concatenate([[0], np.exp(strength * rng.uniform(-0.4, 0.4, 4)).cumsum()])
    first, last = rng.uniform(0, 1, 2) * strength * min(0.1 * length, 0.1 * length * 24 / count)
    progress = np.interp((np.arange(count) + 0.5) / count, np.linspace(0, 1, len(knots)), knots / knots[-1])
    return np.minimum((first + progress * (length - first - last)).astype(int), length - 1)


def distort(xy: np.ndarray, layout: Layout, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Turn, stretch, shear and shift a centred clip (frames, points, 2), shake its joints, and lose some hands."""
    angle, zoom, stretch, shear = strength * rng.uniform(-1, 1, 4) * [0.25, 0.2, 0.25, 0.15]
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = np.exp(zoom) * rotation @ np.array([[np.exp(stretch), 0], [shear, 1]])
    offsets = strength * (rng.normal(0, 0.07, 2) + rng.normal(0, 0.01, xy.shape[1:]))
    xy = xy @ matrix.astype(np.float32) + offsets.astype(np.float32)
    xy += np.float32(strength * 0.006) * rng.standard_normal(xy.shape, np.float32)
    for hand in HANDS:
        if hand in layout.parts:
            lost = np.flatnonzero(rng.random(len(xy)) < strength * 0.08)
            xy[lost[:, None], layout.parts[hand]] = np.nan
    return xy
