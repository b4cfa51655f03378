"""SignJoey's feature files: for each split, a pickled list of clips."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from signscribe.corpora.paths import find_files
from signscribe.corpora.records import Annotations, Record, canonical_split
from signscribe.corpora.safe_pickle import load_pickle
from signscribe.errors import SignscribeError
from signscribe.text.files import tidy

SPLIT_PREFIX = re.compile("^(train|dev|test)/")
FILE_NAME = re.compile(r"(?P<family>.*?)[._-]?(?P<split>train|dev|test)(?:\.pkl|\.pickle)?(?:\.gz|\.gzip)?")


def read_signjoey(
    source: Path, *, text_only: bool = False, join: Sequence[Path] = (), flow: Path | None = None
) -> Annotations:
    """Read a folder, one file, or the files that begin with `source`, such as data/phoenix14t.pami0.

    Args:
        join: further sets of files, whose features are joined to these along the feature axis.
        flow: a set of files with the same clips' flow features.
    """
    records, note = _read_family(source, text_only)
    if text_only:
        return Annotations([replace(record, source=None) for record in records], note)
    for other in join:
        records = [_joined(record, *found) for record, found in zip(records, _matching(records, other), strict=True)]
    if flow is not None:
        records = [
            replace(record, flow_source=features, problem=record.problem or problem)
            for record, (features, problem) in zip(records, _matching(records, flow), strict=True)
        ]
    return Annotations(records, note, has_features=True)


def read_clips(path: Path, split: str | None = None) -> list[Record]:
    entries = load_pickle(path)
    if not isinstance(entries, list) or not all(isinstance(entry, dict) and "name" in entry for entry in entries):
        raise SignscribeError(f"{path}: a SignJoey file holds a list of dictionaries, each with a name.")
    return [_record(entry, split, f"{path}, entry {number}") for number, entry in enumerate(entries, 1)]


def _record(entry: dict[str, Any], split: str | None, where: str) -> Record:
    labels = {key: entry.get(key) for key in ("name", "signer", "text", "gloss")}
    if not all(isinstance(value, str | int | None) for value in labels.values()):
        raise SignscribeError(f"{where}: its name, signer, text and gloss must be text.")
    name, signer, text, gloss = (None if value is None else tidy(str(value)) or None for value in labels.values())
    features = entry.get("sign")
    features = features if isinstance(features, np.ndarray) and features.size else None
    return Record(SPLIT_PREFIX.sub("", name or ""), split, signer, text, gloss, source=features, where=where)


def _families(source: Path) -> dict[str, dict[str, Path]]:
    by_prefix = not source.exists() and source.parent.is_dir()
    candidates = sorted(source.parent.iterdir()) if by_prefix else find_files(source, [""])
    families: defaultdict[str, dict[str, Path]] = defaultdict(dict)
    for path in candidates:
        match = FILE_NAME.fullmatch(path.name)
        if match and path.is_file() and (not by_prefix or match["family"] == source.name.rstrip("._-")):
            families[str(path.with_name(match["family"] or "*"))][canonical_split(match["split"])] = path
    if not families:
        raise SignscribeError(f"{source}: no file whose name ends in .train, .dev or .test is there.")
    return families


def _read_family(source: Path, text_only: bool) -> tuple[list[Record], list[str]]:
    """Of several sets of files in a folder, the one with features or, for text alone, the one with the most clips."""
    families = _families(source)
    if len(families) > 1:
        # A set's smallest file tells what it holds, without loading gigabytes.
        samples = {name: read_clips(min(fs.values(), key=lambda f: f.stat().st_size)) for name, fs in families.items()}
        most = max(map(len, samples.values()))
        suitable = [
            name
            for name, clips in samples.items()
            if (len(clips) == most if text_only else any(c.source is not None for c in clips))
        ]
        if len(suitable) != 1:
            raise SignscribeError(f"{source} holds several sets of files. Name one: {', '.join(suitable or families)}")
    else:
        suitable = list(families)
    records = [record for split, path in families[suitable[0]].items() for record in read_clips(path, split)]
    if not text_only:
        if all(record.source is None for record in records):
            raise SignscribeError(f"{source}: these files hold annotations and no features. Pass --text-only.")
        records = [replace(r, problem="it has no features") if r.source is None else r for r in records]
    return records, [f"Of {len(families)} sets of files, {Path(suitable[0]).name} was read."] * (len(families) > 1)


def _matching(records: list[Record], source: Path) -> list[tuple[Any, str | None]]:
    """For each record, its features in another set of files, or the problem."""
    others = {(record.split, record.id): record.source for record in _read_family(Path(source), False)[0]}
    found = [others.get((record.split, record.id)) for record in records]
    return [(features, f"it has no features in {source}" if features is None else None) for features in found]


def _joined(record: Record, features: Any, problem: str | None) -> Record:
    if record.problem or problem or not isinstance(record.source, np.ndarray):
        return replace(record, problem=record.problem or problem)
    if features.ndim != 2 or record.source.ndim != 2 or len(features) != len(record.source):
        return replace(
            record, problem=f"features of the shapes {record.source.shape} and {features.shape} cannot be joined"
        )
    return replace(record, source=np.concatenate([record.source, features], axis=1))
