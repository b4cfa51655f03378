"""Readers of keypoint files, chosen by what the path is."""

from collections.abc import Iterator
from pathlib import Path

from signscribe.errors import SignscribeError
from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.readers.arrays import ArrayFormat, read_array_blocks
from signscribe.keypoints.readers.blocks import block_slices
from signscribe.keypoints.readers.landmark_table import read_landmark_table
from signscribe.keypoints.readers.openpose import read_openpose
from signscribe.keypoints.readers.pose_file import read_pose_file
from signscribe.limits import MAX_ARRAY_BYTES, check_file
from signscribe.video import IMAGE_SUFFIXES, VIDEO_SUFFIXES

_READERS = {".pose": read_pose_file, ".parquet": read_landmark_table}
ARRAY_SUFFIXES = (".npy", ".npz")
KEYPOINT_SUFFIXES = frozenset([*_READERS, *ARRAY_SUFFIXES])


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
    return Keypoints.joined(list(read_blocks(Path(path), arrays or ArrayFormat())))


def read_blocks(path: Path, arrays: ArrayFormat) -> Iterator[Keypoints]:
    """What `read_keypoints` gives, in blocks. NumPy files are also read a block at a time."""
    if is_video(path):
        raise SignscribeError(f"{path}: this is video. Get its keypoints with: signscribe extract keypoints")
    if path.is_dir():
        yield from blocks_of(read_openpose(path, arrays.fps))
        return
    check_file(path, MAX_ARRAY_BYTES)
    try:
        reader = _READERS.get(path.suffix.lower())
        yield from blocks_of(reader(path, arrays)) if reader else read_array_blocks(path, arrays)
    except SignscribeError as error:
        error.args = (f"{path}: {error}",)
        raise


def blocks_of(clip: Keypoints) -> Iterator[Keypoints]:
    return (clip[frames] for frames in block_slices(len(clip), clip.fps))


__all__ = [
    "ARRAY_SUFFIXES",
    "KEYPOINT_SUFFIXES",
    "ArrayFormat",
    "blocks_of",
    "is_video",
    "read_blocks",
    "read_keypoints",
]
