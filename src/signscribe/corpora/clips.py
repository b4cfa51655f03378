"""Reading one record's signing into the columns of a corpus."""

import hashlib
import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from signscribe import limits
from signscribe.corpora.records import Record
from signscribe.corpora.storage import npy_bytes, payload
from signscribe.errors import SignscribeError
from signscribe.keypoints import ArrayFormat, Keypoints, read_keypoints
from signscribe.keypoints.extraction import KeypointExtractor
from signscribe.keypoints.features import read_features
from signscribe.keypoints.readers import is_video
from signscribe.keypoints.signer import HANDS
from signscribe.video import Video, encode_video
from signscribe.video.squares import SquareReader


@dataclass(frozen=True)
class ClipReader:
    """Fills the input `columns`. Video becomes keypoints if there is an `extractor`, and is stored if not."""

    columns: tuple[str, ...]
    arrays: ArrayFormat
    extractor: KeypointExtractor | None = None
    flow: SquareReader | None = None

    def read(self, record: Record) -> tuple[dict[str, Any], dict[str, Any]]:
        """The record's row, and the facts about it that the summary needs."""
        if record.problem:
            raise SignscribeError(record.problem)
        if not record.text and not record.gloss:
            raise SignscribeError("it has neither text nor glosses")
        longest = max(len(text or "") for text in (record.text, record.gloss, *record.references))
        limits.check_limit("its label", "the number of characters", longest, limits.MAX_SENTENCE_CHARACTERS)
        references = [record.text, *record.references] if record.text else []
        row = {"id": record.id, "signer": record.signer, "text": record.text, "gloss": record.gloss}
        cells, facts = self._inputs(record) if self.columns else ({}, {})
        if cells:
            facts["digest"] = hashlib.sha1(payload(cells[self.columns[0]])).hexdigest()[:16]
        return row | {"references": references} | cells, facts

    def _inputs(self, record: Record) -> tuple[dict[str, Any], dict[str, Any]]:
        given = record.source() if callable(record.source) else {}
        if "features" in self.columns:
            sources = given or {"features": record.source, "flow_features": record.flow_source}
            return self._features(record, [sources[column] for column in self.columns])
        source = given.get("keypoints") or given.get("video") or record.source
        if isinstance(source, Path) and is_video(source):
            source = Video(source, record.start, record.end, self.arrays.fps)
        elif isinstance(source, Path):
            source = self._keypoints(source, record)
        if not isinstance(source, Video):
            return _keypoint_cells(source)
        if self.extractor:
            return _keypoint_cells(self.extractor(source))
        cells, facts = _video_cells(source, record.id)
        return cells | {"flow": self.flow.flow_to_cache(source)} if self.flow else cells, facts

    def _keypoints(self, path: Path, record: Record) -> Keypoints:
        if record.start is None and record.end is None:
            return read_keypoints(path, self.arrays)
        recording = _read_recording(path, path.stat().st_ctime_ns, self.arrays)
        _check_end(record.end, recording.seconds)
        return recording.cut(record.start, record.end)

    def _features(self, record: Record, sources: list[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        if any(source is None for source in sources):
            raise SignscribeError("it has no flow features, and other clips do")
        first, last = (None if time is None else round(time * self.arrays.fps) for time in (record.start, record.end))
        streams = [read_features(source, slice(first, last)) for source in sources]
        if len({len(stream) for stream in streams}) > 1:
            raise SignscribeError(f"it has {len(streams[0])} frames of features and {len(streams[1])} of flow features")
        facts = {"seconds": len(streams[0]) / self.arrays.fps, "shape": "+".join(str(s.shape[1]) for s in streams)}
        return dict(zip(self.columns, map(npy_bytes, streams), strict=True)), facts


@lru_cache(maxsize=1)
def _read_recording(path: Path, changed: int, arrays: ArrayFormat) -> Keypoints:
    """Consecutive clips are mostly cut from one recording, which is then read once."""
    return read_keypoints(path, arrays)


def _check_end(end: float | None, seconds: float) -> None:
    if end is not None and end > seconds + 1:
        raise SignscribeError(f"it ends at {end:g} s, but the recording ends at {seconds:.2f} s. Times are in seconds.")


def _keypoint_cells(clip: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    limits.check_limit("the clip", "the length in seconds", clip.seconds, limits.MAX_CLIP_SECONDS)
    if not clip.confidence.any():
        raise SignscribeError("nobody is in view in any frame")
    facts: dict[str, Any] = {"seconds": clip.seconds, "shape": clip.layout.name, "frames": len(clip)}
    if any(hand in clip.layout.parts for hand in HANDS):
        facts["hands"] = [int(np.count_nonzero(clip.seen(hand))) for hand in HANDS]
    return {"keypoints": clip.to_row()}, facts


def _video_cells(video: Video, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """A whole file is stored as it is, a folder of frames losslessly, and a stretch of a file at high quality."""
    whole_file = video.start is None and video.end is None and not video.is_pictures
    if whole_file and isinstance(video.source, Path):
        limits.check_file(video.source, limits.MAX_STORED_CLIP_BYTES)
    info = video.info(limits.MAX_CLIP_SECONDS)
    seconds = info.frames / info.fps
    _check_end(video.end, (video.start or 0) + seconds)
    if isinstance(video.source, bytes):
        data, suffix = video.source, Path(video.name).suffix
    elif whole_file and isinstance(video.source, Path):
        data, suffix = video.source.read_bytes(), video.source.suffix.lower()
    else:
        buffer = io.BytesIO()
        encode_video(video.frames(info.fps), info.fps, buffer, lossless=video.is_pictures)
        data, suffix = buffer.getvalue(), ".mp4"
        limits.check_limit("the clip", "the size in bytes", len(data), limits.MAX_STORED_CLIP_BYTES)
    return {"video": {"bytes": data, "path": name.replace("/", "_") + suffix}}, {"seconds": seconds}
