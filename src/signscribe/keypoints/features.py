"""Frames of precomputed features, which stand in for keypoints as a model's input."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np

from signscribe import limits
from signscribe.errors import SignscribeError
from signscribe.keypoints.readers.arrays import UNREADABLE_ARRAY, UNREADABLE_ARRAY_ERRORS


def read_features(source: Any, frames: slice = slice(None), key: str = "features") -> np.ndarray:
    """(frames, features) as float32, from an array, a .npy file or its bytes, or the array `key` of an .npz file."""
    name = f"{source}: " if isinstance(source, str | os.PathLike) else ""
    if name:
        limits.check_file(Path(source), limits.MAX_ARRAY_BYTES)
    try:
        if name or isinstance(source, bytes):
            source = np.load(source, mmap_mode="r") if name else np.load(io.BytesIO(source))
        array = np.asarray(source[key] if isinstance(source, np.lib.npyio.NpzFile) else source)
    except KeyError:
        raise SignscribeError(f"{name}the file has no array named {key}.") from None
    except UNREADABLE_ARRAY_ERRORS:
        raise SignscribeError(name + UNREADABLE_ARRAY) from None
    if array.ndim != 2 or array.dtype.kind not in "fiu" or not array[frames].size:
        raise SignscribeError(f"{name}features must be numbers of the shape (frames, features), not {array.shape}.")
    limits.check_limit(f"{name}the clip", "the number of frames", len(array[frames]), limits.MAX_FEATURE_FRAMES)
    array = np.array(array[frames], np.float32)
    if not np.isfinite(array).all():
        raise SignscribeError(f"{name}the features hold values that are not finite.")
    return array
