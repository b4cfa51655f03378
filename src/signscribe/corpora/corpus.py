"""Opening a prepared corpus."""

import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from signscribe.corpora.records import SPLITS, canonical_split
from signscribe.corpora.storage import FORMAT_VERSION, LABEL_COLUMNS, METADATA_FILE
from signscribe.errors import SignscribeError
from signscribe.keypoints import ArrayFormat

if TYPE_CHECKING:
    from datasets import Dataset

_IN_MEMORY_BYTES = 512 << 20


class Corpus:
    """A folder of Parquet files, named after their splits. Opening it contacts nobody."""

    def __init__(self, folder: str | os.PathLike) -> None:
        self.folder = Path(folder)
        if not self.folder.is_dir():
            problem = "this is a file, not a corpus" if self.folder.exists() else "no such folder"
            raise SignscribeError(f"{self.folder}: {problem}. A corpus is made by: signscribe prepare")
        patterns = ("data/{}*.parquet", "{}*.parquet", "{}/*.parquet")
        files = {split: sorted(f for p in patterns for f in self.folder.glob(p.format(split))) for split in SPLITS}
        self.files = {split: found for split, found in files.items() if found}
        if not self.files:
            raise SignscribeError(f"{self.folder}: not a corpus. Make one with: signscribe prepare")
        metadata_file = self.folder / METADATA_FILE
        self.metadata: dict[str, Any] = json.loads(metadata_file.read_bytes()) if metadata_file.exists() else {}
        if self.metadata.get("format_version", 0) > FORMAT_VERSION:
            version = self.metadata["format_version"]
            raise SignscribeError(f"{self.folder}: it has format version {version}. Upgrade signscribe to open it.")

    @property
    def arrays(self) -> ArrayFormat:
        """How the bare arrays that the corpus was made from were read."""
        return ArrayFormat.parse(self.metadata.get("arrays", {}))

    @property
    def columns(self) -> list[str]:
        return _open_parquet(next(iter(self.files.values()))[0]).schema_arrow.names

    def fingerprint(self) -> str:
        files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for fs in self.files.values() for file in fs]
        return hashlib.sha1(repr(files).encode()).hexdigest()[:16]

    def check_split(self, name: str) -> str:
        try:
            split = canonical_split(name)
        except SignscribeError:
            split = name
        if split not in self.files:
            raise SignscribeError(f"{self.folder} has no {name!r} split. It has: {', '.join(self.files)}.")
        return split

    def split(self, name: str, input_columns: list[str] | None = None) -> "Dataset":
        """One split, with its labels and the given input columns (by default all)."""
        import pyarrow as pa
        from datasets import Dataset

        name, columns = self.check_split(name), self.columns
        # Flow is only a cache: what is not there is computed.
        if absent := [column for column in input_columns or [] if column not in (*columns, "flow")]:
            has = ", ".join(column for column in columns if column not in LABEL_COLUMNS) or "annotations only"
            raise SignscribeError(f"{self.folder} has no {absent[0]} column, which this model reads. It has: {has}.")
        if input_columns is not None:
            columns = [column for column in columns if column in (*LABEL_COLUMNS, *input_columns)]
        files = [_open_parquet(file) for file in self.files[name]]
        rows = sum(file.metadata.num_rows for file in files)
        expected = self.metadata.get("summary", {}).get("splits", {}).get(name, {}).get("clips", rows)
        if rows != expected:
            raise SignscribeError(f"{self.folder}: its {name} split has {rows} of {expected} clips. Copy it again.")
        size = sum(f.metadata.row_group(group).total_byte_size for f in files for group in range(f.num_row_groups))
        if size > _IN_MEMORY_BYTES and set(columns) - set(LABEL_COLUMNS):  # mapped from the cache of `datasets`
            return Dataset.from_parquet([str(file) for file in self.files[name]], columns=columns)
        table = pa.concat_tables(file.read(columns) for file in files)
        return Dataset(table, fingerprint=hashlib.sha1(repr((self.fingerprint(), name, columns)).encode()).hexdigest())


def _open_parquet(path: Path) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return pq.ParquetFile(path, memory_map=True)
    except pa.ArrowException as error:
        raise SignscribeError(f"{path}: damaged or only partly copied ({error}).") from None
