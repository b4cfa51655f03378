"""The columns of a corpus's Parquet files."""

import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from signscribe.outputs import whole_file

FORMAT_VERSION = 1
METADATA_FILE = "corpus.json"
LABEL_COLUMNS = ("id", "signer", "text", "references", "gloss")
_ROW_GROUP_BYTES = 32 << 20


def npy_bytes(array: np.ndarray) -> bytes:
    """Arrays are stored as .npy bytes, which `datasets` reads hundreds of times faster than nested lists."""
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(array, np.float32))
    return buffer.getvalue()


def write_rows(path: Path, rows: Iterable[dict[str, Any]], input_columns: Sequence[str]) -> None:
    """Write one Parquet file, holding only one row group in memory."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = _schema(input_columns)
    with (
        whole_file(path) as scratch,
        pq.ParquetWriter(scratch, schema, compression="zstd", use_dictionary=False) as writer,
    ):
        group: list[dict[str, Any]] = []
        size = 0
        for row in rows:
            group.append(row)
            size += sum(len(payload(row[column])) for column in input_columns)
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_pylist(group, schema))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_pylist(group, schema))


def payload(value: Any) -> bytes:
    """The bytes in a cell of an input column."""
    return value if isinstance(value, bytes) else value.get("npy") or value["bytes"]


def _schema(input_columns: Sequence[str]) -> Any:
    import pyarrow as pa

    types = {
        **dict.fromkeys(LABEL_COLUMNS, pa.string()),
        "references": pa.list_(pa.string()),
        "keypoints": pa.struct({"npy": pa.binary(), "layout": pa.string(), "fps": pa.float64()}),
        "video": pa.struct({"bytes": pa.binary(), "path": pa.string()}),
        "flow": pa.binary(),
        "features": pa.binary(),
        "flow_features": pa.binary(),
    }
    # Decoding through `datasets` would need torchcodec.
    features = {"video": {"_type": "Video", "decode": False}} if "video" in input_columns else {}
    metadata = {"huggingface": json.dumps({"info": {"features": features}}), "signscribe": str(FORMAT_VERSION)}
    return pa.schema({name: types[name] for name in (*LABEL_COLUMNS, *input_columns)}, metadata)
