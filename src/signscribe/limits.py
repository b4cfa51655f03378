"""Sizes above which input is refused. docs/inputs.md states them."""

from pathlib import Path

from signscribe.errors import SignscribeError

MAX_FRAME_PIXELS = 8192 * 8192
MAX_FPS = 1000
MAX_RECORDING_SECONDS = 6 * 3600
MAX_RECORDING_FRAMES = 1_000_000
MAX_CLIP_SECONDS = 600
MAX_FEATURE_FRAMES = 15_000
MAX_GLOSSES = 2000
MAX_VIDEO_BYTES = 256 << 30
MAX_STORED_CLIP_BYTES = 1 << 30
MAX_ARRAY_BYTES = 8 << 30
MAX_PICKLE_BYTES = 16 << 30
MAX_TEXT_FILE_BYTES = 512 << 20
MAX_OPENPOSE_FILE_BYTES = 4 << 20
MAX_SENTENCE_CHARACTERS = 20_000


def check_limit(source: object, what: str, value: float, limit: float) -> None:
    if value > limit:
        raise SignscribeError(f"{source}: {what} is {value:,.0f}, above the limit of {limit:,.0f}.")


def check_file(path: Path, max_bytes: int) -> None:
    """Refuse a file that is absent, empty or too large."""
    if not path.is_file():
        raise SignscribeError(f"{path}: {'this is not a file' if path.exists() else 'no such file'}.")
    size = path.stat().st_size
    if not size:
        raise SignscribeError(f"{path}: the file is empty.")
    check_limit(path, "the size in bytes", size, max_bytes)
