"""The pixels of a video, its optical flow, or both, as a model's input."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, PositiveFloat

from signscribe.errors import SignscribeError
from signscribe.keypoints.readers import is_video
from signscribe.keypoints.sampling import fractional_indices
from signscribe.labels import FRAMES_PER_STEP
from signscribe.processing.inputs import Inputs, describe, stored_video
from signscribe.video import Video
from signscribe.video.flow import FlowMethod
from signscribe.video.squares import Fit, SquareReader, Squares

_STATISTICS = {"symmetric": ([0.5] * 3, [0.5] * 3), "imagenet": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])}
_FLOW_UNIT = 32


def frames_needed(steps: int) -> int:
    return FRAMES_PER_STEP * (steps - 1) + 1


class VideoInputs(Inputs):
    """The defaults are those of the SMKD repository. An input is a video, a folder of frames, an array of RGB frames
    (time, height, width, 3), or a row with `video`.
    """

    kind: Literal["video"] = "video"
    streams: Literal["rgb", "flow", "both"] = "rgb"
    frame_rate: PositiveFloat = 25.0
    resize: int = Field(default=256, ge=32)
    crop: int = Field(default=224, ge=16)
    fit: Fit = "stretch"
    pixel_statistics: Literal["symmetric", "imagenet"] = "symmetric"
    flow_method: FlowMethod = "dis"
    flip: float = Field(default=0.5, ge=0, le=1)
    speed_change: float = Field(default=0.2, ge=0, lt=1)
    colour_change: float = Field(default=0.0, ge=0, le=2)
    """The strength of a random gain and offset for each colour of a clip. The repository has none."""
    source_fps: PositiveFloat = 25.0
    """The rate of folders and arrays of frames."""

    def model_post_init(self, context: Any) -> None:
        if self.crop > self.resize:
            raise SignscribeError(f"crop ({self.crop}) cannot exceed resize ({self.resize}).")

    @property
    def main_input_name(self) -> str:
        return "flow_values" if self.streams == "flow" else "pixel_values"

    @property
    def columns(self) -> list[str]:
        return ["video"] if self.streams == "rgb" else ["video", "flow"]

    @property
    def reader(self) -> SquareReader:
        return SquareReader(self.frame_rate, self.resize, self.fit, None if self.streams == "rgb" else self.flow_method)

    def fitted(self, rows: Iterable[Mapping[str, Any]]) -> Self:
        return self

    def model_settings(self) -> dict[str, Any]:
        return {"streams": self.streams}

    def length(self, row: Mapping[str, Any]) -> int:
        return round(self.open(row)[0].seconds() * self.frame_rate)

    def load(self, sources: Sequence[Any], fps: float | None = None, **options: Any) -> list[Squares]:
        return [self.reader.read(*self.open(source, fps)) for source in sources]

    def chunks(self, source: Any, fps: float | None = None, **options: Any) -> Iterator[Squares]:
        """What `load` gives, a few frames at a time."""
        return self.reader.chunks(*self.open(source, fps))

    def encode_all(
        self, loaded: Sequence[Squares], rng: np.random.Generator | None = None, steps: Sequence[int] | None = None
    ) -> list[dict[str, np.ndarray]]:
        pairs = zip(loaded, steps or [1] * len(loaded), strict=True)
        return [self.encode(clip, rng, max(1, min(frames_needed(count), len(clip)))) for clip, count in pairs]

    def encode(
        self, loaded: Squares, rng: np.random.Generator | None = None, min_frames: int = 1
    ) -> dict[str, np.ndarray]:
        """One crop, flip and speed serve both streams."""
        frames, flipped = np.arange(len(loaded)), False
        top = left = (self.resize - self.crop) // 2
        if rng is not None:
            count = max(min_frames, round(len(loaded) * (1 + rng.uniform(-1, 1) * self.speed_change)))
            frames, flipped = fractional_indices(len(loaded), count), rng.random() < self.flip
            top, left = rng.integers(self.resize - self.crop + 1, size=2)

        def cropped(stream: torch.Tensor) -> torch.Tensor:
            stream = stream[..., top : top + self.crop, left : left + self.crop]
            return stream.flip(-1) if flipped else stream

        encoded = {}
        if self.streams != "flow":
            mean, deviation = (
                255 * torch.tensor(values)[:, None, None] for values in _STATISTICS[self.pixel_statistics]
            )
            pixels = cropped(torch.from_numpy(loaded.rgb[frames]).permute(0, 3, 1, 2))
            pixels = pixels.float().sub_(mean).div_(deviation)
            if rng is not None and self.colour_change:
                gain, offset = torch.from_numpy(self.colour_change * rng.uniform(-0.4, 0.4, (2, 3, 1, 1))).float()
                pixels.mul_(gain.exp()).add_(offset)
            encoded["pixel_values"] = pixels.numpy()
        if loaded.flow is not None:
            flow = torch.from_numpy(loaded.flow[frames]).permute(0, 3, 1, 2).float()
            # Faster signing moves further between frames, and a mirror turns left into right.
            flow *= (
                torch.tensor([-1.0 if flipped else 1.0, 1.0])[:, None, None] * len(loaded) / len(frames) / _FLOW_UNIT
            )
            if flow.shape[-1] != self.resize:
                flow = torch.nn.functional.interpolate(flow, self.resize, mode="bilinear")
            encoded["flow_values"] = cropped(flow).numpy()
        return encoded

    def open(self, source: Any, fps: float | None = None) -> tuple[Video, bytes | None]:
        """The video, and its flow where a corpus has stored it."""
        if isinstance(source, Video):
            return source, None
        if isinstance(source, Mapping):
            if source.get("video") is None:
                raise SignscribeError(f"{describe(source)}: this model reads video, and the row has none.")
            return self.open(stored_video(source), fps)[0], source.get("flow")
        if isinstance(source, str | os.PathLike):
            if not is_video(Path(source).expanduser()):
                raise SignscribeError(f"{source}: these are keypoints, and this model reads video.")
            return Video(Path(source).expanduser(), folder_fps=fps or self.source_fps), None
        frames = np.asarray(source)
        if frames.dtype != np.uint8 or frames.ndim != 4 or frames.shape[3] != 3:
            raise SignscribeError(
                f"Frames must be uint8 of (time, height, width, 3), not {frames.dtype} of {frames.shape}."
            )
        return Video(frames, folder_fps=fps or self.source_fps), None
