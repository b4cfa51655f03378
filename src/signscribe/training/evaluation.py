"""`evaluate`: a model's scores on a split of a corpus."""

import os
import sys
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from signscribe.corpora import Corpus
from signscribe.corpora.extraction import with_keypoints
from signscribe.errors import SignscribeError
from signscribe.metrics import Scorer
from signscribe.metrics.protocols import get_convention
from signscribe.pipelines import load_pipeline
from signscribe.processing.examples import read_references
from signscribe.processing.inputs import Inputs
from signscribe.processing.keypoint_inputs import KeypointInputs

_ROWS_AT_ONCE = 256


def evaluate(
    model: str | os.PathLike,
    corpus: str | os.PathLike,
    split: str = "test",
    protocol: str = "plain",
    landmarker: str | Path | None = None,
    recognizer: str | os.PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Translate a split through the pipeline, and score it. `options` are the pipeline's.

    Returns:
        The scores with their `intervals` and the table of `signers`, and the `hypotheses` by clip id.
    """
    data = Corpus(corpus)
    split = data.check_split(split)
    translate = load_pipeline(model, **{"recognizer": recognizer} if recognizer else {})
    inputs, target = translate.processor.inputs, translate.processor.target
    get_convention(protocol, target)
    lacks_input = inputs.kind == "glosses" or inputs.columns[0] not in data.columns
    if "video" in data.columns and lacks_input and getattr(translate, "frontend", None):
        inputs = translate.frontend.inputs
    rows = labelled_rows(readable_corpus(data, inputs, landmarker), split, inputs, target)
    references = read_references(rows, target)
    texts: list[str] = []
    with tqdm(total=len(rows), unit="clip", desc="Translating", leave=False) as progress:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            chunk = rows.select(range(start, min(start + _ROWS_AT_ONCE, len(rows))))
            texts += [result["text"] for result in translate(chunk, **options)]
            progress.update(len(chunk))
    ids = rows["id"][:] if "id" in rows.column_names else map(str, range(len(rows)))
    report = Scorer(texts, references, protocol, target).report(
        rows["signer"][:] if "signer" in rows.column_names else None
    )
    provenance = {"split": split, "synthetic": data.metadata.get("synthetic", False)}
    return report | provenance | {"hypotheses": dict(zip(ids, texts, strict=True))}


def readable_corpus(corpus: Corpus, inputs: Inputs, landmarker: str | Path | None) -> Corpus:
    """The corpus itself or, where a keypoint model meets a corpus of video, its keypoints."""
    if isinstance(inputs, KeypointInputs) and "video" in corpus.columns and "keypoints" not in corpus.columns:
        return with_keypoints(corpus, inputs.extractor(landmarker))
    return corpus


def labelled_rows(corpus: Corpus, split: str, inputs: Inputs, target: str) -> Any:
    """The split's rows that have the target, and glosses where those are the input. Leaving any out is announced."""
    rows = corpus.split(split, inputs.columns)
    for column in {target, *inputs.columns} & {"text", "gloss"}:
        kept = [index for index, value in enumerate(rows[column][:] if column in rows.column_names else []) if value]
        if not kept:
            raise SignscribeError(f"{corpus.folder}: no clip of the {split} split has {column}.")
        if len(kept) < len(rows):
            print(
                f"{len(rows) - len(kept)} clips of the {split} split have no {column}, and are left out.",
                file=sys.stderr,
            )
            rows = rows.select(kept, keep_in_memory=True)
    return rows
