"""A long recording two minutes at a time, so that memory does not follow its length."""

import io
import math
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.lib import format as npy

BLOCK_SECONDS = 120
_MAX_HEADER_BYTES = 4096


class StoredArray:
    """An array in a .npy file or an .npz archive, of which a slice reads only its own frames."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        head = io.BytesIO(file.read(_MAX_HEADER_BYTES))  # a damaged header may claim to be gigabytes long
        read_header = npy.read_array_header_1_0 if npy.read_magic(head)[0] == 1 else npy.read_array_header_2_0
        self.shape, by_columns, self.dtype = read_header(head)
        self._file, self._origin = file, file.seek(head.tell())
        if self.dtype.hasobject or not 0 <= math.prod(self.shape) * self.dtype.itemsize <= size - self._origin:
            raise ValueError("not a whole array of numbers")
        self._whole = self._read(self.shape[::-1]).T if by_columns else None

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, frames: slice) -> np.ndarray:
        if self._whole is not None:
            return self._whole[frames]
        start, stop, _ = frames.indices(len(self))
        self._file.seek(self._origin + start * math.prod(self.shape[1:]) * self.dtype.itemsize)
        return self._read((stop - start, *self.shape[1:]))

    def _read(self, shape: tuple[int, ...]) -> np.ndarray:
        return np.frombuffer(self._file.read(math.prod(shape) * self.dtype.itemsize), self.dtype).reshape(shape)


def block_slices(frames: int, fps: float) -> Iterator[slice]:
    """At least one, so that a clip without frames meets the check that refuses it."""
    size = math.ceil(BLOCK_SECONDS * fps)
    return (slice(start, start + size) for start in range(0, max(frames, 1), size))
