"""Frames of a video file or a folder of pictures: upright, with square pixels, and timed by their timestamps."""

import io
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from signscribe import limits
from signscribe.errors import SignscribeError
from signscribe.video.sources import frame_files

LazyFrame = tuple[float, Callable[[], np.ndarray]]
"""A frame's time in seconds, and a function that converts it, so that skipped frames cost only their decoding."""

# Playlists and the like are left out: they would make FFmpeg open other files or addresses.
_FORMATS = "mov,avi,mpegts,matroska,mpeg,asf,flv,gif"
_TIME_TOLERANCE = 1e-3


class NoFramesError(SignscribeError):
    """A video, or the stretch that was asked for, shows nothing."""


@dataclass(frozen=True)
class VideoInfo:
    frames: int
    fps: float
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Video:
    """A video, or its stretch from `start` to `end` seconds. `folder_fps` is the rate of a folder or array."""

    source: Path | bytes | np.ndarray
    start: float | None = None
    end: float | None = None
    folder_fps: float = 25.0
    name: str = ""

    def __str__(self) -> str:
        return self.name or (str(self.source) if isinstance(self.source, Path) else "the video")

    @property
    def is_pictures(self) -> bool:
        return isinstance(self.source, np.ndarray) or (isinstance(self.source, Path) and self.source.is_dir())

    def seconds(self) -> float:
        """The length, from the header where there is one."""
        if declared := self.declared_seconds():
            return declared
        info = self.info()
        return info.frames / info.fps

    def declared_seconds(self) -> float:
        """The whole file's length as its header has it, or 0 if there is none or this is only a stretch."""
        if self.is_pictures or self.start is not None or self.end is not None:
            return 0.0
        with self._opened() as container:
            stream = container.streams.best("video") if container.streams.video else None
            return float(stream.duration * stream.time_base) if stream is not None and stream.duration else 0.0

    def info(self, max_seconds: float = limits.MAX_RECORDING_SECONDS) -> VideoInfo:
        """Decode every frame, so that the count and rate are true whatever the header declares."""
        frames = self._timed_frames(max_seconds)
        first_time, convert = next(frames)
        height, width = convert().shape[:2]
        times = [first_time, *(time for time, _ in frames)]
        span = times[-1] - times[0]
        return VideoInfo(len(times), (len(times) - 1) / span if span > 0 else self.folder_fps, width, height)

    def frames(
        self, fps: float, max_seconds: float = limits.MAX_RECORDING_SECONDS, origin: float | None = None
    ) -> Iterator[np.ndarray]:
        """RGB pictures (height, width, 3), `fps` to the second: for each tick, the frame nearest in time.

        A frame that serves several ticks is yielded as the same object each time. The ticks count from the time
        `origin`, by default that of the first frame.
        """
        frames = self._timed_frames(max_seconds)
        first, convert = next(frames)
        origin = first if origin is None else origin
        previous, gap, tick = first - origin, 0.0, 0
        for time, next_convert in chain(frames, [(math.inf, convert)]):
            if math.isfinite(time):
                gap = time - origin - previous
                reach = previous + gap / 2 + 1e-6
            else:
                reach = max(previous + gap - _TIME_TOLERANCE, 1e-6)
            picture = convert() if tick < reach * fps else None
            while picture is not None and tick < reach * fps:
                yield picture
                tick += 1
            previous, convert = time - origin, next_convert

    def _timed_frames(self, max_seconds: float = limits.MAX_RECORDING_SECONDS) -> Iterator[LazyFrame]:
        start, end = self.start or 0.0, math.inf if self.end is None else self.end
        latest = -math.inf
        for time, convert in self._pictures(max_seconds) if self.is_pictures else self._decoded(max_seconds):
            if time >= end - _TIME_TOLERANCE:
                break
            if time >= start - _TIME_TOLERANCE:
                limits.check_limit(self, "the length in seconds", time - start, max_seconds)
                latest = max(latest, time)
                yield latest, convert
        if latest == -math.inf:
            stretch = "" if self.start is None and self.end is None else f" between {start:g} and {end:g} seconds"
            raise NoFramesError(f"{self}: there are no frames{stretch}.")

    def _check_length(self, seconds: float, max_seconds: float) -> None:
        length = min(seconds, self.end or math.inf) - (self.start or 0)
        limits.check_limit(self, "the length in seconds", length, max_seconds)

    def _pictures(self, max_seconds: float) -> Iterator[LazyFrame]:
        if isinstance(self.source, np.ndarray):
            yield from ((i / self.folder_fps, partial(np.asarray, frame)) for i, frame in enumerate(self.source))
            return
        assert isinstance(self.source, Path)
        files = frame_files(self.source)
        self._check_length(len(files) / self.folder_fps, max_seconds)
        size = _read_picture(files[0]).shape if files else None
        for index, path in enumerate(files):
            yield index / self.folder_fps, partial(_read_picture, path, size)

    def _decoded(self, max_seconds: float) -> Iterator[LazyFrame]:
        import av

        with self._opened() as container:
            if not container.streams.video:
                raise SignscribeError(f"{self}: the file has no video track.")
            stream = container.streams.best("video")
            codec = stream.codec_context
            if codec is None:
                raise SignscribeError(f"{self}: its video codec is not supported. Convert it to H.264.")
            limits.check_limit(self, "the pixels in a frame", codec.width * codec.height, limits.MAX_FRAME_PIXELS)
            self._check_length((container.duration or 0) / av.time_base, max_seconds)
            codec.options = {"max_pixels": str(limits.MAX_FRAME_PIXELS)}
            origin, step = (
                float((stream.start_time or 0) * stream.time_base),
                1 / float(stream.guessed_rate or self.folder_fps),
            )
            pixel_aspect = float(stream.sample_aspect_ratio or 1)
            # AVI stores no presentation times, and FFmpeg's guesses come in decoding order.
            timed_by_decoding = container.format.name == "avi"
            time = -step
            for frame in _deinterlaced(self._from_start(container, stream), stream):
                stamp = frame.dts if timed_by_decoding else frame.pts
                time = time + step if stamp is None else float(stamp * frame.time_base) - origin
                yield time, partial(_upright_rgb, frame, pixel_aspect)

    def _from_start(self, container: Any, stream: Any) -> Iterator[Any]:
        """Decoded frames from some point before `start`."""
        first_pts, margin = stream.start_time or 0, 1.0
        # Transport streams have no index, and a seek may pass the last key frame before its target.
        while self.start and self.start > 1:
            target = max(self.start - margin, -1)
            container.seek(first_pts + int(target / stream.time_base), stream=stream)
            frames = self._to_end(container, stream)
            first = next(frames, None)
            if target < 0 or (first is not None and (first.pts or 0) <= first_pts + self.start / stream.time_base):
                return chain([] if first is None else [first], frames)
            margin *= 4
        return self._to_end(container, stream)

    def _to_end(self, container: Any, stream: Any) -> Iterator[Any]:
        import av

        reached = None
        for packet in container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                reached = max(reached or 0.0, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index == stream.index:
                yield from packet.decode()
        declared = (container.duration or 0) / av.time_base
        if reached is not None and reached < 0.95 * declared - 1:
            raise SignscribeError(
                f"{self}: it breaks off after {reached:.1f} of {declared:.1f} seconds. It may be only partly copied."
            )

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import av

        if isinstance(self.source, Path):
            limits.check_file(self.source, limits.MAX_VIDEO_BYTES)
        file = io.BytesIO(self.source) if isinstance(self.source, bytes) else str(Path(str(self.source)).absolute())
        try:
            with av.open(file, options={"format_whitelist": _FORMATS}) as container:
                yield container
        except av.FFmpegError as error:
            raise SignscribeError(
                f"{self}: not a readable video ({error.strerror}). It may be damaged or only partly copied."
            ) from None


def _deinterlaced(frames: Iterable[Any], stream: Any) -> Iterator[Any]:
    import av.filter

    graph = None
    for frame in chain(frames, [None]):
        if graph is None and frame is not None and frame.interlaced_frame:
            graph = av.filter.Graph()
            source = graph.add_buffer(
                width=frame.width, height=frame.height, format=frame.format, time_base=stream.time_base
            )
            graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink")).configure()
        if graph is not None:
            graph.push(frame)
            try:
                while True:
                    yield graph.pull()
            except (av.BlockingIOError, av.EOFError):
                continue
        elif frame is not None:
            yield frame


def _upright_rgb(frame: Any, pixel_aspect: float) -> np.ndarray:
    picture = frame.to_ndarray(format="rgb24", width=max(1, round(frame.width * pixel_aspect)), height=frame.height)
    return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))


def _read_picture(path: Path, expected_shape: tuple[int, ...] | None = None) -> np.ndarray:
    try:
        with Image.open(path) as image:
            limits.check_limit(path, "the pixels in a frame", image.width * image.height, limits.MAX_FRAME_PIXELS)
            picture = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise SignscribeError(f"{path}: not a readable picture ({error}).") from None
    if expected_shape not in (None, picture.shape):
        raise SignscribeError(f"{path}: its size differs from that of the folder's first frame.")
    return picture
