"""Which files and folders are video."""

from pathlib import Path

from natsort import natsorted

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mts", ".m2ts", ".ts", ".webm", ".mkv", ".mpg", ".mpeg", ".wmv", ".flv", ".gif"}
)
IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"})


def frame_files(folder: Path) -> list[Path]:
    """The folder's pictures in natural order (2 before 10), without the hidden twins that macOS leaves."""
    pictures = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != ".")
    return natsorted(pictures, key=lambda path: path.stem)
