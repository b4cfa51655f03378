"""A video as small square frames and their flow, a few at a time."""

import io
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Literal

import numpy as np
from PIL import Image

from signscribe.limits import MAX_CLIP_SECONDS
from signscribe.video.decoding import Video
from signscribe.video.flow import FlowMethod, optical_flow

Fit = Literal["stretch", "crop"]
_CHUNK = 32


@dataclass(frozen=True, eq=False)
class Squares:
    """`rgb` is (time, size, size, 3) as uint8, and `flow` is that of `optical_flow`, with its last field repeated."""

    rgb: np.ndarray
    flow: np.ndarray | None

    def __len__(self) -> int:
        return len(self.rgb)

    @property
    def nbytes(self) -> int:
        return self.rgb.nbytes + (0 if self.flow is None else self.flow.nbytes)


@dataclass(frozen=True)
class SquareReader:
    fps: float = 25.0
    size: int = 256
    fit: Fit = "stretch"
    flow_method: FlowMethod | None = None

    def read(self, video: Video, cached_flow: bytes | None = None) -> Squares:
        chunks = list(self.chunks(video, cached_flow))
        flow = np.concatenate([chunk.flow for chunk in chunks if chunk.flow is not None]) if self.flow_method else None
        return Squares(np.concatenate([chunk.rgb for chunk in chunks]), flow)

    def chunks(self, video: Video, cached_flow: bytes | None = None) -> Iterator[Squares]:
        """Memory stays flat however long the video is. Flow that was cached with other settings is not used."""
        cached = self._matching(cached_flow)
        frames = map(self._square, video.frames(self.fps, MAX_CLIP_SECONDS))
        done, pending, flow = 0, list(islice(frames, _CHUNK + 1)), None
        while pending:
            rgb = np.stack(pending)  # with one frame of the next chunk, if there is one
            count = min(len(rgb), _CHUNK)
            if cached is not None:
                flow = cached[done : done + count]
            elif self.flow_method:
                fields = optical_flow(rgb, self.flow_method)
                if len(fields) < count:
                    still = np.zeros((1, *fields.shape[1:]), np.int8)
                    fields = np.concatenate([fields, (fields if len(fields) else still if flow is None else flow)[-1:]])
                flow = fields
            yield Squares(rgb[:count], flow)
            done, pending = done + count, [*pending[_CHUNK:], *islice(frames, _CHUNK)]

    def flow_to_cache(self, video: Video) -> bytes:
        """The value of a corpus's `flow` column: an .npz file that names these settings."""
        buffer = io.BytesIO()
        flow = np.concatenate([chunk.flow for chunk in self.chunks(video) if chunk.flow is not None])
        np.savez_compressed(buffer, flow=flow, settings=json.dumps(asdict(self)))
        return buffer.getvalue()

    def _matching(self, cached_flow: bytes | None) -> np.ndarray | None:
        if cached_flow is None or self.flow_method is None:
            return None
        with np.load(io.BytesIO(cached_flow)) as saved:
            return saved["flow"] if json.loads(str(saved["settings"])) == asdict(self) else None

    def _square(self, picture: np.ndarray) -> np.ndarray:
        height, width = picture.shape[:2]
        side = min(height, width)
        centre = ((width - side) // 2, (height - side) // 2, (width + side) // 2, (height + side) // 2)
        box = centre if self.fit == "crop" else None
        return np.asarray(
            Image.fromarray(picture).resize((self.size,) * 2, Image.Resampling.LANCZOS, box, reducing_gap=2)
        )
