"""Sentences from frames that arrive one after another, such as a webcam's."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from signscribe.errors import SignscribeError
from signscribe.keypoints import Keypoints
from signscribe.keypoints.live import LiveExtractor
from signscribe.keypoints.readers.arrays import from_array
from signscribe.limits import MAX_RECORDING_SECONDS, check_limit
from signscribe.pipelines.pieces import Cutter, Piece
from signscribe.pipelines.results import Request


class SignStream:
    """Made by a pipeline's `stream`. It gives the sentences that the pipeline finds in the same frames as a recording.

    A sentence has `text`, `score` and `timestamp`, in seconds from the first frame.

    Attributes:
        latest: the keypoints of the frames that were pushed last, for display.
    """

    def __init__(self, pipeline: Any, reading: dict[str, Any], decoding: dict[str, Any], request: Request) -> None:
        self._inputs = pipeline.processor.inputs
        if self._inputs.kind != "keypoints":
            raise SignscribeError(f"Streaming needs a model of keypoints, and this one reads {self._inputs.kind}.")
        self._pipeline, self._decoding, self._request = pipeline, decoding, request
        self._landmarker = reading.pop("landmarker", None)
        self._arrays = self._inputs.array_format(**reading)
        self._camera_fps = reading.get("fps", self._inputs.source_fps)
        self.latest: Keypoints | None = None
        self._cutter: Cutter | None = None
        self._extractor: LiveExtractor | None = None
        self._pictures = self._ticks = 0
        self._first_time: float | None = None

    def push(self, frames: Any, time: float | None = None) -> list[dict[str, Any]]:
        """Take a frame or several, and return the sentences that they complete.

        Args:
            frames: `Keypoints`, an array of points (points, 2) or (frames, points, 2), or RGB pictures as uint8.
            time: when a picture was taken, in seconds on any clock, if pictures do not come at the rate `fps`.
        """
        if not isinstance(frames, Keypoints):
            frames = np.asarray(frames)
            if frames.dtype == np.uint8 and frames.ndim == 4:
                return [sentence for picture in frames for sentence in self.push(picture)]
            if frames.dtype == np.uint8 and frames.ndim == 3:
                frames = self._from_picture(frames, time)
            elif frames.size:
                frames = from_array(frames[None] if frames.ndim == 2 and frames.shape[1] <= 4 else frames, self._arrays)
        if not len(frames):
            return []
        self.latest = frames
        self._cutter = self._cutter or Cutter(self._inputs, frames, "the stream")
        return self._sentences(self._cutter.push(frames))

    def close(self) -> list[dict[str, Any]]:
        """The sentence that was under way, if any. The next frame then begins a new recording."""
        sentences = self._sentences(self._cutter.close()) if self._cutter else []
        if self._extractor:
            self._extractor.close()
        self._cutter = self._extractor = self._first_time = None
        self._pictures = self._ticks = 0
        return sentences

    def __call__(self, frames: Iterable[Any]) -> Iterator[dict[str, Any]]:
        """Push each frame, yield each sentence as soon as it is there, and close."""
        for frame in frames:
            yield from self.push(frame)
        yield from self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _from_picture(self, picture: np.ndarray, time: float | None) -> Any:
        """Its points, once for each tick of the model's rate that has come since the last picture. That may be none."""
        self._extractor = self._extractor or LiveExtractor(self._inputs.extractor(self._landmarker))
        time, self._pictures = self._pictures / self._camera_fps if time is None else time, self._pictures + 1
        self._first_time = time if self._first_time is None else self._first_time
        fps, elapsed = self._extractor.fps, time - self._first_time
        check_limit(
            "The stream", "the seconds between two pictures", elapsed - self._ticks / fps, MAX_RECORDING_SECONDS
        )
        due = math.ceil((elapsed + 0.5 / self._camera_fps + 1e-6) * fps) - self._ticks
        if due <= 0:
            return []
        self._ticks += due
        return self._extractor(picture, self._ticks - 1)[np.zeros(due, int)]

    def _sentences(self, pieces: Iterable[Piece]) -> list[dict[str, Any]]:
        pieces = list(pieces)
        results = self._pipeline.read(pieces, self._decoding, self._request) if pieces else []
        return [
            {key: value for key, value in result.items() if key != "chunks"} | {"timestamp": piece.timestamp(0, 1)}
            for piece, result in zip(pieces, results, strict=True)
            if result["text"]
        ]
