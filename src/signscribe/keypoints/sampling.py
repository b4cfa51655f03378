"""Choosing n of a clip's frames. With a generator the choice is random; without, it is the middle one."""

import numpy as np


def frame_skip_indices(length: int, count: int, rng: np.random.Generator | None = None) -> np.ndarray:
    """Ko et al., section 4.3: i_k = y + kz + r_k with z = ⌊l/(n-1)⌋, y = ⌊(l - z(n-1))/2⌋ and r_k uniform in 1..z.

    Below z = 2 the formula is not random and can drop half of the clip, so the fractional stride takes over.
    """
    stride = length // (count - 1) if count > 1 else 0
    if stride < 2:
        return fractional_indices(length, count, rng)
    start = (length - stride * (count - 1)) // 2
    offsets = (stride + 1) // 2 if rng is None else rng.integers(1, stride + 1, count)
    return np.minimum(start + stride * np.arange(count) + offsets, length) - 1


def fractional_indices(length: int, count: int, rng: np.random.Generator | None = None) -> np.ndarray:
    """One frame from each of n equal stretches, which together cover the whole clip."""
    offsets = 0.5 if rng is None else rng.random(count)
    return np.minimum(((np.arange(count) + offsets) * length / count).astype(int), length - 1)
