"""Writing a corpus in parts, which workers and shards share out and an interrupted run keeps."""

import hashlib
import json
import math
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock
from tqdm.auto import tqdm

from signscribe.corpora.card import dataset_card
from signscribe.corpora.clips import ClipReader
from signscribe.corpora.records import SPLITS, Annotations, Record
from signscribe.corpora.storage import FORMAT_VERSION, METADATA_FILE, write_rows
from signscribe.corpora.summary import Summarizer
from signscribe.errors import SetupError, SignscribeError
from signscribe.outputs import check_free_folder, claim_work_folder, move_into_place, room_for, whole_file, work_folder
from signscribe.workers import parallel_map

_LISTED_PROBLEMS = 50
_WORK_MARKER = "preparing"


@dataclass(frozen=True)
class Part:
    """Some clips of one split. The name fingerprints all that they depend on, so a stale part is never used."""

    name: str
    records: list[Record]
    reader: ClipReader
    folder: Path

    @property
    def data_file(self) -> Path:
        return self.folder / "data" / f"{self.name}.parquet"

    @property
    def report_file(self) -> Path:
        """Written last, so its presence means that the part is whole."""
        return self.folder / "reports" / f"{self.name}.json"

    def write(self) -> int:
        report: list[dict[str, Any]] = []

        def usable_rows() -> Iterator[dict[str, Any]]:
            for record in self.records:
                try:
                    row, facts = self.reader.read(record)
                except SetupError:
                    raise
                except (SignscribeError, PermissionError) as error:
                    report.append({"problem": str(error).removeprefix(f"{record.source}: ").rstrip(".")})
                else:
                    report.append(facts)
                    yield row

        write_rows(self.data_file, usable_rows(), self.reader.columns)
        with whole_file(self.report_file) as scratch:
            scratch.write_text(json.dumps(report))
        return len(self.records)


def write_corpus(
    annotations: Annotations,
    reader: ClipReader,
    output: Path,
    skip_bad: bool = False,
    overwrite: bool = False,
    shard: str | None = None,
    workers: int | None = None,
) -> dict[str, Any] | None:
    """Write the corpus and return its summary, or None if it is waiting for other shards."""
    index, count = _parse_shard(shard)
    records, duplicates = _with_unique_ids(annotations.records)
    folder = work_folder(output)
    parts = _divide(records, reader, folder)
    own = parts[index::count]
    if shard and _is_made_of(output, parts):  # a shard with nothing to do may start after the others have finished
        return None
    check_free_folder(output, overwrite, METADATA_FILE)
    claim_work_folder(folder, _WORK_MARKER)
    remaining = [part for part in own if not part.report_file.exists()]
    total, left = (sum(len(part.records) for part in group) for group in (own, remaining))
    with tqdm(total=total, initial=total - left, unit="clip", desc="Preparing", leave=False) as progress:
        # Workers take half a second to start. MediaPipe must have them, and anything slower than that gains by them.
        in_workers = reader.extractor is not None or (len(remaining) > 1 and workers != 1 and not _is_quick(remaining))
        results = parallel_map(Part.write, remaining, pool="preparation", workers=workers)
        for done in results if in_workers else map(Part.write, remaining):
            progress.update(done)
    with FileLock(folder / "finishing.lock"):
        if shard and _is_made_of(output, parts):
            shutil.rmtree(folder, ignore_errors=True)
            return None
        if not all(part.report_file.exists() for part in parts):
            return None
        summary: dict[str, Any] = _summarize(parts, skip_bad) | {
            "duplicate_ids": duplicates,
            "notes": annotations.notes,
        }
        metadata = {
            "format_version": FORMAT_VERSION,
            "sources": _sources_fingerprint(parts),
            "fingerprint": _contents_fingerprint(parts),
            "columns": reader.columns,
            "arrays": reader.arrays.model_dump(),
            "synthetic": annotations.synthetic,
            "credit": annotations.credit,
            "about": annotations.about,
            # Where the skipped clips lie on this machine is for the caller, and must not travel with the corpus.
            "summary": summary | {"skipped": [{"id": clip["id"]} for clip in summary["skipped"]]},
        }
        with room_for(output):
            _finish(parts, metadata, annotations, output)
    shutil.rmtree(folder, ignore_errors=True)
    return summary


def _sources_fingerprint(parts: list[Part]) -> str:
    return hashlib.sha1(" ".join(part.name for part in parts).encode()).hexdigest()[:16]


def _contents_fingerprint(parts: list[Part]) -> str:
    """The reports hold a digest of each clip, so this also changes when the same sources are read differently."""
    fingerprint = hashlib.sha1(_sources_fingerprint(parts).encode())
    for part in parts:
        fingerprint.update(part.report_file.read_bytes())
    return fingerprint.hexdigest()[:16]


def _is_made_of(output: Path, parts: list[Part]) -> bool:
    metadata = output / METADATA_FILE
    return metadata.is_file() and json.loads(metadata.read_bytes()).get("sources") == _sources_fingerprint(parts)


def _parse_shard(shard: str | None) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", shard or "0/1")
    if match is None or int(match[1]) > int(match[2]):
        raise SignscribeError(f"The shard {shard!r} must read I/N, with I from 1 to N or from 0 to N-1.")
    return int(match[1]) % int(match[2]), int(match[2])


def _with_unique_ids(records: list[Record]) -> tuple[list[Record], list[str]]:
    counts = Counter(record.id for record in records)
    repeats: Counter[str] = Counter()
    unique = []
    for record in records:
        name = record.id
        repeats[record.id] += 1
        while repeats[record.id] > 1 and (name := f"{record.id}#{repeats[record.id]}") in counts:
            repeats[record.id] += 1
        unique.append(record if name == record.id else replace(record, id=name))
    return unique, [name for name, count in counts.items() if count > 1]


def _divide(records: list[Record], reader: ClipReader, folder: Path) -> list[Part]:
    if not reader.columns:
        size = 20_000
    else:
        smallest = 1 if reader.extractor or "video" in reader.columns else 64
        size = min(max(math.ceil(len(records) / 64), smallest), 256)
    landmarker = reader.extractor and reader.extractor.landmarker.stat().st_ctime_ns
    parts = []
    for split in SPLITS:
        members = [record for record in records if record.split == split]
        for number, start in enumerate(range(0, len(members), size)):
            fingerprint = hashlib.sha1(repr((FORMAT_VERSION, reader, landmarker)).encode())
            for record in members[start : start + size]:
                fingerprint.update(record.fingerprint())
            name = f"{split}-{number:05d}-{fingerprint.hexdigest()[:12]}"
            parts.append(Part(name, members[start : start + size], reader, folder))
    return parts


def _is_quick(parts: list[Part]) -> bool:
    sources = [record.source for part in parts for record in part.records]
    in_memory_or_small = (not isinstance(s, Path) or s.suffix in (".npy", ".npz") for s in sources)
    return not parts[0].reader.columns or (len(sources) < 2000 and not callable(sources[0]) and all(in_memory_or_small))


def _summarize(parts: list[Part], skip_bad: bool) -> dict[str, Any]:
    summarizer, skipped = Summarizer(), []
    for part in parts:
        for record, facts in zip(part.records, json.loads(part.report_file.read_text()), strict=True):
            if "problem" in facts:
                path = str(record.source) if isinstance(record.source, Path) else None
                skipped.append({"id": record.id, "path": path, "where": record.where, "reason": facts["problem"]})
            else:
                summarizer.add(record, facts)
    total = sum(len(part.records) for part in parts)
    if len(skipped) == total or (skipped and not skip_bad):
        lines = [describe_skipped(clip) for clip in skipped]
        listing = parts[0].folder / "unusable.txt"
        listing.write_text("\n".join(lines) + "\n", encoding="utf-8", errors="replace")
        if len(lines) > _LISTED_PROBLEMS:
            lines[_LISTED_PROBLEMS:] = [f"... and more; {listing} lists them all."]
        cure = "" if len(skipped) == total else "\nMend them, or pass --skip-bad to go on without them."
        raise SignscribeError(f"{len(skipped):,} of {total:,} clips are unusable:\n  " + "\n  ".join(lines) + cure)
    return summarizer.summary() | {"skipped": skipped}


def describe_skipped(clip: dict[str, Any]) -> str:
    return f"{clip['id']} ({'; '.join(filter(None, [clip['where'], clip['path']]))}): {clip['reason']}"


def _finish(parts: list[Part], metadata: dict[str, Any], annotations: Annotations, output: Path) -> None:
    """Gather the parts in a folder of their own, so that a run killed here still has them to resume from."""
    finished = parts[0].folder / "finished"
    shutil.rmtree(finished, ignore_errors=True)
    (finished / "data").mkdir(parents=True)
    for part in parts:
        if any("problem" not in facts for facts in json.loads(part.report_file.read_text())):
            final = finished / "data" / f"{part.name.rpartition('-')[0]}-{metadata['fingerprint']}.parquet"
            try:
                final.hardlink_to(part.data_file)
            except OSError:  # some file systems have no hard links
                shutil.copy(part.data_file, final)
    (finished / METADATA_FILE).write_text(json.dumps(metadata, indent=1, ensure_ascii=False), encoding="utf-8")
    (finished / "README.md").write_text(dataset_card(metadata), encoding="utf-8")
    if annotations.attach:
        annotations.attach(finished)
    move_into_place(finished, output)
