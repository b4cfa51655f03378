"""A user's own clips, listed in a table."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from signscribe.corpora.paths import PathFinder
from signscribe.corpora.records import Annotations, Record, canonical_split
from signscribe.errors import SignscribeError
from signscribe.text.files import tidy
from signscribe.text.tables import Columns, read_table

_REFERENCE_COLUMN = re.compile(r"references|(reference|paraphrase)_?\d*|text_?\d+")
_OTHER_COLUMNS = {"path", "flow_path", "text", "gloss", "id", "signer", "split", "start", "end"}
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})? ?s?", re.IGNORECASE)


def read_manifest(
    source: Path, *, text_only: bool = False, features: bool = False, encoding: str | None = None
) -> Annotations:
    """Read a table with `path` and `text` or `gloss`.

    Args:
        features: the files hold arrays of (frames, features), not keypoints.
        encoding: the text encoding, where it is not to be detected.
    """
    if source.is_dir():
        raise SignscribeError(f"{source} is a folder. Name the manifest file itself.")
    required = [("text", "gloss")] if text_only else [("path",), ("text", "gloss")]
    columns = Columns(*required, wanted=lambda name: name in _OTHER_COLUMNS or _REFERENCE_COLUMN.fullmatch(name))
    rows = read_table(source, columns, encoding)
    finder = PathFinder(source.parent)
    names = _default_ids([row.get("path", "") for _, row in rows])
    has_splits = any(row.get("split") for _, row in rows)
    records = []
    for index, ((number, row), name) in enumerate(zip(rows, names, strict=True), 1):
        where = f"{source}, row {number}"
        try:
            record = _record(row, name or str(index), has_splits, where)
        except SignscribeError as error:
            raise SignscribeError(f"{where}: {error}") from None
        if not text_only:
            paths = [finder.find(row[column]) if row.get(column) else None for column in ("path", "flow_path")]
            problem = record.problem or (None if paths[0] else "its path is empty")
            record = replace(record, source=paths[0], flow_source=paths[1], problem=problem)
        records.append(record)
    return Annotations(records, has_features=features or any(record.flow_source for record in records))


def _record(row: dict[str, str], name: str, has_splits: bool, where: str) -> Record:
    start, end = (_seconds(row.get(column, ""), column) for column in ("start", "end"))
    if start is not None or end is not None:
        name += f"@{start or 0:g}-{'' if end is None else format(end, 'g')}"
    texts = [*_list_cell(row.get("text", ""))]
    for column in sorted(filter(_REFERENCE_COLUMN.fullmatch, row)):
        texts += _list_cell(row[column], "|" if column == "references" else None)
    texts = list(dict.fromkeys(filter(None, map(tidy, texts))))
    return Record(
        id=tidy(row.get("id", "")) or name,
        split=canonical_split(row["split"]) if has_splits else None,
        signer=tidy(row.get("signer", "")) or None,
        text=texts[0] if texts else None,
        references=tuple(texts[1:]),
        gloss=tidy(" ".join(_list_cell(row.get("gloss", "")))) or None,
        start=start,
        end=end,
        problem=f"it ends ({end:g} s) before it has begun" if end is not None and end <= (start or 0) else None,
        where=where,
    )


def _default_ids(paths: list[str]) -> list[str]:
    """Each file's name, or its whole path where names alone would collide."""
    parsed = [PureWindowsPath(tidy(path)) for path in paths]
    stems = Counter(path.stem for path in set(parsed))
    return [path.stem if stems[path.stem] == 1 else "/".join(path.parts[bool(path.anchor) :][-3:]) for path in parsed]


def _list_cell(cell: str, separator: str | None = None) -> list[str]:
    """The entries of a JSON list of strings, or else the cell itself."""
    if cell.startswith('["') or cell == "[]":
        try:
            return [str(entry) for entry in json.loads(cell) if entry is not None]
        except (ValueError, RecursionError):
            pass
    return cell.split(separator) if separator else [cell]


def _seconds(cell: str, column: str) -> float | None:
    if not cell:
        return None
    match = _TIME.fullmatch(cell)
    if match is None:
        raise SignscribeError(f"{column} is {cell!r}. Write seconds (83.5) or hours:minutes:seconds (0:01:23.5).")
    hours, minutes, seconds, exponent = match.groups()
    return 3600 * int(hours or 0) + 60 * int(minutes or 0) + float(seconds.replace(",", ".") + (exponent or ""))
