"""The five normalisations of Ko et al., section 4.2."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

PaperNormalization = Literal["none", "feature", "2d", "object", "object_2d"]


def normalize(xy: np.ndarray, parts: Iterable[np.ndarray], kind: PaperNormalization) -> np.ndarray:
    """Standardise each frame: V* = (V - mean V) / std V. Missing points stay out of the statistics and become 0.

    Args:
        xy: (frames, points, 2), NaN where missing.
        parts: the point indices of each object (body, face, each hand), for the kinds that treat them apart.

    Returns:
        (frames, 2 × points): every x, then every y.
    """
    values = xy.transpose(0, 2, 1).astype(np.float64, order="C")
    if kind != "none":
        axes = (2,) if kind.endswith("2d") else (1, 2)
        groups: Iterable[np.ndarray | slice] = parts if kind.startswith("object") else [slice(None)]
        for points in groups:
            values[..., points] = _standardize(values[..., points], axes)
    return np.where(np.isnan(values), 0, values).reshape(len(xy), -1).astype(np.float32)


def _standardize(values: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    seen = ~np.isnan(values)
    count = np.maximum(seen.sum(axes, keepdims=True), 1)
    mean = np.where(seen, values, 0).sum(axes, keepdims=True) / count
    centred = np.where(seen, values - mean, 0)
    deviation = np.sqrt((centred**2).sum(axes, keepdims=True) / count)
    # Points that coincide up to rounding have no shape to scale up.
    return centred / np.where(deviation > 1e-7 * np.abs(mean), deviation, np.inf)
