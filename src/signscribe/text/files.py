"""Text as people save and type it."""

import unicodedata
from functools import partial
from pathlib import Path

import chardet

from signscribe.errors import SignscribeError
from signscribe.limits import MAX_TEXT_FILE_BYTES, check_file

# Given the choice, a detector takes a few Korean words for accented Latin letters.
_PREFERRED_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949"]


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, with every line ending as a newline."""
    check_file(path, MAX_TEXT_FILE_BYTES)
    data = path.read_bytes()
    detect = partial(
        chardet.detect, data, max_bytes=len(data), no_match_encoding=None, encoding_era=chardet.EncodingEra.MODERN_WEB
    )
    encoding = encoding or detect(include_encodings=_PREFERRED_ENCODINGS)["encoding"] or detect()["encoding"]
    try:
        return path.read_text(encoding=encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise SignscribeError(f"{path}: cannot be read as text ({error}). Save it as UTF-8.") from None


def tidy(text: str) -> str:
    """Compose characters (macOS stores Korean decomposed) and reduce white space to single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())
