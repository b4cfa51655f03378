"""Keypoints from pictures that come one at a time. The landmarker lives in a guarded worker between them."""

import uuid
from typing import Any

import numpy as np

from signscribe import limits
from signscribe.errors import SignscribeError
from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.extraction import KeypointExtractor
from signscribe.workers import parallel_map

_MAX_OPEN = 8
_landmarkers: dict[str, Any] = {}
"""In the worker, by the stream's key, the one used longest ago first."""


class LiveExtractor:
    def __init__(self, extractor: KeypointExtractor) -> None:
        self.extractor, self.fps, self.key = extractor, extractor.fps, uuid.uuid4().hex

    def __call__(self, picture: np.ndarray, tick: int) -> Keypoints:
        """One frame of keypoints. Ticks count at the extractor's rate, and must rise."""
        if picture.shape[2] != 3 or not picture.size:
            raise SignscribeError(f"A picture must be RGB, of the shape (height, width, 3), not {picture.shape}.")
        limits.check_limit("The picture", "the number of pixels", picture.size // 3, limits.MAX_FRAME_PIXELS)
        [points] = parallel_map(self._detect, [(picture, tick)], pool="live keypoints", workers=1)
        return self.extractor.keypoints(points[None])

    def close(self) -> None:
        list(parallel_map(_release, [self.key], pool="live keypoints", workers=1))

    def _detect(self, job: tuple[np.ndarray, int]) -> np.ndarray:
        # A stream that nobody closed is pushed out in time, and one that was pushed out only has to find the body anew.
        _landmarkers[self.key] = _landmarkers.pop(self.key, None) or self.extractor.open_landmarker()
        if len(_landmarkers) > _MAX_OPEN:
            _release(next(iter(_landmarkers)))
        return self.extractor.detect(_landmarkers[self.key], *job)


def _release(key: str) -> None:
    if key in _landmarkers:
        _landmarkers.pop(key).close()
