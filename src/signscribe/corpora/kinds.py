"""`prepare`: from any kind of source to a corpus."""

import inspect
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from signscribe.corpora.aihub import read_aihub
from signscribe.corpora.clips import ClipReader
from signscribe.corpora.elan import read_elan
from signscribe.corpora.keti import read_keti
from signscribe.corpora.manifest import read_manifest
from signscribe.corpora.phoenix import read_phoenix2014, read_phoenix2014_si5, read_phoenix2014t
from signscribe.corpora.records import Annotations, Record
from signscribe.corpora.signjoey import read_signjoey
from signscribe.corpora.splitting import SplitBy, assign_splits
from signscribe.corpora.storage import METADATA_FILE
from signscribe.corpora.synthetic import generate_annotations
from signscribe.corpora.writing import write_corpus
from signscribe.errors import SignscribeError, unknown_name
from signscribe.keypoints import ArrayFormat, get_layout
from signscribe.keypoints.extraction import DEFAULT_FPS, KeypointExtractor
from signscribe.keypoints.readers import is_video
from signscribe.outputs import check_free_folder

KINDS: dict[str, Callable[..., Annotations]] = {
    "manifest": read_manifest,
    "keti": read_keti,
    "aihub": read_aihub,
    "phoenix2014": read_phoenix2014,
    "phoenix2014-si5": read_phoenix2014_si5,
    "phoenix2014t": read_phoenix2014t,
    "signjoey": read_signjoey,
    "elan": read_elan,
    "synthetic": generate_annotations,
}


def prepare(
    kind: str,
    source: str | os.PathLike | None,
    output: str | os.PathLike,
    *,
    text_only: bool = False,
    layout: str | Sequence[str] | None = None,
    fps: float | None = None,
    aspect: float = 1.0,
    third_channel: str = "depth",
    keypoints: bool = False,
    face: bool = False,
    landmarker: str | Path | None = None,
    split_by: SplitBy | None = None,
    skip_bad: bool = False,
    overwrite: bool = False,
    shard: str | None = None,
    workers: int | None = None,
    **options: Any,
) -> dict[str, Any] | None:
    """Write a corpus to `output`, and return its summary; None means that other shards are still at work.

    The arguments are the options of `signscribe prepare`. `options` are those of one kind alone; see docs/corpora.md.
    """
    if kind not in KINDS:
        raise unknown_name("kind of corpus", kind, KINDS)
    if split_by not in (None, *get_args(SplitBy)):
        raise unknown_name("way to split", str(split_by), get_args(SplitBy))
    output = Path(output)
    if shard is None:  # fail before the slow reading of annotations
        check_free_folder(output, overwrite, METADATA_FILE)
    described = {
        "layout": layout and get_layout(layout).name,
        "fps": fps,
        "aspect": aspect,
        "third_channel": third_channel,
    }
    arrays = ArrayFormat.parse({key: value for key, value in described.items() if value is not None})
    annotations = _read_annotations(kind, source, text_only, options)
    if not annotations.records:
        raise SignscribeError(f"{source}: no clips are listed there.")
    if annotations.records[0].split is None:
        records, note = assign_splits(annotations.records, split_by)
        annotations = replace(annotations, records=records, notes=[*annotations.notes, note])
    elif split_by is not None:
        raise SignscribeError(f"{source} has splits of its own, so --split-by does not apply.")
    if fps is None and annotations.fps is not None:
        arrays = arrays.model_copy(update={"fps": annotations.fps})
    columns, has_video = ((), False) if text_only else _input_columns(annotations, keypoints)
    extractor = None
    if has_video and "keypoints" in columns:
        extractor = KeypointExtractor.create(landmarker, DEFAULT_FPS, face)
    return write_corpus(
        annotations, ClipReader(columns, arrays, extractor), output, skip_bad, overwrite, shard, workers
    )


def _read_annotations(kind: str, source: Any, text_only: bool, options: dict[str, Any]) -> Annotations:
    parameters = inspect.signature(KINDS[kind]).parameters
    if foreign := [name for name in options if name not in parameters]:
        raise SignscribeError(f"The option --{foreign[0].replace('_', '-')} does not apply to prepare {kind}.")
    if "text_only" in parameters:
        options = options | {"text_only": text_only}
    if "source" not in parameters:
        return KINDS[kind](**options)
    if source is None:
        raise SignscribeError(f"prepare {kind} needs a source and an output folder.")
    return KINDS[kind](Path(source).expanduser(), **options)


def _input_columns(annotations: Annotations, keypoints: bool) -> tuple[tuple[str, ...], bool]:
    """The columns to write, and whether any source is video. Video beside keypoint files becomes keypoints too."""
    records = annotations.records
    if annotations.has_features:
        has_flow = any(record.flow_source is not None for record in records)
        return ("features", "flow_features")[: 1 + has_flow], False
    found = {annotations.generates_video or _holds_video(record) for record in records}
    return ("video",) if True in found and False not in found and not keypoints else ("keypoints",), True in found


def _holds_video(record: Record) -> bool | None:
    with suppress(SignscribeError, OSError):  # an unusable path is reported with the other unusable clips
        return is_video(record.source) if isinstance(record.source, Path) else None
    return None
