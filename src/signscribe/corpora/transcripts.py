"""Files of hypotheses and references: plain lines, `id|text`, CTM, STM, and any corpus's annotations."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from signscribe.corpora import phoenix, signjoey
from signscribe.corpora.corpus import Corpus
from signscribe.corpora.manifest import read_manifest
from signscribe.corpora.records import SPLITS, Record, canonical_split
from signscribe.errors import SignscribeError
from signscribe.text.files import read_text, tidy
from signscribe.text.tables import WORKBOOK_SUFFIXES, MissingColumnsError, read_table

_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", *WORKBOOK_SUFFIXES)
_NUMBER = r"[\d.]+(?:[eE][-+]?\d+)?"
_CTM_LINE = re.compile(rf"(\S+)\s+\S+\s+({_NUMBER})\s+{_NUMBER}\s+(\S+)(?:\s+-?{_NUMBER})?")
_STM_LINE = re.compile(rf"(\S+)\s+\S+\s+(\S+)\s+({_NUMBER})\s+{_NUMBER}(?:\s+<[^\s>]*>)?(?:\s+(.*))?")


@dataclass(frozen=True)
class Transcript:
    """The sentences of a file. Plain lines have no ids, and are matched by their order."""

    path: Path
    records: list[Record]
    has_ids: bool = True
    omits_empty: bool = False
    """A CTM has no way to write an empty hypothesis."""
    in_columns: bool = False
    """Text and glosses are told apart. Otherwise each sentence is stored as `text`, whichever it is."""

    def sentences(self, target: str) -> list[list[str]]:
        if target == "gloss" and self.in_columns:
            return [[record.gloss or ""] for record in self.records]
        return [[record.text or "", *record.references] for record in self.records]

    def has(self, target: str) -> bool:
        return any(group[0] for group in self.sentences(target))


def read_transcript(path: Path, split: str | None = None) -> Transcript:
    """`split` chooses among those of a corpus or a manifest, and is test by default."""
    if path.is_dir():
        rows = Corpus(path).split(split or "test", []).to_list()
        records = [Record(**row | {"references": tuple(row.get("references") or ())[1:]}) for row in rows]
        return Transcript(path, records, in_columns=True)
    if path.is_file() and signjoey.FILE_NAME.fullmatch(path.name):
        with path.open("rb") as file:
            if file.read(1) in (b"\x1f", b"\x80"):  # gzip or pickle; hypotheses.dev is plain text
                return Transcript(path, signjoey.read_clips(path), in_columns=True)
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return _read_annotations(path, split)
    lines = read_text(path).removesuffix("\n").split("\n")
    content = [
        (number, line.strip()) for number, line in enumerate(lines, 1) if line.strip("| \t") and line[:2] != ";;"
    ]
    for suffix, pattern in ((".ctm", _CTM_LINE), (".stm", _STM_LINE)):
        if path.suffix.lower() == suffix:
            return _read_timed(path, content, pattern)
    if content and all(re.match(r"[^\s|]+\t", lines[number - 1]) for number, _ in content):
        content = [(number, lines[number - 1].replace("\t", "|", 1)) for number, _ in content]
    with_ids = [re.match(r"[^|]+\|", line) is not None for _, line in content]
    if content and all(with_ids):
        pairs = (line.split("|", 1) for _, line in content)
        return Transcript(path, [Record(tidy(name), text=text) for name, text in pairs])
    if 2 * sum(with_ids) > len(content):
        raise SignscribeError(
            f"{path}, line {content[with_ids.index(False)][0]}: it is not id|text, as most others are."
        )
    return Transcript(path, [Record(str(number), text=line) for number, line in enumerate(lines, 1)], has_ids=False)


def _read_annotations(path: Path, split: str | None) -> Transcript:
    try:
        rows = [row for _, row in read_table(path, phoenix.COLUMNS)]
    except MissingColumnsError:
        records = read_manifest(path, text_only=True).records
        present = [name for name in SPLITS if any(record.split == name for record in records)]
        if len(present) > 1 or (present and split):
            if (wanted := canonical_split(split or "test")) not in present:
                raise SignscribeError(f"{path} has no {wanted!r} split. It has: {', '.join(present)}.") from None
            records = [record for record in records if record.split == wanted]
        return Transcript(
            path, records, has_ids=not all(r.id == str(n) for n, r in enumerate(records, 1)), in_columns=True
        )
    return Transcript(path, [phoenix.read_row(row) for row in rows], in_columns=True)


def _read_timed(path: Path, lines: list[tuple[int, str]], pattern: re.Pattern[str]) -> Transcript:
    is_ctm = pattern is _CTM_LINE
    pieces: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
    signers: dict[str, str | None] = {}
    for number, line in lines:
        match = pattern.fullmatch(line)
        try:
            start = float(match[2 if is_ctm else 3]) if match else math.nan
        except ValueError:
            start = math.nan
        if match is None or math.isnan(start):
            form = (
                "id, channel, start, duration and one gloss"
                if is_ctm
                else "id, channel, signer, start, end and glosses"
            )
            raise SignscribeError(f"{path}, line {number}: it must hold {form}, and reads {line[:80]!r}.")
        pieces[match[1]].append((start, match[3] if is_ctm else match[4] or ""))
        signers[match[1]] = None if is_ctm else match[2]
    records = [
        Record(name, signer=signers[name], text=" ".join(text for _, text in sorted(timed, key=lambda piece: piece[0])))
        for name, timed in pieces.items()
    ]
    return Transcript(path, records, omits_empty=is_ctm)


def with_leading_ids(lines: Transcript, other: Transcript) -> Transcript:
    """Plain lines that each begin with another of `other`'s ids, as Kaldi's do, are sentences with ids."""
    if lines.has_ids or lines.in_columns or not other.has_ids:
        return lines
    pairs = [
        [*re.split(r"[\s,;]+", r.text.strip(), maxsplit=1), ""] for r in lines.records if r.text and r.text.strip()
    ]
    names = {signjoey.SPLIT_PREFIX.sub("", pair[0]) for pair in pairs}
    if not pairs or len(names) < len(pairs) or not names <= _index(other).keys() or not any(pair[1] for pair in pairs):
        return lines
    return Transcript(lines.path, [Record(pair[0], text=pair[1]) for pair in pairs])


def align(hypotheses: Transcript, references: Transcript) -> list[int | None]:
    """For each reference, the index of its hypothesis. None stands for one that a CTM leaves out as empty."""
    if not (hypotheses.has_ids and references.has_ids):
        counts = len(hypotheses.records), len(references.records)
        surplus = [*hypotheses.records[counts[1] :]]
        if counts[0] < counts[1] or any(tidy(record.text or "") or record.gloss for record in surplus):
            raise SignscribeError(
                f"{hypotheses.path} has {counts[0]} hypotheses, and {references.path} has {counts[1]} references."
            )
        return list(range(counts[1]))
    ours, theirs = _index(hypotheses), _index(references)
    if unknown := [name for name in ours if name not in theirs]:
        raise SignscribeError(f"{hypotheses.path} has ids that {references.path} does not: {_some(unknown)}")
    absent = [name for name in theirs if name not in ours]
    # A few absences from a CTM are empty hypotheses. Many are a file that was cut short.
    if absent and (not hypotheses.omits_empty or len(absent) > len(theirs) / 2):
        raise SignscribeError(
            f"{hypotheses.path} has no hypothesis for these ids of {references.path}: {_some(absent)}"
        )
    return [ours.get(name) for name in theirs]


def _index(transcript: Transcript) -> dict[str, int]:
    index: dict[str, int] = {}
    for position, record in enumerate(transcript.records):
        if index.setdefault(signjoey.SPLIT_PREFIX.sub("", record.id), position) != position:
            raise SignscribeError(f"{transcript.path}: the id {record.id} occurs twice.")
    return index


def _some(names: Sequence[str]) -> str:
    return f"{len(names)} in all, such as {', '.join(names[:3])}."
