"""From a video, a keypoint file, an array or a corpus row to a keypoint model's input."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from signscribe.errors import SignscribeError
from signscribe.keypoints import LAYOUTS, ArrayFormat, Keypoints, Layout, get_layout, read_keypoints, signer
from signscribe.keypoints.augmentation import distort, warp_time
from signscribe.keypoints.extraction import KeypointExtractor
from signscribe.keypoints.normalization import PaperNormalization, normalize
from signscribe.keypoints.points import FACE, LEFT_HAND, RIGHT_HAND, UPPER_BODY, part_of
from signscribe.keypoints.readers import is_video
from signscribe.keypoints.readers.arrays import from_array
from signscribe.keypoints.sampling import fractional_indices, frame_skip_indices
from signscribe.limits import MAX_CLIP_SECONDS, check_limit
from signscribe.processing.inputs import Inputs, describe, stored_video
from signscribe.video import Video

Part = Literal["body", "hands", "face"]
_POINTS = {"body": UPPER_BODY, "hands": LEFT_HAND + RIGHT_HAND, "face": FACE}
_LONGER_THAN_TRAINED = 1.25


class KeypointInputs(Inputs, ArrayFormat):
    """The defaults are those of Ko et al. `layout`, `fps`, `aspect` and `third_channel` also describe bare arrays."""

    kind: Literal["keypoints"] = "keypoints"
    layout: str = "openpose137"
    parts: tuple[Part, ...] = Field(("body", "hands", "face"), min_length=1)
    normalization: Literal[PaperNormalization, "signer"] = "object_2d"
    sampling: Literal["frame_skip", "fractional"] = "frame_skip"
    num_frames: PositiveInt = 50
    frames_per_second: PositiveFloat | None = None
    """If set, longer clips get more frames, and `num_frames` is the least that any clip gets."""
    trim: bool = False
    """Drop the frames before the first hand appears and after the last one leaves."""
    mirror: bool = False
    """Treat a clip and its mirror image alike. Needs the `signer` normalisation."""
    distortion: float = Field(0.0, ge=0, le=3)
    """The strength of time warping and spatial augmentation. Needs the `signer` normalisation."""
    source_fps: PositiveFloat = 25.0
    """The rate of folders and Parquet files, which do not say theirs. `fps` is lower if keypoints were extracted."""
    longest_seconds: float | None = None

    def model_post_init(self, context: Any) -> None:
        if (self.mirror or self.distortion) and self.normalization != "signer":
            raise SignscribeError("mirror and distortion need normalization: signer. Set mirror=false and distortion=0")

    @property
    def columns(self) -> list[str]:
        return ["keypoints"]

    @property
    def points(self) -> Layout:
        """The points that the model reads."""
        return _select(self.layout, self.parts)

    def fitted(self, rows: Iterable[Mapping[str, Any]]) -> Self:
        layouts: Counter[str] = Counter()
        rates: Counter[float] = Counter()
        seen: dict[str, set[str]] = {}
        longest = 0.0
        for row in rows:
            clip = Keypoints.from_row(row["keypoints"])
            layouts[clip.layout.name] += 1
            rates[clip.fps] += 1
            found = seen.setdefault(clip.layout.name, set())
            found.update(part for part in clip.layout.parts if part not in found and clip.seen(part).any())
            longest = max(longest, (signer.trim_to_signing(clip) if self.trim else clip).seconds)
        everywhere = set.intersection(*({"hands" if p in signer.HANDS else p for p in ps} for ps in seen.values()))
        parts = tuple(part for part in self.parts if part in everywhere)
        if not parts:
            raise SignscribeError(
                f"The recipe reads {', '.join(self.parts)}, but the corpus ({', '.join(layouts)}) shows only "
                f"{', '.join(sorted(everywhere)) or 'nothing in common'}. Change the setting parts."
            )
        found_out = {"layout": layouts.most_common(1)[0][0], "fps": rates.most_common(1)[0][0], "parts": parts}
        return self.model_copy(update=found_out | {"longest_seconds": longest})

    def model_settings(self) -> dict[str, Any]:
        return {"input_size": self._features(np.ones((1, len(self.points), 2), np.float32)).shape[1]}

    def load(
        self, sources: Sequence[Any], landmarker: str | Path | None = None, **array_format: Any
    ) -> list[Keypoints]:
        own_format = {key: getattr(self, key) for key in ArrayFormat.model_fields}
        if "layout" in array_format:
            array_format["layout"] = get_layout(array_format["layout"]).name
        arrays = ArrayFormat.parse(own_format | array_format)
        recordings = arrays.model_copy(update={"fps": array_format.get("fps", self.source_fps)})
        opened = [_open(source, arrays, recordings) for source in sources]
        if videos := [item for item in opened if isinstance(item, Video)]:
            extracted = self.extractor(landmarker).extract_all(videos)
            opened = [next(extracted) if isinstance(item, Video) else item for item in opened]
        return [self._prepare(clip, describe(source)) for clip, source in zip(opened, sources, strict=True)]

    def extractor(self, landmarker: str | Path | None) -> KeypointExtractor:
        """One that finds only the frames and parts that the model reads."""
        return KeypointExtractor.create(landmarker, self.frames_per_second or self.fps, face="face" in self.parts)

    def encode(self, loaded: Keypoints, rng: np.random.Generator | None = None) -> dict[str, np.ndarray]:
        count = max(self.num_frames, round(loaded.seconds * (self.frames_per_second or 0)))
        if rng is not None and self.distortion:
            clip = loaded[warp_time(len(loaded), count, self.distortion, rng)]
        else:
            sample = frame_skip_indices if self.sampling == "frame_skip" else fractional_indices
            clip = loaded[sample(len(loaded), count, rng)]
        # The hand that moves more is not always the dominant one, so both sides have to be learnt.
        if rng is not None and self.mirror and rng.random() < 0.3:
            clip = clip.mirrored()
        xy = distort(clip.xy, clip.layout, self.distortion, rng) if rng is not None and self.distortion else clip.xy
        return {"input_features": self._features(xy)}

    def reason_to_decline(self, loaded: Keypoints) -> str | None:
        return None if signer.signing_frames(loaded).any() else signer.NO_HANDS

    def caution(self, loaded: Keypoints) -> str | None:
        if self.longest_seconds is None or loaded.seconds <= _LONGER_THAN_TRAINED * self.longest_seconds + 0.2:
            return None
        return (
            f"The clip lasts {loaded.seconds:.1f} s and the longest in training lasted {self.longest_seconds:.1f} s. "
            "All of it was read as one sentence."
        )

    def _prepare(self, clip: Any, name: str) -> Keypoints:
        check_limit(name, "the length in seconds", clip.seconds, MAX_CLIP_SECONDS)
        if absent := _absent_parts(clip.layout, self.points):
            raise SignscribeError(
                f"{name}: its layout {clip.layout} has none of the {' or '.join(absent)} points that the model reads. "
                f"The model was trained on the layout {get_layout(self.layout)}."
            )
        clip = clip.to_layout(self.points)
        if self.sampling == "frame_skip":  # what the formula cuts off depends on the number of frames
            clip = clip.at_rate(self.fps)
        if self.trim:
            clip = signer.trim_to_signing(clip)
        if self.normalization == "signer":
            clip = signer.centre_on_signer(clip)
        return signer.make_right_handed(clip) if self.mirror else clip

    def _features(self, xy: np.ndarray) -> np.ndarray:
        if self.normalization == "signer":
            return signer.signer_features(xy, self.points)
        return normalize(xy, self.points.parts.values(), self.normalization)


def _open(source: Any, arrays: ArrayFormat, recordings: ArrayFormat) -> Keypoints | Video:
    if isinstance(source, Keypoints | Video):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if is_video(path):
            return Video(path, folder_fps=recordings.fps)
        return read_keypoints(path, arrays if path.suffix.lower() in (".npy", ".npz") else recordings)
    if not isinstance(source, Mapping):
        return from_array(source, arrays)
    if "npy" in source:
        return Keypoints.from_row(source)
    if source.get("keypoints") is not None:
        return _open(source["keypoints"], arrays, recordings)
    if source.get("video") is None:
        raise SignscribeError(f"{describe(source)}: this model reads keypoints or video, and the row has neither.")
    return _open(stored_video(source), arrays, recordings)


@lru_cache(maxsize=64)
def _select(layout_name: str, parts: tuple[Part, ...]) -> Layout:
    layout = get_layout(layout_name)
    wanted = dict(_POINTS)
    if layout.name not in LAYOUTS:  # in a user's own layout, points that we do not know count as body
        known = {point for named in LAYOUTS.values() for point in named.points}
        if not known.issuperset(layout.points):
            wanted["body"] = tuple(point for point in layout.points if part_of(point) == "body")
    points = [point for part in _POINTS if part in parts for point in wanted[part] if layout.sources_of(point)]
    if not points:
        raise SignscribeError(f"The layout {layout} has no usable points among {', '.join(parts)}.")
    return get_layout(points)


@lru_cache(maxsize=64)
def _absent_parts(given: Layout, needed: Layout) -> list[str]:
    obtainable = {part_of(point) for point in needed.points if given.sources_of(point)}
    return [part.replace("_", " ") for part in needed.parts if part not in obtainable]
