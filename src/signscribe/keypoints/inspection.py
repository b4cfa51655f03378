"""`inspect`: what an input holds."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from signscribe.errors import SetupError, SignscribeError
from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.drawing import draw_alone, draw_over
from signscribe.keypoints.extraction import DEFAULT_FPS, KeypointExtractor
from signscribe.keypoints.readers import ArrayFormat, is_video, read_keypoints
from signscribe.keypoints.readers.arrays import UnnamedLayoutError
from signscribe.keypoints.signer import NO_HANDS, signing_frames
from signscribe.limits import MAX_RECORDING_SECONDS
from signscribe.outputs import check_free_file, whole_file
from signscribe.video import Video, encode_video

_PICTURE_SUFFIXES, _VIDEO_SUFFIXES = (".png", ".jpg", ".jpeg"), (".mp4", ".mov", ".mkv", ".gif")
_SHEET_COLUMNS, _SHEET_ROWS, _THUMBNAIL = 4, 2, (480, 480)


def inspect(
    source: str | os.PathLike,
    render: str | os.PathLike | None = None,
    overwrite: bool = False,
    landmarker: str | Path | None = None,
    face: bool = False,
    **array_format: Any,
) -> dict[str, Any]:
    """The source's own `frames` and `fps`, its `layout`, and in what percentage of frames each part is `seen`.

    `render` names a video to draw the skeleton into, or a picture for eight frames of it.
    """
    path, arrays = Path(source), ArrayFormat.parse(array_format)
    if render is not None:
        check_free_file(Path(render), overwrite)
        if Path(render).suffix.lower() not in _PICTURE_SUFFIXES + _VIDEO_SUFFIXES:
            raise SignscribeError(
                f"{render}: the name must end in one of {' '.join(_VIDEO_SUFFIXES + _PICTURE_SUFFIXES)}"
            )
        if Path(render).resolve() == path.resolve():
            raise SignscribeError(f"{render}: drawing into the input itself would lose it. Choose another name.")
    if is_video(path):
        video = Video(path, folder_fps=arrays.fps)
        info = video.info()
        facts: dict[str, Any] = {"input": str(path), "kind": "video", **vars(info), "seconds": info.frames / info.fps}
        try:
            extractor = KeypointExtractor.create(landmarker, min(info.fps, 30 if render else DEFAULT_FPS), face)
        except SetupError as error:
            if render is not None:
                raise
            return facts | {"layout": None, "warning": f"No keypoints were looked for. {error}"}
        clip = extractor(video, MAX_RECORDING_SECONDS)
        pictures = draw_over(clip, video.frames(clip.fps))
    else:
        try:
            clip, assumed = read_keypoints(path, arrays), {}
        except UnnamedLayoutError as error:
            clip = read_keypoints(path, arrays.model_copy(update={"layout": error.likely}))
            assumed = {"warning": f"The layout {error.likely} is assumed from the number of points; see --layout."}
        facts = {"input": str(path), "kind": "keypoints", "frames": len(clip), "fps": clip.fps, "seconds": clip.seconds}
        facts, pictures = facts | assumed, draw_alone(clip)
    facts |= {"layout": clip.layout.name, "points": len(clip.layout)}
    facts["seen"] = {part: 100 * float(clip.seen(part).mean()) for part in clip.layout.parts}
    if not signing_frames(clip).any():
        facts["warning"] = NO_HANDS
    if render is not None:
        with whole_file(Path(render)) as scratch:
            _save(pictures, clip, scratch)
    return facts


def _save(pictures: Iterable[np.ndarray], clip: Keypoints, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix == ".gif":
        images = map(_thumbnail, pictures)
        next(images).save(path, save_all=True, append_images=images, duration=1000 / clip.fps, loop=0)
    elif suffix in _VIDEO_SUFFIXES:
        encode_video(pictures, clip.fps, path)
    else:
        frames = np.flatnonzero(clip.confidence.any(axis=1) | (not clip.confidence.any()))
        chosen = set(frames[np.linspace(0, len(frames) - 1, _SHEET_COLUMNS * _SHEET_ROWS).round().astype(int)].tolist())
        tiles = [_thumbnail(picture) for index, picture in enumerate(pictures) if index in chosen]
        (width, height), columns = tiles[0].size, min(len(tiles), _SHEET_COLUMNS)
        sheet = Image.new("RGB", (width * columns, height * -(-len(tiles) // columns)))
        for index, tile in enumerate(tiles):
            sheet.paste(tile, (index % columns * width, index // columns * height))
        sheet.save(path)


def _thumbnail(picture: np.ndarray) -> Image.Image:
    image = Image.fromarray(picture)
    image.thumbnail(_THUMBNAIL)
    return image
