"""The dataset card, which also tells `datasets.load_dataset` where each split is."""

from collections.abc import Mapping
from typing import Any

import yaml

from signscribe.corpora.summary import summary_rows


def dataset_card(metadata: Mapping[str, Any]) -> str:
    """The card holds counts only: no label, signer's name or local path."""
    # `datasets` keys its cache by the folder's name and these patterns, so they have to change with the contents.
    ending = f"{metadata['fingerprint']}.parquet"
    files = [{"split": split, "path": f"data/{split}-*-{ending}"} for split in metadata["summary"]["splits"]]
    header = {
        "configs": [{"config_name": "default", "data_files": files}],
        "tags": ["sign-language", "signscribe", *(["synthetic"] if metadata["synthetic"] else [])],
    }
    head, *rows = summary_rows(metadata["summary"])
    table = "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
    inputs = ", ".join(f"`{column}`" for column in metadata["columns"]) or "none (annotations only)"
    paragraphs = [
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---",
        "# A synthetic sign language corpus" if metadata["synthetic"] else "# A sign language corpus",
        metadata["credit"],
        table,
        f"Prepared by signscribe, in corpus format {metadata['format_version']}. Input columns: {inputs}.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
