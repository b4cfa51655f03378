"""The one keypoint type."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from signscribe.errors import SignscribeError
from signscribe.keypoints.layouts import Layout, get_layout
from signscribe.limits import MAX_FPS
from signscribe.outputs import whole_file


@dataclass(frozen=True, eq=False)
class Keypoints:
    """One person's points over time. No method changes it.

    Attributes:
        xy: (frames, points, 2), x to the right and y down, both on one scale. NaN where a point is missing.
        confidence: (frames, points). 0 where a point is missing.
    """

    xy: np.ndarray
    confidence: np.ndarray
    layout: Layout
    fps: float

    @classmethod
    def create(
        cls,
        xy: np.ndarray,
        layout: Layout | str | Sequence[str],
        fps: float = 25.0,
        confidence: np.ndarray | None = None,
    ) -> "Keypoints":
        """Check the shapes, and mark as missing what is not finite, has no confidence, or lies at exactly (0, 0)."""
        layout = get_layout(layout)
        with np.errstate(over="ignore"):
            xy = np.array(xy, dtype=np.float32)
        if xy.shape[1:] != (len(layout), 2):
            raise SignscribeError(f"The layout {layout} needs the shape (frames, {len(layout)}, 2), not {xy.shape}.")
        if not len(xy):
            raise SignscribeError("The clip has no frames.")
        if not 0 < fps <= MAX_FPS:
            raise SignscribeError(f"The frame rate must lie above 0 and at most at {MAX_FPS}, not at {fps}.")
        confidence = np.ones(xy.shape[:2], np.float32) if confidence is None else np.asarray(confidence, np.float32)
        if confidence.shape != xy.shape[:2]:
            raise SignscribeError(f"The confidences need the shape {xy.shape[:2]}, not {confidence.shape}.")
        x, y = xy[..., 0], xy[..., 1]
        seen = np.isfinite(x) & np.isfinite(y) & (confidence > 0) & ((x != 0) | (y != 0))
        xy[~seen] = np.nan
        return cls(xy, np.where(seen, confidence, np.float32(0)), layout, float(fps))

    @classmethod
    def joined(cls, clips: Sequence["Keypoints"]) -> "Keypoints":
        """One after another. They must have one layout and one frame rate."""
        if len(clips) == 1:
            return clips[0]
        if len(kinds := {f"{clip.layout} at {clip.fps:g} fps" for clip in clips}) != 1:
            raise SignscribeError(f"Frames of different kinds cannot be joined: {' and '.join(sorted(kinds))}.")
        xy, confidence = np.concatenate([c.xy for c in clips]), np.concatenate([c.confidence for c in clips])
        return cls(xy, confidence, clips[0].layout, clips[0].fps)

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, frames: slice | np.ndarray) -> "Keypoints":
        return Keypoints(self.xy[frames], self.confidence[frames], self.layout, self.fps)

    def __repr__(self) -> str:
        return f"<Keypoints: {len(self)} frames at {self.fps:g} fps, {self.layout}>"

    @property
    def seconds(self) -> float:
        return len(self) / self.fps

    @property
    def nbytes(self) -> int:
        return self.xy.nbytes + self.confidence.nbytes

    def seen(self, part: str) -> np.ndarray:
        """(frames,): whether any point of `body`, `face`, `left_hand` or `right_hand` is there."""
        return np.asarray((self.confidence[:, self.layout.parts.get(part, [])] > 0).any(axis=1))

    def cut(self, start: float | None, end: float | None) -> "Keypoints":
        """The frames from `start` up to `end`, in seconds."""
        first = math.ceil(((start or 0) - 1e-3) * self.fps)
        clip = self[max(first, 0) : None if end is None else max(math.ceil((end - 1e-3) * self.fps), 0)]
        if not len(clip):
            raise SignscribeError(f"No frames lie between {start or 0} and {end} seconds; there are {self.seconds:g}.")
        return clip

    def at_rate(self, fps: float) -> "Keypoints":
        """The same movement at another frame rate, from the nearest frames."""
        if fps == self.fps:
            return self
        ticks = np.arange(max(1, round(self.seconds * fps)))
        frames = np.minimum(np.rint(ticks * (self.fps / fps)).astype(int), len(self) - 1)
        return Keypoints(self.xy[frames], self.confidence[frames], self.layout, fps)

    def to_layout(self, layout: Layout | str | Sequence[str]) -> "Keypoints":
        """Convert by point name. Points that are neither there nor derivable come out as missing."""
        layout = get_layout(layout)
        if layout == self.layout:
            return self
        nearest, absent, derived = _conversion(self.layout, layout)
        xy, confidence = self.xy.take(nearest, axis=1), self.confidence.take(nearest, axis=1)
        xy[:, absent], confidence[:, absent] = np.nan, 0
        for position, sources in derived:
            xy[:, position] = self.xy[:, sources].mean(axis=1)
            confidence[:, position] = self.confidence[:, sources].min(axis=1)
        return Keypoints(xy, confidence, layout, self.fps)

    def mirrored(self, axis: float = 0.0) -> "Keypoints":
        """Reflect about the line x = `axis`, and swap left and right points."""
        xy = self.xy.take(self.layout.twins, axis=1)
        xy[..., 0] = 2 * axis - xy[..., 0]
        return Keypoints(xy, self.confidence.take(self.layout.twins, axis=1), self.layout, self.fps)

    def to_row(self) -> dict[str, Any]:
        """The value of a corpus's `keypoints` column."""
        buffer = io.BytesIO()
        np.save(buffer, np.dstack([self.xy, self.confidence]))
        return {"npy": buffer.getvalue(), "layout": self.layout.name, "fps": self.fps}

    @classmethod
    def from_row(cls, value: Mapping[str, Any]) -> "Keypoints":
        """The clip in a corpus's `keypoints` column."""
        layout, data = get_layout(str(value["layout"])), bytes(value["npy"])
        # The layout gives the shape, so the header is skipped: parsing it takes longer than all the rest.
        header_length = 10 + int.from_bytes(data[8:10], "little")
        values = np.frombuffer(data, "<f4", offset=header_length).reshape(-1, len(layout), 3)
        return cls(values[..., :2], values[..., 2], layout, float(value["fps"]))

    def save(self, path: str | Path, **notes: Any) -> None:
        """Write an .npz file that says its own layout and frame rate."""
        with whole_file(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez(
                file, keypoints=self.xy, confidence=self.confidence, layout=self.layout.name, fps=self.fps, **notes
            )


@lru_cache(maxsize=256)
def _conversion(source: Layout, target: Layout) -> tuple[np.ndarray, np.ndarray, list[tuple[int, list[int]]]]:
    sources = [source.sources_of(point) for point in target.points]
    if not any(sources):
        raise SignscribeError(f"The layouts {source} and {target} have no point in common.")
    return (
        np.array([found[0] if found else 0 for found in sources]),
        np.flatnonzero([not found for found in sources]),
        [(position, found) for position, found in enumerate(sources) if len(found) > 1],
    )
