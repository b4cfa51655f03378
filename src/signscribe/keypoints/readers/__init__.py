"""Readers of keypoint files, chosen by what the path is."""

from pathlib import Path

from signscribe.errors import SignscribeError
from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.readers.arrays import ArrayFormat, read_array_file
from signscribe.keypoints.readers.landmark_table import read_landmark_table
from signscribe.keypoints.readers.openpose import read_openpose
from signscribe.keypoints.readers.pose_file import read_pose_file
from signscribe.limits import MAX_ARRAY_BYTES, check_file
from signscribe.video import IMAGE_SUFFIXES, VIDEO_SUFFIXES

_READERS = {".npy": read_array_file, ".npz": read_array_file, ".pose": read_pose_file, ".parquet": read_landmark_table}
KEYPOINT_SUFFIXES = frozenset(_READERS)


def is_video(path: Path) -> bool:
    """Whether `path` holds pictures, as opposed to keypoints. Anything else is an error."""
    if path.is_dir():
        has_pictures = False
        for entry in path.iterdir():
            if entry.name.endswith("_keypoints.json"):  # OpenPose often leaves its renderings beside these
                return False
            has_pictures = has_pictures or entry.suffix.lower() in IMAGE_SUFFIXES
        if not has_pictures and not any(path.glob("*.json")):
            raise SignscribeError(f"{path}: the folder holds neither pictures nor OpenPose files.")
        return has_pictures
    if not path.exists():
        raise SignscribeError(f"{path}: no such file or folder.")
    if path.suffix.lower() not in KEYPOINT_SUFFIXES | VIDEO_SUFFIXES:
        known = " ".join(sorted(KEYPOINT_SUFFIXES) + sorted(VIDEO_SUFFIXES))
        raise SignscribeError(f"{path}: unknown kind of input. Give a folder of frames or OpenPose files, or: {known}")
    return path.suffix.lower() in VIDEO_SUFFIXES


def read_keypoints(path: str | Path, arrays: ArrayFormat | None = None) -> Keypoints:
    """Read an OpenPose folder or a keypoint file. `arrays` supplies what the file does not say about itself."""
    path, arrays = Path(path), arrays or ArrayFormat()
    if is_video(path):
        raise SignscribeError(f"{path}: this is video. Get its keypoints with: signscribe extract keypoints")
    if path.is_dir():
        return read_openpose(path, arrays.fps)
    check_file(path, MAX_ARRAY_BYTES)
    try:
        return _READERS[path.suffix.lower()](path, arrays)
    except SignscribeError as error:
        error.args = (f"{path}: {error}",)
        raise


__all__ = ["KEYPOINT_SUFFIXES", "ArrayFormat", "is_video", "read_keypoints"]
