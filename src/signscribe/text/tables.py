"""Tables as people save them: CSV with any usual separator, JSON Lines and workbooks, with every cell as text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from signscribe.errors import SignscribeError
from signscribe.limits import MAX_TEXT_FILE_BYTES, check_file
from signscribe.text.files import read_text, tidy

Row = tuple[int, dict[str, str]]
"""The number of a row in its file, and its cells by column name."""

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS = ",\t;|"
_MAX_TITLE_ROWS = 30


class MissingColumnsError(SignscribeError):
    """The file is not the kind of table that was asked for."""


class Columns:
    """The columns that a reader wants. Headers match in any case, with spaces or hyphens for underscores.

    Args:
        required: for each required column, the names that it may have.
        wanted: whether a column is read. Others may be unnamed or named twice.
    """

    def __init__(self, *required: tuple[str, ...], wanted: Callable[[str], Any] = bool) -> None:
        self.required, self.wanted = required, wanted

    def are_in(self, names: Iterable[str]) -> bool:
        present = set(map(column_name, names))
        return all(present.intersection(choices) for choices in self.required)

    def absent(self, path: Path, first_row: str) -> MissingColumnsError:
        needed = " and ".join(" or ".join(choices) for choices in self.required)
        return MissingColumnsError(
            f"{path}: no header row names the columns {needed}. The file begins: {first_row[:120]!r}"
        )


def column_name(header: str) -> str:
    return re.sub(r"[ _-]+", "_", tidy(header).strip("\"'").lower())


def read_table(path: Path, columns: Columns, encoding: str | None = None) -> list[Row]:
    """The rows under the header that has `columns`. Title rows, blank rows and repeated headers are left out."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = read_sheets(path, columns)
        if len(sheets) > 1:
            raise SignscribeError(f"{path}: the sheets {', '.join(sheets)} each hold such a table. Keep only one.")
        return next(iter(sheets.values()))
    text = read_text(path, encoding)
    if text.lstrip().startswith(("{", "[{", "[\n")):
        return _json_rows(path, text, columns)
    for separator in _SEPARATORS:
        head = islice(io.StringIO(text), _MAX_TITLE_ROWS)
        for skipped, line in enumerate(head):
            if columns.are_in(line.split(separator)):
                return _named(path, _separated_rows(path, text, separator, skipped), columns, separator)
    raise columns.absent(path, text.lstrip().partition("\n")[0])


def read_sheets(path: Path, columns: Columns, skip: Callable[[str], bool] = lambda name: False) -> dict[str, list[Row]]:
    """The table of each sheet that has `columns`. A sheet that is skipped is never opened."""
    from python_calamine import CalamineError, CalamineWorkbook

    check_file(path, MAX_TEXT_FILE_BYTES)
    tables, first_row = {}, ""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            for name in (name for name in workbook.sheet_names if not skip(name)):
                cells = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
                rows = [(number, [_cell_text(cell) for cell in row]) for number, row in enumerate(cells, 1)]
                first_row = first_row or " ".join(rows[0][1] if rows else [])
                header = next((n for n, row in rows[:_MAX_TITLE_ROWS] if columns.are_in(row)), None)
                if header is not None:
                    tables[name] = _named(path, iter(rows[header - 1 :]), columns)
    except (CalamineError, OSError) as error:
        raise SignscribeError(f"{path}: not a readable workbook ({error}).") from None
    if not tables:
        raise columns.absent(path, first_row)
    return tables


def _separated_rows(path: Path, text: str, separator: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    lines = list(islice(io.StringIO(text), skipped, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for cells in reader:
            raw = "".join(lines[done : reader.line_num])
            if '"' in raw and not _quoted_row(separator).fullmatch(raw):
                if reader.line_num > done + 1 or raw.count('"') % 2:
                    raise csv.Error('a quotation mark is not closed; inside a quoted cell, write it twice ("")')
                cells = raw.split(separator)  # the marks belong to the text, as in: "Help" she said
            yield skipped + done + 1, cells
            done = reader.line_num
    except csv.Error as error:
        raise SignscribeError(f"{path}, row {skipped + done + 1}: {error}.") from None


def _quoted_row(separator: str) -> re.Pattern[str]:
    cell = rf' *+(?:"(?:[^"]|"")*+" *+|(?!")[^{separator}\n]*+)'
    return re.compile(rf"{cell}(?:[{separator}]{cell})*+\n?")


def _named(path: Path, rows: Iterator[tuple[int, list[str]]], columns: Columns, separator: str = "") -> list[Row]:
    header = [column_name(cell) for cell in next(rows)[1]]
    wanted = {index: name for index, name in enumerate(header) if name and columns.wanted(name)}
    if twice := {name for name in wanted.values() if header.count(name) > 1}:
        raise SignscribeError(f"{path}: the column {min(twice)} occurs twice. Rename or remove one.")
    named = []
    for number, cells in rows:
        cells = [cell.strip() for cell in cells]
        if any(cells[len(header) :]):
            raise SignscribeError(
                f"{path}, row {number}: it has {len(cells)} cells, and the header has {len(header)}. "
                f"Put text that holds {separator!r} between quotation marks."
            )
        row = {name: cells[index] if index < len(cells) else "" for index, name in wanted.items()}
        if any(row.values()) and not all(column_name(value) == name for name, value in row.items()):
            named.append((number, row))
    return named


def _json_rows(path: Path, text: str, columns: Columns) -> list[Row]:
    rows = []
    whole_array = text.lstrip().startswith("[")
    for number, line in enumerate([text] if whole_array else text.split("\n"), 1):
        try:
            # Numbers stay as they were typed, since a label such as 1.50 is text.
            parsed = json.loads(line, parse_float=str, parse_int=str) if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise SignscribeError(f"{path}, row {number}: not valid JSON ({error}).") from None
        for offset, entry in enumerate(parsed if isinstance(parsed, list) else [parsed]):
            if not isinstance(entry, Mapping):
                raise SignscribeError(f"{path}, row {number + offset}: a row must be a JSON object.")
            cells = {column_name(key): _cell_text(value).strip() for key, value in entry.items()}
            rows.append((number + offset, {name: value for name, value in cells.items() if columns.wanted(name)}))
    names = {name for _, row in rows for name in row}
    if not columns.are_in(names):
        raise columns.absent(path, text.lstrip().partition("\n")[0])
    return [(number, dict.fromkeys(names, "") | row) for number, row in rows if any(row.values())]


def _cell_text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return "" if cell is None or cell != cell else str(cell).upper() if isinstance(cell, bool) else str(cell)
