"""NumPy arrays, in memory and as .npy or .npz files."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import Any, Literal

import numpy as np
from pydantic import Field

from signscribe.errors import SignscribeError
from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.layouts import LAYOUTS, get_layout, layouts_of_size
from signscribe.keypoints.readers.blocks import StoredArray, block_slices
from signscribe.limits import MAX_ARRAY_BYTES, MAX_FPS, MAX_RECORDING_FRAMES, check_limit
from signscribe.settings import Settings

UNREADABLE_ARRAY = "not a whole NumPy file of plain numbers. Pickled objects are never read."
UNREADABLE_ARRAY_ERRORS = (ValueError, TypeError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error)
_ARRAY_KEYS = ("keypoints", "landmarks", "xy", "pose", "data")
_CONFIDENCE_KEYS = ("confidence", "scores", "keypoint_scores")


class ArrayFormat(Settings):
    """What a bare array does not say about itself."""

    layout: str | None = None
    fps: float = Field(default=25.0, gt=0, le=MAX_FPS)
    aspect: float = Field(default=1.0, gt=0)
    """Width over height of the picture, for coordinates that are fractions of it."""
    third_channel: Literal["depth", "confidence"] = "depth"
    """Depth is dropped. Values alone cannot tell the two apart, so confidence has to be declared."""


class UnnamedLayoutError(SignscribeError):
    """No layout was given, and the number of points suggests the one in `likely`."""

    likely: str


def from_array(array: Any, arrays: ArrayFormat, confidence: np.ndarray | None = None) -> Keypoints:
    """Keypoints from (frames, points, 2 to 4), with an axis of one person, or flat as (frames, points × 2 or 3)."""
    array = np.asarray(array)
    if array.dtype.kind not in "fiu":
        raise SignscribeError(f"the array holds {array.dtype}, not numbers.")
    if array.ndim == 4 and array.shape[1] == 1:
        array = array[:, 0]
    layout = None if arrays.layout is None else get_layout(arrays.layout)
    if array.ndim == 2 and layout is not None and array.shape[1] in (2 * len(layout), 3 * len(layout)):
        array = array.reshape(len(array), len(layout), array.shape[1] // len(layout))
    if array.ndim != 3 or array.shape[2] not in (2, 3, 4):
        wanted = "points" if layout is None else len(layout)
        raise SignscribeError(f"the array has the shape {array.shape}, where (frames, {wanted}, 2 or 3) is needed.")
    if layout is None or len(layout) != array.shape[1]:
        problem = "does not say its layout" if layout is None else f"does not fit the layout {layout}"
        likely = layouts_of_size(array.shape[1])
        cure = f"If it is {likely[0]}, say so" if likely else f"Name one of {', '.join(LAYOUTS)}, or list its points,"
        message = f"the array has {array.shape[1]} points and {problem}. {cure} with --layout (layout=)."
        if layout is not None or not likely:
            raise SignscribeError(message)
        error = UnnamedLayoutError(message)
        error.likely = likely[0]
        raise error
    check_limit("the array", "the number of frames", len(array), MAX_RECORDING_FRAMES)
    if confidence is None and arrays.third_channel == "confidence" and array.shape[2] > 2:
        confidence = array[..., 2]
    return Keypoints.create(array[..., :2] * np.array([arrays.aspect, 1], np.float32), layout, arrays.fps, confidence)


def blocks_of_array(array: Any, arrays: ArrayFormat, confidence: Any = None) -> Iterator[Keypoints]:
    """What `from_array` gives, in blocks. Only a block at a time is copied."""
    array = array if hasattr(array, "shape") else np.asarray(array)
    if len(array.shape) < 2:
        raise SignscribeError(
            f"the array has the shape {tuple(array.shape)}, where (frames, points, 2 or 3) is needed."
        )
    check_limit("the array", "the number of frames", len(array), MAX_RECORDING_FRAMES)
    if confidence is not None and len(confidence) != len(array):
        raise SignscribeError(f"The confidences need the shape {array.shape[:2]}, not {confidence.shape}.")
    for frames in block_slices(len(array), arrays.fps):
        yield from_array(array[frames], arrays, None if confidence is None else confidence[frames])


def read_array_blocks(path: Path, arrays: ArrayFormat) -> Iterator[Keypoints]:
    with path.open("rb") as file:
        try:
            is_archive = file.read(2) == b"PK"
            file.seek(0)
            if not is_archive:
                yield from blocks_of_array(StoredArray(file, path.stat().st_size), arrays)
                return
            with np.load(file) as archive:
                unpacked = sum(member.file_size for member in archive.zip.infolist())
                check_limit("the archive", "the unpacked size in bytes", unpacked, MAX_ARRAY_BYTES)
                yield from _from_archive(archive, arrays)
        except SignscribeError:
            raise
        except (*UNREADABLE_ARRAY_ERRORS, KeyError, OSError, RuntimeError):  # zipfile follows damaged offsets and flags
            raise SignscribeError(UNREADABLE_ARRAY) from None


def _from_archive(archive: Any, arrays: ArrayFormat) -> Iterator[Keypoints]:
    def stored(name: str) -> StoredArray:
        return StoredArray(archive.zip.open(f"{name}.npy"), archive.zip.getinfo(f"{name}.npy").file_size)

    names = archive.files if len(archive.files) == 1 else [key for key in _ARRAY_KEYS if key in archive]
    if not names:
        raise SignscribeError(f"it holds {', '.join(archive.files)}. Name the array of points 'keypoints'.")
    declared: dict[str, Any] = {}
    if "layout" in archive:  # a file that names its layout is no bare array, and its x and y are on one scale
        declared |= {"layout": get_layout(archive["layout"].tolist()).name, "aspect": 1.0}
    declared |= {key: archive[key].item() for key in ("fps", "aspect") if key in archive}
    confidence = next((stored(key) for key in _CONFIDENCE_KEYS if key in archive), None)
    return blocks_of_array(stored(names[0]), ArrayFormat.parse(arrays.model_dump() | declared), confidence)
