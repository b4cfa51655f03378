"""Random changes that imitate other signers and cameras.

They work on a whole batch at once: its frames lie one after another, and `owner` gives each frame's clip.
"""

import numpy as np

from signscribe.keypoints.layouts import Layout
from signscribe.keypoints.points import HAND_JOINTS, HAND_PARENTS
from signscribe.keypoints.signer import HANDS, as_complex, as_pairs, mean_of_seen


def warp_time(lengths: np.ndarray, counts: np.ndarray, strength: float, rng: np.random.Generator) -> list[np.ndarray]:
    """For each clip, the indices of `counts` frames, at an uneven tempo and with a little cut from each end."""
    owner = np.repeat(np.arange(len(counts)), counts)
    ends = counts.cumsum()
    progress = (np.arange(ends[-1]) - (ends - counts)[owner] + rng.random(len(owner))) / counts[owner]
    for half_waves in (1, 2, 5):  # their slopes add up to less than 1, so time never runs backwards
        swing = rng.uniform(-1, 1, len(counts)) * min(0.3 * strength, 0.33) / (half_waves * np.pi)
        progress = progress + swing[owner] * np.sin(half_waves * np.pi * progress)
    first, last = rng.random((2, len(counts))) * strength * 0.1 * lengths * np.minimum(1, 24 / counts)
    indices = (first[owner] + progress * (lengths - first - last)[owner]).astype(int)
    return np.split(np.minimum(indices, lengths[owner] - 1), ends[:-1])


def mirror_some(xy: np.ndarray, owner: np.ndarray, layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """The hand that moves more is not always the dominant one, so both sides have to be learnt."""
    points, chosen = as_complex(xy).copy(), (rng.random(owner[-1] + 1) < 0.3)[owner]
    points[chosen] = -points[chosen].take(layout.twins, axis=1).conj()
    return as_pairs(points)


def distort(xy: np.ndarray, owner: np.ndarray, layout: Layout, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Turn, stretch, shear and shift centred clips (frames, points, 2), reshape their hands, and shake their joints."""
    clips = owner[-1] + 1

    def for_each_frame(values: np.ndarray) -> np.ndarray:
        return values.astype(np.complex64).take(owner, axis=0)

    def normal(deviation: float, count: int) -> np.ndarray:
        return strength * deviation * rng.standard_normal((clips, count, 2)).view(complex)[..., 0]

    angle, zoom, stretch, shear = (strength * rng.uniform(-1, 1, (clips, 4)) * [0.22, 0.2, 0.25, 0.15]).T[..., None]
    turn = np.exp(zoom + 1j * angle)
    points = xy[..., 0] * for_each_frame(turn * np.exp(stretch)) + xy[..., 1] * for_each_frame(turn * (shear + 1j))
    reach = np.exp(strength * rng.uniform(-0.25, 0.25, (2, clips, 1)))
    for indices in (layout.parts[hand] for hand in HANDS if hand in layout.parts):
        hand = points.take(indices, axis=1)
        centre = mean_of_seen(hand)
        shape = hand - centre
        if len(indices) == len(HAND_JOINTS):  # each bone gets its own length and angle, and carries those beyond it
            change = (shape[:, 1:] - shape.take(HAND_PARENTS, axis=1)) * for_each_frame(np.expm1(normal(0.1, 20)))
            change[np.isnan(change)] = 0
            shape[:, 1:] += change.reshape(-1, 5, 4).cumsum(axis=2).reshape(-1, 20)
        shape *= for_each_frame(np.exp(1j * strength * rng.uniform(-0.3, 0.3, (clips, 1))))
        path = centre - for_each_frame(_mean_of_each_clip(centre, owner))
        centre += path.real * for_each_frame(reach[0] - 1) + path.imag * for_each_frame(1j * (reach[1] - 1))
        centre += for_each_frame(normal(0.025, 1))
        centre[rng.random(len(owner)) < strength * 0.05] = np.nan
        points[:, indices] = centre + shape
    coarseness = np.ones(len(layout), np.float32)
    coarseness[layout.parts.get("body", [])] = 3.5
    points += for_each_frame(normal(0.05, 1) + coarseness * normal(0.006, len(layout)))
    tremor = as_complex(rng.random(xy.shape, np.float32) - np.float32(0.5))
    return as_pairs(points + tremor * (np.float32(strength * 0.014) * coarseness))


def reframe(heights: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Raise or lower the camera for each clip's height and scale (clips, 2). Some lose both, as unusual pictures do."""
    shifted = heights + np.outer(rng.normal(0, 0.08 * strength, len(heights)), [1, 0])
    return shifted * (rng.random((len(heights), 1)) > 0.1)


def _mean_of_each_clip(values: np.ndarray, owner: np.ndarray) -> np.ndarray:
    seen, starts = ~np.isnan(values), np.flatnonzero(np.diff(owner, prepend=-1))
    return np.add.reduceat(np.where(seen, values, 0), starts) / np.maximum(np.add.reduceat(seen, starts, dtype=int), 1)
