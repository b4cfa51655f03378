"""RWTH-PHOENIX-Weather 2014, its signer-independent split, and 2014T."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from signscribe.corpora.paths import find_files
from signscribe.corpora.records import Annotations, Record, canonical_split
from signscribe.errors import SignscribeError
from signscribe.text.files import tidy
from signscribe.text.tables import Columns, read_table

_FRAMES = Path("features", "fullFrame-210x260px")
_SI5_SIGNER = "signer05"
_SPLIT = "(train|dev|test)"
COLUMNS = Columns(("id", "name"), ("annotation", "orth"))


@dataclass(frozen=True)
class _Release:
    file_name: str
    example: str
    credit: str


_ABOUT = {"sign_language": "gsg", "spoken_language": "de", "data_terms": "those of RWTH Aachen, non-commercial."}
_2014 = _Release(rf"{_SPLIT}\.corpus\.csv", "train.corpus.csv", "RWTH-PHOENIX-Weather 2014 (Koller et al. 2015).")
_SI5 = _Release(rf"{_SPLIT}\.SI5\.corpus\.csv", "train.SI5.corpus.csv", _2014.credit)
_2014T = _Release(
    rf"PHOENIX-2014-T\.{_SPLIT}\.corpus\.csv",
    "PHOENIX-2014-T.train.corpus.csv",
    "RWTH-PHOENIX-Weather 2014T (Camgöz et al. 2018), CC BY-NC-SA 3.0.",
)


def read_phoenix2014(source: Path, *, text_only: bool = False) -> Annotations:
    return _read(_2014, source, text_only)


def read_phoenix2014t(source: Path, *, text_only: bool = False) -> Annotations:
    return _read(_2014T, source, text_only)


def read_phoenix2014_si5(source: Path, *, text_only: bool = False) -> Annotations:
    """From the split's own files or, without them, by holding Signer05 out of the multi-signer splits."""
    if _annotation_files(_SI5, source):
        return _read(_SI5, source, text_only)
    annotations = _read(_2014, source, text_only)
    annotations.records = [
        record
        for record in annotations.records
        if (record.split == "train") != ((record.signer or "").lower() == _SI5_SIGNER)
    ]
    annotations.notes.append("SI5 was derived from the multi-signer splits: Signer05 alone is in validation and test.")
    return annotations


def read_row(row: dict[str, str]) -> Record:
    """The labels in a row of either release."""
    name = row.get("id") or row.get("name", "")
    return Record(
        id=name,
        signer=row.get("signer") or row.get("speaker") or None,
        text=tidy(row.get("translation", "")) or None,
        gloss=tidy(row.get("annotation") or row.get("orth", "")) or None,
        problem=None if name else "it has no id",
    )


def _annotation_files(release: _Release, source: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    # The frames are a million files, and hold no annotation.
    for path in find_files(source, [".csv"], skip_folders=["features"]):
        match = re.fullmatch(release.file_name, path.name, re.IGNORECASE)
        if match and files.setdefault(match[1].lower(), path) != path:
            raise SignscribeError(f"Both {files[match[1].lower()]} and {path} fit. Name the folder that you mean.")
    return files


def _read(release: _Release, source: Path, text_only: bool) -> Annotations:
    files = _annotation_files(release, source)
    if not files:
        raise SignscribeError(f"{source}: no annotation file with a name such as {release.example} is there.")
    records = []
    for split, path in files.items():
        frames = None if text_only else _frames_folder(path) / split
        for number, row in read_table(path, COLUMNS):
            record = replace(read_row(row), split=canonical_split(split), where=f"{path}, row {number}")
            records.append(replace(record, source=frames and _clip_folder(frames / record.id)))
    return Annotations(records, credit=release.credit, about=_ABOUT)


def _frames_folder(annotation_file: Path) -> Path:
    """The frames lie beside the `annotations` folder. SI5 may share those of the multi-signer release."""
    for parent in annotation_file.absolute().parents[:4]:
        for root in (parent, parent / "phoenix-2014-multisigner"):
            if (root / _FRAMES).is_dir():
                return root / _FRAMES
    raise SignscribeError(
        f"{annotation_file}: there is no folder {_FRAMES} near it. Name the unpacked archive, or pass --text-only."
    )


def _clip_folder(folder: Path) -> Path:
    """The annotations of 2014T also name a subfolder 1, which only the 2014 archive has."""
    return folder / "1" if (folder / "1").is_dir() else folder
