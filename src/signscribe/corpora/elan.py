"""ELAN files: each annotation of a tier becomes a clip of the linked recording."""

import os
import re
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from signscribe.corpora.paths import PathFinder, find_files
from signscribe.corpora.records import Annotations, Record
from signscribe.errors import SignscribeError
from signscribe.keypoints.readers import KEYPOINT_SUFFIXES
from signscribe.limits import MAX_TEXT_FILE_BYTES, check_file
from signscribe.text.files import tidy
from signscribe.video import VIDEO_SUFFIXES

Span = tuple[int, int, str]
"""The start and end in milliseconds, and the value."""

_TRANSLATION_TIER = re.compile("sentence|translation|^text$", re.IGNORECASE)


def read_elan(
    source: Path,
    *,
    text_only: bool = False,
    tier: str | None = None,
    gloss_tiers: Sequence[str] = (),
    media: Path | None = None,
) -> Annotations:
    """Read one .eaf file, or all under a folder. A tier's participant is the signer.

    Args:
        tier: the tier of sentences. It may be left out where only one is named like a sentence or a translation.
        gloss_tiers: tiers whose annotations within each sentence are its glosses. Given alone, each gloss is a clip.
        media: the folder of the recordings, if they are no longer where the files say.
    """
    files = find_files(source, [".eaf"])
    gloss_tiers = [gloss_tiers] if isinstance(gloss_tiers, str) else gloss_tiers
    records, notes = [], set()
    for path in files:
        document = _open(path)
        chosen = tier or _sentence_tier(document, path, required=not gloss_tiers)
        glosses = _merged([_spans(document, name, path) for name in gloss_tiers])
        middles = sorted(((start + end) / 2, order) for order, (start, end, _) in enumerate(glosses))
        recording, offset = (None, 0) if text_only else _recording(document, path, media and Path(media))
        name = str((path.relative_to(source) if source.is_dir() else Path(path.name)).with_suffix(""))
        spans = _spans(document, chosen, path) if chosen else glosses
        signer = document.get_parameters_for_tier(chosen or gloss_tiers[0]).get("PARTICIPANT")
        for start, end, value in spans:
            inside = middles[bisect_left(middles, (start,)) : bisect_left(middles, (end,))]
            within = " ".join(glosses[order][2].replace(" ", "-") for order in sorted(order for _, order in inside))
            records.append(
                Record(
                    id=f"{name}@{start / 1000:.3f}",
                    signer=tidy(signer or "") or None,
                    text=value if chosen else None,
                    gloss=within or None if chosen else value.replace(" ", "-"),
                    source=recording,
                    start=(start + offset) / 1000,
                    end=(end + offset) / 1000,
                    problem=None
                    if recording or text_only
                    else "no recording is linked or lies beside it; pass --media",
                    where=str(path),
                )
            )
        if chosen and not tier:
            notes.add(f"The sentences are those of the tier {chosen!r}. To choose another, pass --tier.")
    return Annotations(records, sorted(notes))


def _open(path: Path) -> Any:
    from pympi import Eaf

    check_file(path, MAX_TEXT_FILE_BYTES)
    try:
        return Eaf(str(path), suppress_version_warning=True)
    except Exception as error:  # pympi raises the bare class
        raise SignscribeError(f"{path}: not a readable ELAN file ({error}).") from None


def _sentence_tier(document: Any, path: Path, required: bool) -> str | None:
    used = [name for name in document.get_tier_names() if _spans(document, name, path)]
    likely = [name for name in used if _TRANSLATION_TIER.search(name)] or (used if required else [])
    if len(likely) > 1 or (required and not likely):
        raise SignscribeError(
            f"{path}: choose the tier of sentences with --tier. Those with text are: {', '.join(used)}"
        )
    return likely[0] if likely else None


def _spans(document: Any, tier: str, path: Path) -> list[Span]:
    if tier not in document.tiers:
        raise SignscribeError(f"{path} has no tier {tier!r}. It has: {', '.join(document.get_tier_names())}")
    try:
        annotations = [
            (start, end, tidy(value or "")) for start, end, value, *_ in document.get_annotation_data_for_tier(tier)
        ]
    except KeyError as error:
        raise SignscribeError(f"{path}: the tier {tier!r} refers to {error}, which the file does not hold.") from None
    if any(None in span for span in annotations if span[2]):
        raise SignscribeError(f"{path}: the tier {tier!r} has annotations without times. Align them in ELAN.")
    # Sorted by time alone, so that the subdivisions of one parent keep their order.
    return sorted((span for span in annotations if span[2]), key=lambda span: span[:2])


def _merged(tiers: list[list[Span]]) -> list[Span]:
    """In order of time. A two-handed sign, which is often written on the tier of each hand, counts once."""
    merged: list[Span] = []
    for spans in tiers:
        earlier = set(merged)
        merged += [span for span in spans if span not in earlier]
    return sorted(merged, key=lambda span: span[0])


def _recording(document: Any, path: Path, media: Path | None) -> tuple[Path | None, int]:
    """The first linked video that exists, and its offset in milliseconds."""
    finder, linked = PathFinder(media or path.parent), []
    for link in document.media_descriptors:
        for url in filter(None, (link.get("RELATIVE_MEDIA_URL"), link.get("MEDIA_URL"))):
            typed = re.sub("^file:(//)?(/(?=[A-Za-z]:))?", "", unquote(url))
            if Path(typed).suffix.lower() in VIDEO_SUFFIXES | KEYPOINT_SUFFIXES:
                linked += [
                    (finder.find(name), int(link.get("TIME_ORIGIN") or 0))
                    for name in (typed, PureWindowsPath(typed).name)
                ]
    offset = linked[0][1] if linked else 0
    stems = dict.fromkeys([*(file.stem for file, _ in linked), path.stem])
    suffixes = [*sorted(VIDEO_SUFFIXES), *sorted(KEYPOINT_SUFFIXES)]
    converted = ((finder.find(stem + suffix), offset) for stem in stems for suffix in suffixes)
    existing = (found for group in (linked, converted) for found in group if os.path.exists(found[0]))  # noqa: PTH110
    return next(existing, linked[0] if linked else (None, 0))
