"""From a video, a keypoint file, an array or a corpus row to a keypoint model's input."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from signscribe.errors import SignscribeError
from signscribe.keypoints import LAYOUTS, ArrayFormat, Keypoints, Layout, get_layout, signer
from signscribe.keypoints.activity import movement
from signscribe.keypoints.augmentation import distort, mirror_some, reframe, warp_time
from signscribe.keypoints.descriptions import describe_parts, describe_whole
from signscribe.keypoints.extraction import KeypointExtractor
from signscribe.keypoints.normalization import PaperNormalization, normalize
from signscribe.keypoints.points import FACE, LEFT_HAND, RIGHT_HAND, UPPER_BODY, part_of
from signscribe.keypoints.readers import ARRAY_SUFFIXES, blocks_of, is_video, read_blocks
from signscribe.keypoints.readers.arrays import blocks_of_array
from signscribe.keypoints.sampling import fractional_indices, frame_skip_indices
from signscribe.keypoints.segmentation import LONGER_THAN_TRAINED
from signscribe.limits import MAX_CLIP_SECONDS, check_limit
from signscribe.processing.inputs import Inputs, describe, stored_video
from signscribe.video import Video

Part = Literal["body", "hands", "face"]
_POINTS = {"body": UPPER_BODY, "hands": LEFT_HAND + RIGHT_HAND, "face": FACE}
_STILL = 0.25
NO_MOVEMENT = "Nobody is signing: the hands are at rest."


class KeypointInputs(Inputs, ArrayFormat):
    """The defaults are those of Ko et al. `layout`, `fps`, `aspect` and `third_channel` also describe bare arrays."""

    kind: Literal["keypoints"] = "keypoints"
    layout: str = "openpose137"
    parts: tuple[Part, ...] = Field(("body", "hands", "face"), min_length=1)
    normalization: Literal[PaperNormalization, "signer", "parts"] = "object_2d"
    sampling: Literal["frame_skip", "fractional"] = "frame_skip"
    num_frames: PositiveInt = 50
    frames_per_second: PositiveFloat | None = None
    """If set, longer clips get more frames, and `num_frames` is the least that any clip gets."""
    least_extraction_fps: float = Field(default=0.0, ge=0)
    """Videos are looked at this often even if fewer frames are read, so that short clips still fill `num_frames`."""
    trim: bool = False
    """Drop the frames before the first hand appears and after the last one leaves."""
    mirror: bool = False
    """Treat a clip and its mirror image alike. Needs the normalisation `signer` or `parts`."""
    distortion: float = Field(0.0, ge=0, le=3)
    """The strength of time warping and spatial augmentation. Needs the normalisation `signer` or `parts`."""
    time_warp: float | None = Field(default=None, ge=0, le=3)
    """The strength of time warping, if it is not to be `distortion`."""
    picture_height: bool = False
    """With the normalisation `parts` and no body points, let the hands' height in the picture stand in for them."""
    usual_frame: tuple[float, PositiveFloat] | None = None
    steps_per_gloss: PositiveInt = 1
    source_fps: PositiveFloat = 25.0
    """The rate of folders and Parquet files, which do not say theirs. `fps` is lower if keypoints were extracted."""
    shortest_seconds: float = 0.0
    longest_seconds: float | None = None
    least_movement: float = 0.0
    """Hands that move less than this, and so less than in 99% of the training clips, are at rest."""

    def model_post_init(self, context: Any) -> None:
        if (self.mirror or self.distortion) and not self.is_centred:
            raise SignscribeError(
                "mirror and distortion need normalization: signer or parts. Set mirror=false and distortion=0"
            )

    @property
    def is_centred(self) -> bool:
        return self.normalization in ("signer", "parts")

    @property
    def extraction_fps(self) -> float:
        return max(self.frames_per_second or self.fps, self.least_extraction_fps)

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
        seconds, movements, frames = [], [], []
        for row in rows:
            clip = Keypoints.from_row(row["keypoints"])
            layouts[clip.layout.name] += 1
            rates[clip.fps] += 1
            found = seen.setdefault(clip.layout.name, set())
            found.update(part for part in clip.layout.parts if part not in found and clip.seen(part).any())
            seconds.append((signer.trim_to_signing(clip) if self.trim else clip).seconds)
            movements.append(movement(clip))
            if self.picture_height and "body" not in found.intersection(self.parts):
                origin, unit = signer.signer_frame(clip.to_layout("hands") if found & {*signer.HANDS} else clip)
                frames += [(origin[1], unit)] if np.isfinite(unit) else []
        everywhere = set.intersection(*({"hands" if p in signer.HANDS else p for p in ps} for ps in seen.values()))
        parts = tuple(part for part in self.parts if part in everywhere)
        if not parts:
            raise SignscribeError(
                f"The recipe reads {', '.join(self.parts)}, but the corpus ({', '.join(layouts)}) shows only "
                f"{', '.join(sorted(everywhere)) or 'nothing in common'}. Change the setting parts."
            )
        found_out = {"layout": layouts.most_common(1)[0][0], "fps": rates.most_common(1)[0][0], "parts": parts}
        least = min(_STILL, 0.7 * float(np.quantile(movements, 0.01, method="lower")))
        extremes = {"shortest_seconds": min(seconds), "longest_seconds": max(seconds), "least_movement": least}
        usual = tuple(np.median(frames, axis=0).tolist()) if frames and parts == ("hands",) else None
        return self.model_copy(update=found_out | extremes | {"usual_frame": usual})

    def model_settings(self) -> dict[str, Any]:
        features = self._features(np.ones((1, len(self.points), 2), np.float32), np.zeros(1, int), np.ones((1, 2)))
        sizes = {part: values.shape[1] for part, values in features.items()}
        by_part = {"part_sizes": sizes, "mirror_views": self.mirror}
        return {"input_size": sum(sizes.values())} | (by_part if self.normalization == "parts" else {})

    def load(self, sources: Sequence[Any], **options: Any) -> list[Keypoints]:
        recordings = zip(self.open(sources, **options), sources, strict=True)
        return [self.prepare(blocks, describe(source)) for blocks, source in recordings]

    def open(
        self,
        sources: Sequence[Any],
        landmarker: str | Path | None = None,
        max_seconds: float = MAX_CLIP_SECONDS,
        **array_format: Any,
    ) -> Iterator[Iterator[Keypoints]]:
        """Each source's points as they are, in blocks of frames."""
        arrays = self.array_format(**array_format)
        recordings = arrays.model_copy(update={"fps": array_format.get("fps", self.source_fps)})
        opened = [_open(source, arrays, recordings) for source in sources]
        videos = [item for item in opened if isinstance(item, Video)]
        extracted = self.extractor(landmarker).extract_all(videos, max_seconds) if videos else iter([])
        return (blocks_of(next(extracted)) if isinstance(item, Video) else item for item in opened)

    def array_format(self, **given: Any) -> ArrayFormat:
        """How a bare array is read: as the training corpus's were, unless told otherwise."""
        if "layout" in given:
            given["layout"] = get_layout(given["layout"]).name
        return ArrayFormat.parse({key: getattr(self, key) for key in ArrayFormat.model_fields} | given)

    def extractor(self, landmarker: str | Path | None) -> KeypointExtractor:
        """One that finds only the frames and parts that the model reads."""
        return KeypointExtractor.create(landmarker, self.extraction_fps, face="face" in self.parts)

    def encode(self, loaded: Keypoints, rng: np.random.Generator | None = None) -> dict[str, np.ndarray]:
        return self.encode_all([loaded], rng)[0]

    def encode_all(
        self, loaded: Sequence[Keypoints], rng: np.random.Generator | None = None, steps: Sequence[int] | None = None
    ) -> list[dict[str, np.ndarray]]:
        if not loaded:
            return []
        counts = np.array([self.frames_read(clip) for clip in loaded])
        warp = self.distortion if self.time_warp is None else self.time_warp
        if rng is not None and warp:
            counts = np.rint(counts * np.exp(warp * rng.uniform(-0.2, 0.2, len(loaded)))).astype(int)
        counts = np.maximum(counts, self.steps_per_gloss * np.array(steps or 0)).clip(1)
        if rng is not None and warp:
            chosen = warp_time(np.array([len(clip) for clip in loaded]), counts, warp, rng)
        else:
            sample = frame_skip_indices if self.sampling == "frame_skip" else fractional_indices
            chosen = [sample(len(clip), count, rng) for clip, count in zip(loaded, counts, strict=True)]
        xy = np.concatenate([clip.xy.take(frames, axis=0) for clip, frames in zip(loaded, chosen, strict=True)])
        owner = np.repeat(np.arange(len(loaded)), counts)
        heights = np.array([(c.height, c.scale) if isinstance(c, signer.CentredClip) else (0, 1) for c in loaded])
        if rng is not None and self.distortion and self.usual_frame:
            heights = reframe(heights, self.distortion, rng)
        if rng is not None and self.mirror:
            xy = mirror_some(xy, owner, self.points, rng)
        if rng is not None and self.distortion:
            xy = distort(xy, owner, self.points, self.distortion, rng)
        features = np.concatenate(list(self._features(xy, owner, heights).values()), axis=1)
        return [{"input_features": own} for own in np.split(features, counts.cumsum()[:-1])]

    def frames_read(self, loaded: Keypoints) -> int:
        return max(self.num_frames, round(loaded.seconds * (self.frames_per_second or 0)))

    def reason_to_decline(self, loaded: Keypoints) -> str | None:
        if not signer.signing_frames(loaded).any():
            return signer.NO_HANDS
        return NO_MOVEMENT if self.least_movement and movement(loaded) < self.least_movement else None

    def is_too_long(self, seconds: float) -> bool:
        return self.longest_seconds is not None and seconds > LONGER_THAN_TRAINED * self.longest_seconds + 0.2

    def caution(self, loaded: Keypoints) -> str | None:
        if not self.is_too_long(loaded.seconds):
            return None
        return (
            f"The clip lasts {loaded.seconds:.1f} s and the longest in training lasted {self.longest_seconds:.1f} s. "
            "All of it was read as one sentence."
        )

    def check_layout(self, layout: Layout, name: str) -> None:
        if absent := _absent_parts(layout, self.points):
            raise SignscribeError(
                f"{name}: its layout {layout} has none of the {' or '.join(absent)} points that the model reads. "
                f"The model was trained on the layout {get_layout(self.layout)}."
            )

    def prepare(self, blocks: Iterable[Keypoints], name: str) -> Keypoints:
        """One clip from its blocks, with the work done that is the same for every draw."""
        converted, seconds = [], 0.0
        for block in blocks:
            self.check_layout(block.layout, name)
            check_limit(name, "the length in seconds", seconds := seconds + block.seconds, MAX_CLIP_SECONDS)
            converted.append(block.to_layout(self.points))
        clip = Keypoints.joined(converted)
        if self.sampling == "frame_skip":  # what the formula cuts off depends on the number of frames
            clip = clip.at_rate(self.fps)
        if self.trim:
            clip = signer.trim_to_signing(clip)
        if not self.is_centred:
            return clip
        return signer.centred(clip, self.mirror, self.normalization == "parts", self.usual_frame)

    def _features(self, xy: np.ndarray, owner: np.ndarray, heights: np.ndarray) -> dict[str, np.ndarray]:
        if self.normalization == "parts":
            return describe_parts(xy, owner, self.points, heights[owner])
        if self.normalization == "signer":
            return {"all": describe_whole(xy, owner, self.points)}
        return {"all": normalize(xy, self.points.parts.values(), self.normalization)}


def _open(source: Any, arrays: ArrayFormat, recordings: ArrayFormat) -> Iterator[Keypoints] | Video:
    if isinstance(source, Keypoints | Video):
        return source if isinstance(source, Video) else blocks_of(source)
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if is_video(path):
            return Video(path, folder_fps=recordings.fps)
        return read_blocks(path, arrays if path.suffix.lower() in ARRAY_SUFFIXES else recordings)
    if not isinstance(source, Mapping):
        return blocks_of_array(source, arrays)
    if "npy" in source:
        return blocks_of(Keypoints.from_row(source))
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
