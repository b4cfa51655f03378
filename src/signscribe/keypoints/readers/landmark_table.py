"""Parquet tables of MediaPipe landmarks, as in Kaggle's sign language competitions."""

from pathlib import Path
from typing import Any

import numpy as np

from signscribe.errors import SignscribeError
from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.layouts import LAYOUTS
from signscribe.keypoints.readers.arrays import ArrayFormat
from signscribe.limits import MAX_RECORDING_FRAMES, check_limit

_LAYOUT = LAYOUTS["holistic"]
_POINTS_BY_TYPE = {"pose" if part == "body" else part: indices for part, indices in _LAYOUT.parts.items()}
_COLUMNS = ["frame", "type", "landmark_index", "x", "y"]


def read_landmark_table(path: Path, arrays: ArrayFormat) -> Keypoints:
    """Read one row per frame and landmark. Frames without rows are missing."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path, read_dictionary=["type"] if "type" in pq.read_schema(path).names else None)
        absent = [column for column in _COLUMNS if column not in file.schema_arrow.names]
        if absent:
            raise SignscribeError(f"a table of landmarks needs the columns {', '.join(_COLUMNS)}; it lacks {absent}.")
        check_limit("the table", "the number of rows", file.metadata.num_rows, MAX_RECORDING_FRAMES * len(_LAYOUT))
        return _from_table(file.read(_COLUMNS), arrays)
    except (pa.ArrowException, OSError) as error:
        raise SignscribeError(f"not a readable table of landmarks ({error}).") from None


def _from_table(table: Any, arrays: ArrayFormat) -> Keypoints:
    if not len(table):
        raise SignscribeError("the table has no rows.")
    if any(table[column].null_count for column in _COLUMNS[:3]):
        raise SignscribeError(f"every row needs its {', '.join(_COLUMNS[:3])}.")
    frames, landmarks = (table[column].cast("int64").to_numpy() for column in ("frame", "landmark_index"))
    frames = frames - frames.min()
    check_limit("the table", "the number of frames", frames.max() + 1, MAX_RECORDING_FRAMES)
    types = table["type"].combine_chunks().dictionary_encode()
    points = np.full(len(table), -1)
    for code, name in enumerate(types.dictionary.to_pylist()):
        rows = types.indices.to_numpy() == code
        if name not in _POINTS_BY_TYPE:
            raise SignscribeError(f"the landmark type {name!r} is none of {', '.join(_POINTS_BY_TYPE)}.")
        rows &= (landmarks >= 0) & (landmarks < len(_POINTS_BY_TYPE[name]))  # leaves out the irises
        points[rows] = _POINTS_BY_TYPE[name][landmarks[rows]]
    known = points >= 0
    if np.bincount(frames[known] * len(_LAYOUT) + points[known], minlength=1).max() > 1:
        raise SignscribeError("a landmark occurs twice in one frame. Give each clip a file of its own.")
    xy = np.full((frames.max() + 1, len(_LAYOUT), 2), np.nan, np.float32)
    values = np.column_stack([table[column].cast("float64").to_numpy() for column in ("x", "y")])
    xy[frames[known], points[known]] = values[known] * [arrays.aspect, 1]
    return Keypoints.create(xy, _LAYOUT, arrays.fps)
