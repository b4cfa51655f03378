"""Timed chunks as SubRip, WebVTT and ELAN. In each, a sentence stays text whatever it holds."""

import html
import mimetypes
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from signscribe.errors import unknown_name
from signscribe.outputs import check_free_file, whole_file

Chunks = Sequence[Mapping[str, Any]]
FORMATS = ("srt", "vtt", "eaf")
_WORD_JOINER = "\u2060"


def format_subtitles(chunks: Chunks, format: str, media: str | os.PathLike | None = None) -> str:
    """The text of a subtitle file. An ELAN file links `media` by its name, so the two belong in one folder."""
    if format not in FORMATS:
        raise unknown_name("subtitle format", format, FORMATS)
    cues = list(_cues(chunks))
    if format == "eaf":
        return _elan(cues, None if media is None else Path(media))
    if format == "vtt":
        lines = (f"\n{_clock(a, '.')} --> {_clock(b, '.')}\n{html.escape(text, quote=False)}\n" for a, b, text in cues)
        return "WEBVTT\n" + "".join(lines)
    return "".join(
        f"{number}\n{_clock(start, ',')} --> {_clock(end, ',')}\n{_without_markup(text)}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def write_subtitles(
    chunks: Chunks, path: str | os.PathLike, media: str | os.PathLike | None = None, overwrite: bool = False
) -> None:
    """Write the format that the name ends in: .srt, .vtt or .eaf."""
    path = Path(path)
    text = format_subtitles(chunks, path.suffix.lower().removeprefix("."), media)
    check_free_file(path, overwrite)
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _cues(chunks: Chunks) -> Iterator[tuple[int, int, str]]:
    for chunk in chunks:
        # A line break would end the cue, and XML has no way to write control characters.
        if text := " ".join(re.sub("[\x00-\x1f\ufffe\uffff]", " ", chunk["text"]).split()):
            start, end = (round(1000 * seconds) for seconds in chunk["timestamp"])
            yield start, max(end, start + 1), text


def _clock(milliseconds: int, mark: str) -> str:
    seconds = milliseconds // 1000
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{mark}{milliseconds % 1000:03}"


def _without_markup(text: str) -> str:
    """SubRip has no escapes, so an invisible character breaks up what players would take for a tag or a time."""
    return re.sub(r"<(?=.*>)|--(?=>)|[{\\](?=\S)|&(?=#?\w+;)", rf"\g<0>{_WORD_JOINER}", text)


def _elan(cues: list[tuple[int, int, str]], media: Path | None) -> str:
    from pympi import Eaf

    document = Eaf(author="signscribe")
    document.rename_tier("default", "Translation")
    if media is not None and (kind := mimetypes.guess_type(media)[0] or "").startswith("video/"):
        document.add_linked_file(quote(media.name), f"./{quote(media.name)}", kind)
    for start, end, text in cues:
        document.add_annotation("Translation", start, end, text)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out.eaf")
        document.to_file(str(path))
        return path.read_text(encoding="utf-8")
