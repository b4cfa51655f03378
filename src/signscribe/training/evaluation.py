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
from signscribe.metrics.calibration import calibration_error, fit_calibration
from signscribe.metrics.protocols import get_convention
from signscribe.pipelines.loading import load_pipeline, pipeline_of, task_of
from signscribe.processing.examples import read_references
from signscribe.processing.inputs import Inputs
from signscribe.processing.keypoint_inputs import KeypointInputs
from signscribe.training.cards import CARD_FILE, add_results

_ROWS_AT_ONCE = 256


def evaluate(
    model: str | os.PathLike,
    corpus: str | os.PathLike,
    split: str = "test",
    protocol: str = "plain",
    landmarker: str | Path | None = None,
    recognizer: str | os.PathLike | None = None,
    card: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Translate a split through the pipeline, and score it. `options` are the pipeline's.

    With `card`, the scores are also written into the model's card.

    Returns:
        The scores with their `intervals`, the table of `signers`, the `calibration_error` of the pipeline's `score`,
        and the `hypotheses` by clip id.
    """
    data = Corpus(corpus)
    split = data.check_split(split)
    if card and not Path(model, CARD_FILE).is_file():
        raise SignscribeError(f"{model} has no card ({CARD_FILE}) to write the scores into.")
    translate = load_pipeline(model, **{"recognizer": recognizer} if recognizer else {})
    inputs, target = translate.processor.inputs, translate.processor.target
    get_convention(protocol, target)
    lacks_input = inputs.kind == "glosses" or inputs.columns[0] not in data.columns
    if "video" in data.columns and lacks_input and getattr(translate, "frontend", None):
        inputs = translate.frontend.inputs
    rows = labelled_rows(readable_corpus(data, inputs, landmarker), split, inputs, target)
    report = _report(_translate(translate, rows, **options), rows, protocol, target) | _provenance(data, split)
    if card:
        add_results(Path(model), report, task_of(translate.model.config))
    return report


def calibrate(model: Any, processor: Any, corpus: Corpus, protocol: str) -> dict[str, Any]:
    """Fit the model's score to the validation split, and return that split's report."""
    model.config.calibration = None
    rows = labelled_rows(corpus, "validation", processor.inputs, processor.target)
    results = _translate(pipeline_of(model, processor), rows)
    texts, scores = [result["text"] for result in results], [result["score"] for result in results]
    right = Scorer(texts, read_references(rows, processor.target), protocol, processor.target).exactly_right()
    answered = [index for index, text in enumerate(texts) if text]
    model.config.calibration = fit_calibration([scores[index] for index in answered], right[answered].tolist())
    return _report(results, rows, protocol, processor.target) | _provenance(corpus, "validation")


def _translate(translate: Any, rows: Any, **options: Any) -> list[dict[str, Any]]:
    """Each clip of a corpus is one sentence, whatever pauses it has."""
    results: list[dict[str, Any]] = []
    with tqdm(total=len(rows), unit="clip", desc="Translating", leave=False) as progress:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            chunk = rows.select(range(start, min(start + _ROWS_AT_ONCE, len(rows))))
            results += translate(chunk, **{"segment": False} | options)
            progress.update(len(chunk))
    return results


def _report(results: list[dict[str, Any]], rows: Any, protocol: str, target: str) -> dict[str, Any]:
    texts = [result["text"] for result in results]
    scorer = Scorer(texts, read_references(rows, target), protocol, target)
    ids = rows["id"][:] if "id" in rows.column_names else map(str, range(len(rows)))
    return scorer.report(rows["signer"][:] if "signer" in rows.column_names else None) | {
        "calibration_error": calibration_error(
            [result["score"] for result in results], scorer.exactly_right().tolist()
        ),
        "hypotheses": dict(zip(ids, texts, strict=True)),
    }


def _provenance(corpus: Corpus, split: str) -> dict[str, Any]:
    return {"split": split, "synthetic": corpus.metadata.get("synthetic", False)}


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
