"""Keypoints from video with MediaPipe's Holistic landmarker, which only ever runs in a guarded worker."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from signscribe.errors import SetupError, SignscribeError, require_extra
from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.layouts import LAYOUTS, Layout
from signscribe.limits import MAX_CLIP_SECONDS, MAX_FPS, check_limit
from signscribe.video import Video
from signscribe.video.decoding import NoFramesError
from signscribe.workers import in_worker, parallel_map

LANDMARKER_REPOSITORY = "litert-community/MediaPipe-HolisticLandmarker"
LANDMARKER_FILE = "holistic_landmarker.task"
DEFAULT_FPS = 12.0
_RESULT_FIELDS = {"body": "pose", "face": "face", "left_hand": "left_hand", "right_hand": "right_hand"}
_TICKS_IN_STRETCH = 360


class _Stretch(NamedTuple):
    video: Video
    origin: float | None = None
    ticks: int | None = None
    """The last stretch of a video has as many as there are."""


@dataclass(frozen=True)
class KeypointExtractor:
    """Finds the body, the hands and, if asked, the face, in `fps` frames of each second of video."""

    landmarker: Path
    fps: float = DEFAULT_FPS
    face: bool = False

    @classmethod
    def create(
        cls, landmarker: str | Path | None = None, fps: float = DEFAULT_FPS, face: bool = False
    ) -> "KeypointExtractor":
        """Use the model file `landmarker`, else the one in SIGNSCRIBE_LANDMARKER, else Google's from the Hub."""
        require_extra("mediapipe", "video", "Finding keypoints in video")
        if not 0 < fps <= MAX_FPS:
            raise SignscribeError(f"The frame rate must lie above 0 and at most at {MAX_FPS}, not at {fps}.")
        path = Path(landmarker or os.environ.get("SIGNSCRIBE_LANDMARKER") or _download_landmarker()).expanduser()
        if not path.is_file():
            raise SignscribeError(f"{path}: no such landmarker file.")
        return cls(path.absolute(), fps, face)

    @property
    def layout(self) -> Layout:
        return LAYOUTS["holistic" if self.face else "holistic75"]

    def __call__(self, video: Video | str | Path, max_seconds: float = MAX_CLIP_SECONDS) -> Keypoints:
        return next(self.extract_all([video], max_seconds))

    def extract_all(
        self, videos: Iterable[Video | str | Path], max_seconds: float = MAX_CLIP_SECONDS
    ) -> Iterator[Keypoints]:
        """Yield each video's keypoints in order, using every core. The picture's height is the unit."""
        opened = (video if isinstance(video, Video) else Video(Path(video)) for video in videos)
        stretches = (stretch for video in opened for stretch in self._stretches(video, max_seconds))
        frames: list[np.ndarray] = []
        for found, is_last in parallel_map(partial(self._extract, max_seconds), stretches, pool="keypoint extraction"):
            frames.append(found)
            if is_last:
                yield self.keypoints(np.concatenate(frames))
                frames = []

    def _stretches(self, video: Video, max_seconds: float) -> list[_Stretch]:
        """A long recording is shared among the workers. Each stretch but the last has a fixed number of ticks."""
        seconds = video.declared_seconds()
        check_limit(video, "the length in seconds", seconds, max_seconds)
        step = _TICKS_IN_STRETCH / self.fps
        starts = [index * step for index in range(int(seconds / step))]
        if len(starts) < 2:
            return [_Stretch(video)]
        fixed = [
            _Stretch(replace(video, start=start, end=start + step), start, _TICKS_IN_STRETCH) for start in starts[:-1]
        ]
        return [*fixed, _Stretch(replace(video, start=starts[-1]), starts[-1])]

    def _extract(self, max_seconds: float, stretch: _Stretch) -> tuple[np.ndarray, bool]:
        frames: list[np.ndarray] = []
        previous = None
        # A landmarker tracks from frame to frame and its clock cannot restart, so each stretch gets its own.
        # In a screen recording, a stretch may have no frame of its own.
        with self.open_landmarker() as landmarker, suppress(*() if stretch.origin is None else [NoFramesError]):
            for picture in stretch.video.frames(self.fps, max_seconds, stretch.origin):
                frames.append(frames[-1] if picture is previous else self.detect(landmarker, picture, len(frames)))
                previous = picture
        found = np.stack(frames or [np.zeros((len(self.layout), 3), np.float32)])
        ticks = np.arange(stretch.ticks or len(found))
        return found.take(ticks, axis=0, mode="clip"), stretch.ticks is None

    def detect(self, landmarker: Any, picture: np.ndarray, tick: int) -> np.ndarray:
        """(points, 3): x, y and confidence."""
        mediapipe = _import_mediapipe()
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, np.ascontiguousarray(picture))
        points = self._points(landmarker.detect_for_video(image, round(1000 * tick / self.fps)))
        points[:, 0] *= picture.shape[1] / picture.shape[0]
        return points

    def keypoints(self, values: np.ndarray) -> Keypoints:
        return Keypoints.create(values[..., :2], self.layout, self.fps, values[..., 2])

    def open_landmarker(self) -> Any:
        assert in_worker(), "outside a worker, MediaPipe would send usage reports"
        mediapipe = _import_mediapipe()
        vision = mediapipe.tasks.vision
        options = vision.HolisticLandmarkerOptions(
            base_options=mediapipe.tasks.BaseOptions(model_asset_path=str(self.landmarker)),
            running_mode=vision.RunningMode.VIDEO,
            min_face_detection_confidence=0.5 if self.face else 1.0,  # there is no other switch for the face
        )
        try:
            return vision.HolisticLandmarker.create_from_options(options)
        except (RuntimeError, ValueError) as error:
            raise SetupError(f"{self.landmarker}: not a MediaPipe Holistic landmarker ({error}).") from None
        except OSError as error:
            raise _missing_libraries(error) from None

    def _points(self, result: Any) -> np.ndarray:
        """(points, 3): fractions of the picture, and confidence."""
        values = np.zeros((len(self.layout), 3), np.float32)
        for part, indices in self.layout.parts.items():
            # Some bundles append iris points to the face.
            if landmarks := getattr(result, f"{_RESULT_FIELDS[part]}_landmarks")[: len(indices)]:
                values[indices] = [(p.x, p.y, p.visibility if part == "body" else 1.0) for p in landmarks]
        return values


@cache
def _import_mediapipe() -> Any:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # its native code logs some 80 lines a clip
    try:
        import mediapipe
    except ImportError as error:
        raise _missing_libraries(error) from None
    return mediapipe


def _missing_libraries(error: Exception) -> SetupError:
    return SetupError(
        f"MediaPipe cannot start ({error}). On Debian or Ubuntu, run: apt install libgl1 libegl1 libgles2 libglib2.0-0"
    )


def _download_landmarker() -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(LANDMARKER_REPOSITORY, LANDMARKER_FILE)
    try:
        return cached if isinstance(cached, str) else hf_hub_download(LANDMARKER_REPOSITORY, LANDMARKER_FILE)
    except OSError as error:
        raise SetupError(
            f"MediaPipe's model could not be downloaded ({type(error).__name__}). Fetch {LANDMARKER_FILE} from the "
            f"Hub repository {LANDMARKER_REPOSITORY}, and name it with --landmarker or SIGNSCRIBE_LANDMARKER."
        ) from None
