"""Precomputed features of each frame, from RGB and perhaps from optical flow, as a model's input."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveInt

from signscribe.errors import SignscribeError
from signscribe.keypoints.features import read_features
from signscribe.keypoints.sampling import frame_skip_indices
from signscribe.processing.inputs import Inputs, describe

_MODEL_INPUTS = ("input_features", "flow_features")


class FeatureInputs(Inputs):
    """An input is an array (frames, features), a .npy file, or a row with `features` and perhaps `flow_features`."""

    kind: Literal["features"] = "features"
    flow: bool = False
    num_frames: PositiveInt | None = None
    """If set, frame-skip sampling takes this many frames. Otherwise all are read."""
    sizes: tuple[int, ...] = (1024,)

    @property
    def columns(self) -> list[str]:
        return ["features", "flow_features"][: 1 + self.flow]

    def fitted(self, rows: Iterable[Mapping[str, Any]]) -> Self:
        row = next(iter(rows))
        return self.model_copy(update={"sizes": tuple(read_features(row[column]).shape[1] for column in self.columns)})

    def model_settings(self) -> dict[str, Any]:
        return dict(zip(("input_size", "flow_size"), self.sizes, strict=False))

    def load(self, sources: Sequence[Any], **options: Any) -> list[np.ndarray]:
        """Each clip as (frames, all features), with the streams side by side."""
        return [self._read(source) for source in sources]

    def encode(self, loaded: np.ndarray, rng: np.random.Generator | None = None) -> dict[str, np.ndarray]:
        frames = loaded[frame_skip_indices(len(loaded), self.num_frames, rng)] if self.num_frames else loaded
        return dict(zip(_MODEL_INPUTS, np.split(frames, np.cumsum(self.sizes)[:-1], axis=1), strict=False))

    def _read(self, source: Any) -> np.ndarray:
        name = describe(source)
        if isinstance(source, str | os.PathLike) and Path(source).suffix == ".npz" and Path(source).is_file():
            source = {key: read_features(source, key=key) for key in self.columns}
        elif isinstance(source, str | os.PathLike) and Path(source).exists() and Path(source).suffix != ".npy":
            raise SignscribeError(f"{name}: this model reads precomputed features, as a .npy or .npz file.")
        row = source if isinstance(source, Mapping) else {"features": source}
        if row.get("features") is None:
            raise SignscribeError(f"{name}: this model reads precomputed features, and there are none.")
        if self.flow and row.get("flow_features") is None:
            raise SignscribeError(
                f"{name}: this model fuses two streams and was given no flow. Give features and flow_features, "
                "in a corpus row, a dictionary or an .npz file."
            )
        streams = [read_features(row[column]) for column in self.columns]
        if [stream.shape for stream in streams] != [(len(streams[0]), size) for size in self.sizes]:
            given, needed = (" and ".join(map(str, x)) for x in ([s.shape for s in streams], self.sizes))
            raise SignscribeError(f"{name}: the features are {given}. The model reads {needed} in each frame.")
        return streams[0] if len(streams) == 1 else np.concatenate(streams, axis=1)
