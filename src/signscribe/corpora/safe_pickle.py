"""Reading pickles of plain data and arrays without letting them run code."""

import gzip
import io
import pickle
import zlib
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np

from signscribe import limits
from signscribe.errors import SignscribeError


def _storage_from_bytes(data: bytes) -> Any:
    """Torch's own hook of this name calls an unrestricted load."""
    import torch

    return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)


def _tensor_as_array(storage: Any, offset: int, size: Any, stride: Any, *unused: Any) -> np.ndarray:
    import torch

    flat = torch.empty(0, dtype=storage.dtype).set_(storage._untyped_storage)
    tensor = flat.as_strided(size, stride, offset)  # checks the bounds
    if tensor.numel() > flat.numel():
        raise pickle.UnpicklingError("a tensor is larger than its data")
    return tensor.float().numpy()


def _plain_dtype(*arguments: Any) -> np.dtype:
    dtype = np.dtype(*arguments)
    if dtype.kind not in "biuf":
        raise pickle.UnpicklingError(f"it holds an array of {dtype}")
    return dtype


def _empty_array(*unused: Any) -> np.ndarray:
    """The pickle goes on to fill it, from bytes that it has to contain."""
    return np.empty(0)


def _array_from_buffer(buffer: bytes, dtype: np.dtype, shape: Any, order: Any, *unused: Any) -> np.ndarray:
    return np.frombuffer(buffer, dtype).reshape(shape, order=order)


_ALLOWED: dict[tuple[str, str], Any] = {
    ("collections", "OrderedDict"): OrderedDict,
    ("torch._utils", "_rebuild_tensor_v2"): _tensor_as_array,
    ("torch.storage", "_load_from_bytes"): _storage_from_bytes,
    ("_codecs", "encode"): lambda text, encoding: text.encode("latin1"),
    ("numpy", "ndarray"): None,
    ("numpy", "dtype"): _plain_dtype,
    ("numpy._core.multiarray", "_reconstruct"): _empty_array,
    ("numpy._core.multiarray", "scalar"): lambda dtype, data: np.frombuffer(data, dtype)[0].item(),
    ("numpy._core.numeric", "_frombuffer"): _array_from_buffer,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = (module.replace("numpy.core.", "numpy._core."), name)
        if key not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not on the allow-list")
        allowed = _ALLOWED[key]
        # A pickle can set attributes of whatever it is handed, so it gets a throwaway.
        return lambda *arguments: allowed(*arguments)


class _BoundedReader(io.RawIOBase):
    def __init__(self, file: Any) -> None:
        self.file, self.total = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.file.readinto(memoryview(buffer)[: 1 << 24])
        self.total += count
        limits.check_limit("the pickle", "the unpacked size in bytes", self.total, limits.MAX_PICKLE_BYTES)
        return count


def load_pickle(path: Path) -> Any:
    """A pickle, gzipped or not, with its tensors as NumPy arrays. Anything beyond data is refused."""
    limits.check_file(path, limits.MAX_PICKLE_BYTES)
    with path.open("rb") as file:
        stream = gzip.open(file) if file.peek(2)[:2] == b"\x1f\x8b" else file  # noqa: SIM115
        try:
            return _Unpickler(io.BufferedReader(_BoundedReader(stream))).load()
        except (
            *(pickle.UnpicklingError, EOFError, gzip.BadGzipFile, zlib.error, MemoryError, OverflowError),
            *(ValueError, TypeError, AttributeError, LookupError, RuntimeError),
        ) as error:
            reason = (str(error) or type(error).__name__).splitlines()[0]
            raise SignscribeError(
                f"{path}: refused, as it is not a pickle of plain data and arrays: {reason}"
            ) from None
